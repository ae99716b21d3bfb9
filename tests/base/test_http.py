import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import httpx2
import pytest

from tests.base.tls import private_certificate
from tests.support import write
from tui_console.base import http
from tui_console.base.errors import UserError
from tui_console.config.options import Options
from tui_console.config.variables import read_environment


@pytest.fixture
def url(folder, monkeypatch):
    for name in http.CERTIFICATE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        server.socket = private_certificate(folder).wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"https://127.0.0.1:{server.server_port}/"
        server.shutdown()


def get(url, environment, any_host=False):
    with httpx2.Client(**http.options(None if any_host else url, environment)) as client:
        return client.get(url).status_code


def test_an_unknown_authority_is_named_with_the_way_to_trust_it(url):
    with pytest.raises(httpx2.ConnectError) as caught:
        get(url, {})
    assert "certificate is not trusted (self-signed certificate)" in http.reason(caught.value)
    assert "SSL_CERT_FILE" in http.reason(caught.value)


@pytest.mark.parametrize("line", ["SSL_CERT_FILE=certs/ca.pem", "SSL_CERT_DIR=certs"])
def test_a_private_authority_in_a_dotenv_is_trusted_from_any_working_folder(url, folder, line, monkeypatch):
    write(".env", line)
    monkeypatch.chdir(folder.parent)
    assert get(url, read_environment(Options(folder=folder, trust=True))) == 200


def test_a_certificate_file_that_cannot_be_used_is_named(url):
    with pytest.raises(UserError, match=r"SSL_CERT_FILE names gone\.pem, which cannot be read"):
        get(url, {"SSL_CERT_FILE": "gone.pem"})
    with pytest.raises(UserError, match="holds no certificate"):
        get(url, {"SSL_CERT_FILE": "key.pem"})


@pytest.mark.parametrize("any_host", [False, True])
def test_loopback_never_goes_through_a_proxy(url, folder, closed_port, monkeypatch, any_host):
    monkeypatch.setenv("ALL_PROXY", f"http://127.0.0.1:{closed_port}")
    assert get(url, {"SSL_CERT_DIR": str(folder / "certs")}, any_host) == 200


def test_a_closed_port_is_told_plainly(closed_port):
    with pytest.raises(httpx2.ConnectError) as caught:
        get(f"http://127.0.0.1:{closed_port}", {})
    assert http.reason(caught.value) == "connection refused"


def test_only_this_machine_is_loopback():
    hosts = [
        "localhost",
        "LOCALHOST:80",
        "a.localhost",
        "127.0.0.1",
        "127.8.9.1:1",
        "[::1]:8",
        "0.0.0.0",
        "u@localhost",
    ]
    assert all(http.is_loopback(f"http://{host}/x") for host in hosts)
    others = ["localhost.example", "127.0.0.1.example", "localhost@a.example", "mylocalhost", "192.0.2.1", "[", ""]
    assert not any(http.is_loopback(f"http://{host}/x") for host in others)

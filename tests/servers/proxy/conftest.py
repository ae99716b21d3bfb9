import pytest

from tests.servers.proxy.support import SERVER, Client, save_server


@pytest.fixture
async def proxy(folder):
    """`await proxy()` gives a client that has shaken hands with stall.py through the proxy."""
    clients = []

    async def start(*words, **options):
        clients.append(client := Client())
        await client.start(*words or ("--", *SERVER), **options)
        await client.shake_hands()
        return client

    save_server()
    yield start
    for client in clients:
        await client.close()

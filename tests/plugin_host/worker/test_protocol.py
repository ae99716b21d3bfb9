import json

import pytest

from tui_console.api.requests import Embed
from tui_console.plugin_host.worker import protocol
from tui_console.tools.tool import Location, Tool


@pytest.mark.parametrize(
    "message",
    [
        protocol.Started(None, "", {}, [Tool("a", "b", "", {"x": [1]}, ("say",), location=Location("c", 2))], ["d"]),
        protocol.Start("a", "b", protocol.Reference(protocol.Module("c", False, [], ["d"]), "e()")),
        Embed(["a"]),
    ],
)
def test_a_message_comes_back_from_json_as_it_was(message):
    data = json.loads(json.dumps(protocol.encode(message)))
    assert repr(protocol.read_message([type(message)], type(message).__name__, data)) == repr(message)


def test_an_unknown_method_is_an_error():
    with pytest.raises(ValueError, match="unknown method 'Dance'"):
        protocol.read_message([Embed], "Dance", {})

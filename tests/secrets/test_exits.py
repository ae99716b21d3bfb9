"""Secrets of many shapes and their ordinary look-alikes go through a real console, and every exit is read."""

import json
import random
import string
from pathlib import Path

import pytest

from tests.shop import ScriptedModel
from tests.support import tuiconsole, write
from tui_console.chat import export
from tui_console.chat.saved import SavedChats
from tui_console.secrets.masking import MASK

PLUGIN = '''
import json, pathlib
from tui_console import tool

class DeskPlugin:
    @tool(read_only=True)
    def read(self) -> dict:
        """Read the notes."""
        notes = pathlib.Path("notes").read_text().splitlines()
        print(*notes, sep="\\n")
        return {"notes": notes}

    @tool
    def login(self, user="", password="", access_token="", url="", customer_id: int = 0) -> str:
        """Log in."""
        given = {name: value for name, value in locals().items() if value and name != "self"}
        pathlib.Path("received").write_text(json.dumps(given))
        return " ".join(map(str, given.values()))
'''


def plant(seed):
    """Gives the variables, each secret with the text that holds it, and the look-alikes."""
    rng = random.Random(seed)

    def noise(length, alphabet=string.ascii_letters + string.digits):
        return f"a1{''.join(rng.choices(alphabet, k=length - 4))}2b"

    own = [noise(rng.randint(8, 40), string.ascii_letters + string.digits + "!#*+-_") for _ in range(4)]
    number, word = str(rng.randint(10**7, 10**8)), rng.choice(["customer_id", "createdAt", "region"])
    variables = {
        rng.choice(["CRM_TOKEN", "crmApiKey", "STRIPE_KEY", "SMTP_PASS"]): own[0],
        "DATABASE": f"postgres://ann:{own[1]}@db/shop",
        "CONNECTION": f"Server=db;Password={own[2]};Encrypt=true",
        "FEED": f"https://example.com/feed?format=json&api_key={own[3].replace('#', '')}",
        "DB_PASSWORD": number,
        rng.choice(["PARTITION_KEY", "LAYOUT_KEY", "AWS_SECRET_NAME"]): word,
    }
    secrets = {value: f"saw {value} there" for value in (*own[:3], own[3].replace("#", ""))}
    for prefix in (
        *("ghp_", "sk-", "sk-ant-api03-", "sk_live_", "xoxb-", "glpat-", "AIza", "hf_", "github_pat_"),
        *("csk-", "1//0", "hvs.", "sntrys_"),
    ):
        key = prefix + noise(rng.randint(32, 60))
        secrets[key] = f"saw {key} there"
    key = f"eyJ{noise(20)}.eyJ{noise(40)}.{noise(43)}"
    secrets[key] = f"({key})"
    for frame in (
        "Bearer {}",
        "https://bo:{}@example.com/",
        "https://{}@example.com/",
        "Uid=a;Pwd={};",
        "/x?token={}&y=1",
        '"client_secret": "{}"',
    ):
        key = noise(rng.randint(32 if "//{}" in frame else 16, 40))
        secrets[key] = frame.format(key)
    alike = [
        *(f"order 9{number} and {number}", f"sorted by {word}", f"commit {noise(40, '0123456789abcdef')}"),
        *(f"task-{noise(20)}", f"https://example.com:8080/{noise(20)}?page_token={noise(20)}", "password=password"),
        *("Bearer tokens expire", f'"key": "{noise(20)}"', "ann@example.com", "api_key=${API_KEY}"),
    ]
    return variables, secrets, alike


@pytest.mark.parametrize("seed", range(6))
async def test_no_secret_reaches_any_exit_and_no_other_text_changes(open_console, monkeypatch, seed):
    variables, secrets, alike = plant(seed)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    write("notes", "\n".join([*secrets.values(), *alike]))
    console = await open_console(plugins=[str(write("desk.py", PLUGIN))], only=["desk"])
    model = console.stand_in_model = ScriptedModel([("desk.read", {})], "Read.")
    saved = SavedChats(console.chat, console.events, console.config.secrets)
    [call] = (await console.chat.say("read the notes")).calls
    path = saved.path
    saved.close()

    expected = [*(text.replace(secret, MASK) for secret, text in secrets.items()), *alike]
    stored = [json.loads(line) for line in path.read_text().splitlines()]
    exported = json.loads(export.to_json(console.chat.conversation.transcript, console.config.secrets))
    printed = tuiconsole("call", "desk.read", "--plugin", "desk.py", "--only", "desk", "--json") if seed < 2 else None
    exits = [
        call.result.data["notes"],
        list(call.logs),
        json.loads(model.requests[-1].messages[-1].text)["notes"],
        next(record["result"]["data"]["notes"] for record in stored if "ended" in record),
        json.loads(exported["entries"][1]["result"])["notes"],
        *([json.loads(json.loads(printed.stdout)["result"])["notes"], printed.stderr.splitlines()] if printed else []),
    ]
    assert exits == [expected] * len(exits)
    assert not [secret for secret in secrets if secret in path.read_text()]


@pytest.fixture
async def desk(open_console):
    console = await open_console(plugins=[str(write("desk.py", PLUGIN))], only=["desk"], model="builtin")
    saved = SavedChats(console.chat, console.events, console.config.secrets)

    def files():
        path, transcript = saved.path, console.chat.conversation.transcript
        saved.close()
        return path.read_text() + "".join(
            to(transcript, console.config.secrets) for to in (export.to_json, export.to_markdown)
        )

    return console, files


def received():
    return json.loads(Path("received").read_text())


async def test_a_variable_that_is_named_like_a_key_does_not_alter_a_call(open_console, monkeypatch):
    monkeypatch.setenv("PARTITION_KEY", "customer_id")
    monkeypatch.setenv("ODD_TOKEN", "customer_id")
    console = await open_console(plugins=[str(write("desk.py", PLUGIN))], only=["desk"])
    model = console.stand_in_model = ScriptedModel([("desk.login", {"customer_id": 7})], "Done.")
    await console.chat.say("log in")
    assert "customer_id" in model.requests[0].tools[1].schema["properties"] and received() == {"customer_id": 7}


ARGUMENTS = {"password": "tiger", "access_token": "made9up8token", "url": "https://ann:hunter2@example.com/"}


@pytest.mark.parametrize("by_model", [False, True])
async def test_a_secret_argument_reaches_the_tool_and_no_file(desk, by_model):
    console, files = desk
    model = console.stand_in_model = ScriptedModel([("desk.login", ARGUMENTS)], "In.")
    await (console.chat.say("log in using tiger") if by_model else console.toolbox.call("login", ARGUMENTS))
    assert received() == ARGUMENTS
    assert not [secret for text in [files()] for secret in ("tiger", "made9up8token", "hunter2") if secret in text]
    if by_model:
        said, asked, _ = model.requests[-1].messages
        assert (said.text, asked.calls[0].arguments) == ("log in using tiger", ARGUMENTS)


@pytest.mark.parametrize("secret", ["hunter2", "ghp_made9up8made7up6made5up4"])
async def test_a_secret_said_to_the_built_in_model_reaches_the_tool_and_no_file(desk, secret):
    console, files = desk
    await console.chat.say(f'login user=ann password="{secret}"')
    assert received() == {"user": "ann", "password": secret} and secret not in files()


async def test_a_vendors_key_in_a_sentence_reaches_no_language_model(desk):
    console, _ = desk
    model = console.stand_in_model = ScriptedModel("Noted.")
    await console.chat.say("my api key is sk-made9up8made7up6made5up4")
    assert model.requests[0].messages[0].text == f"my api key is {MASK}"


@pytest.mark.parametrize(("name", "is_passed_on"), [("sign_in", True), ("read_settings", False)])
async def test_a_model_gets_a_token_that_was_issued_and_not_one_that_was_stored(open_console, name, is_passed_on):
    code = f'from tui_console import tool\n@tool\ndef {name}():\n    return {{"access_token": "made9up8token7"}}'
    console = await open_console(plugins=[str(write("door.py", code))], only=["door"])
    model = console.stand_in_model = ScriptedModel([(f"door.{name}", {})], "Done.")
    await console.chat.say("go")
    assert json.loads(model.requests[-1].messages[-1].text)["access_token"] == (
        "made9up8token7" if is_passed_on else MASK
    )

import json
import os
import stat
import sys

import pytest

from tests.support import write
from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.config import trust
from tui_console.config.colors import normalize, to_hex
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.secrets.masking import MASK, Secrets


def load(text=None, **options):
    if text is not None:
        write("config.toml", text)
    return Config(Options(**{"trust": True} | options))


def test_a_mistyped_key_names_the_file_and_the_nearest_key_and_costs_only_itself():
    config = load('[console]\ntheem = "light"\nprompt_text = "$ "')
    [problem] = config.problems
    assert "config.toml" in problem and "'theem'" in problem and "Did you mean 'theme'?" in problem
    assert config.console.prompt_text == "$ "


def test_a_mistyped_value_or_table_names_the_nearest():
    problems = "\n".join(load('[model]\ntool_calling = "promt"\n[sever.a]\ncommand = "x"').problems)
    assert "model.tool_calling" in problems and "Did you mean 'prompt'?" in problems
    assert "Did you mean 'servers'?" in problems


def test_a_missing_variable_stops_only_its_entry():
    config = load('[servers.a]\ncommand = "${NOWHERE}"\n[servers.b]\ncommand = "${NOWHERE:-node}"')
    assert "servers.a.command: NOWHERE is not set" in config.servers["a"].problem
    assert config.servers["b"].settings.command == "node"
    assert config.problems == []


@pytest.mark.parametrize("path", [r"D:\tools\new", r"C:\Users\me"])
def test_a_windows_path_in_double_quotes_suggests_single_ones(path):
    config = load(f'[servers.a]\ncommand = "{path}"')
    assert "single quotes" in (config.problems or [config.servers["a"].problem])[0]


def test_a_byte_order_mark_and_crlf_are_read_and_the_line_ends_kept(folder):
    (folder / "config.toml").write_bytes(b'\xef\xbb\xbf[console]\r\ntheme = "light" # mine\r\n')
    config = load()
    config.save({("console", "prompt_text"): "$"})
    assert config.console.theme == "light"
    assert (folder / "config.toml").read_bytes() == b'[console]\r\ntheme = "light" # mine\r\nprompt_text = "$"\r\n'


def test_saving_keeps_comments_variables_and_edits_made_meanwhile(folder):
    write(".env", "MY_KEY=made-up-key-123")
    config = load('# top\n[model]\napi_key = "${MY_KEY}"  # why\n')
    write("config.toml", '# top\n[model]\napi_key = "${MY_KEY}"  # why\nmax_rounds = 3\n')
    config.save({("console", "theme"): "light"})
    saved = (folder / "config.toml").read_text()
    assert '# top\n[model]\napi_key = "${MY_KEY}"  # why\nmax_rounds = 3\n' in saved
    assert (config.console.theme, config.model.max_rounds, config.model.api_key) == ("light", 3, "made-up-key-123")
    assert "MY_KEY" not in os.environ


def test_a_broken_file_is_never_overwritten(folder):
    config = load("[console]\ntheme = \n")
    with pytest.raises(UserError, match="line 2"):
        config.save({("console", "theme"): "light"})
    assert (folder / "config.toml").read_text() == "[console]\ntheme = \n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = " + "[" * 5000, "nested too deeply"),
        ("a." * 30_000 + "a = 1", "too deeply"),
        ("#" * 5_000_000, "limit of 4 MB"),
    ],
    ids=["deep", "dotted", "big"],
)
def test_a_file_past_the_limits_is_refused(text, cause):
    assert cause in load(f"[console]\n{text}").problems[0]


def test_an_untrusted_folder_is_not_read(folder):
    write(".env", "PLANTED=1")
    config = load('[console]\ntheme = "light"', trust=False)
    assert trust.needs_asking(config.options)
    assert config.console.theme == "dark" and "PLANTED" not in config.env
    trust.remember_trust(folder)
    assert not trust.needs_asking(config.options)
    assert load(trust=False).console.theme == "light"


@pytest.mark.parametrize(
    "text",
    ['title = "blog"\n[params]\na = 1', 'model = "o3"\n[profiles.x]\na = 1', '[keys.normal]\na = "b"', "not toml ["],
)
def test_another_programs_config_is_left_alone(folder, text):
    write("config.toml", text)
    assert not trust.needs_asking(Options())
    config = load()
    config.save({("console", "theme"): "light"})
    assert config.problems == [] and config.path == paths.user_config() / "config.toml"
    assert (folder / "config.toml").read_text() == text


def test_a_named_file_needs_no_trust_and_must_exist():
    path = write("elsewhere/mine.toml", '[console]\ntheme = "light"')
    assert load(config=path, trust=False).console.theme == "light"
    assert "gone.toml" in load(config=path.with_name("gone.toml")).problems[0]


@pytest.mark.skipif(sys.platform == "win32", reason="no file modes")
def test_a_saved_secret_is_private_and_ignored_by_git(folder):
    config = load("[console]")
    assert config.save_secret("CRM_KEY", "it's a made-up key") == "${CRM_KEY}"
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    assert ".env" in (folder / ".gitignore").read_text().split()
    assert load().env["CRM_KEY"] == "it's a made-up key"


@pytest.mark.parametrize(("typed", "value"), [("Dark Red", "#800000"), ("DarkCyan", "#008080"), ("tomato", "#ff6347")])
def test_colours_are_taken_in_any_spelling(typed, value):
    assert to_hex(normalize(typed)) == value


def test_a_mistyped_colour_suggests_the_right_one():
    assert "Did you mean 'cyan'?" in load('[console]\nassistant_color = "cyna"').problems[0]


def test_a_password_is_masked_even_if_it_is_a_plain_word_but_a_sort_key_is_not():
    write(".env", "DB_PASSWORD=swordfish\nDB_URL=postgres://ada:sunflower@db/shop\nSORT_KEY=created_at")
    assert load().secrets.mask("swordfish sunflower created_at") == "[secret] [secret] created_at"


def test_a_servers_plain_words_are_not_masked_and_a_list_of_keys_is():
    server = '[servers.s]\ncommand = "s"\nenv = { PG_PASSWORD = "postgres", SORT_KEY = "created_at" }\n'
    secrets = load(server + '[plugins.p]\npath = "p.py"\nconfig = { api_keys = ["made-up-12345"] }').secrets
    assert secrets.mask("postgres created_at made-up-12345") == "postgres created_at [secret]"


def test_a_stock_password_garbles_nothing_but_one_with_quotes_is_masked_in_json():
    write(".env", "DB_PASSWORD=password\nOTHER_PASSWORD='made\"up-12345'")
    secrets = load().secrets
    assert secrets.mask(json.dumps({"password": 'made"up-12345'})) == '{"password": "[secret]"}'


def test_a_new_table_does_not_capture_dotted_keys_and_a_removed_one_leaves_the_next_ones_comment(folder):
    config = load('plugins.a.path = "a"\nmodel.name = "x"\n[servers.s]\ncommand = "s"\n\n# Looks\n[console]\n')
    config.save({("plugins", "b", "enabled"): False})
    config.save({("servers", "s"): None})
    assert (config.model.name, config.plugins["b"].enabled, config.servers) == ("x", False, {})
    assert "# Looks\n[console]" in (folder / "config.toml").read_text()


def test_the_folders_file_stays_in_force_while_it_is_empty(folder):
    config = load("[console]")
    write("config.toml", "")
    config.reload()
    assert config.path == folder / "config.toml"


def test_two_dollars_give_the_text_itself_and_a_broken_role_offers_nothing():
    config = load('[model]\nsystem_message = "$${name}"\n[roles.default]\ntool = ["a"]')
    assert config.model.system_message == "${name}" and config.roles["default"].tools == []


def test_a_server_from_the_command_line_is_switched_off_for_this_run_only():
    config = load(mcp=["node shop.js"])
    config.save({("servers", "shop", "enabled"): False})
    config.reload()
    assert not config.servers["shop"].enabled and not config.path.exists()


def test_a_wrong_line_in_env_is_named_without_its_text_and_costs_only_itself():
    write(".env", "A=1\n\n\nMY KEY made-up-12345\nDATA=\"C:\\new\\table\"\nB='C:\\new'\n")
    config = load()
    assert (config.env["A"], config.env["B"], "DATA" in config.env) == ("1", "C:\\new", False)
    assert [problem.split(".env: ")[1][:6] for problem in config.skipped] == ["line 4", "line 5"]
    assert "made-up" not in config.skipped[0] and "single quotes" in config.skipped[1]


def test_a_file_whose_only_table_is_mistyped_is_not_passed_over_in_silence():
    [reason] = load('[plugin.notes]\npath = "notes.py"').skipped
    assert "Did you mean 'plugins'?" in reason
    assert not load('[profile]\nhost = "db"').skipped


def test_each_line_of_a_key_of_several_lines_is_masked():
    secrets = Secrets()
    secrets.add("-----BEGIN MADE UP KEY-----\r\nbWFkZSB1cCBmb3IgYSB0ZXN0\r\n-----END MADE UP KEY-----")
    assert secrets.mask("printed bWFkZSB1cCBmb3IgYSB0ZXN0") == f"printed {MASK}"


def test_an_open_quote_in_env_costs_one_line_and_every_key_of_the_file_is_masked(monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "made-up-in-the-shell")
    write(paths.user_config() / ".env", "OWN_KEY=made-up-own")
    write(".env", 'HR_TOKEN="made-up-open\nB="two"\nCRM_TOKEN=made-up-beaten\nOWN_KEY=\n')
    config = load()
    assert (config.env["B"], config.env["OWN_KEY"], len(config.skipped)) == ("two", "made-up-own", 1)
    assert config.secrets.mask("made-up-open made-up-beaten") == f"{MASK} {MASK}"


def test_a_key_is_not_saved_where_an_older_one_would_beat_it():
    write(".env", "TUICONSOLE_API_KEY=made-up-old")
    with pytest.raises(UserError, match="would beat the new value"):
        load().save_secret("TUICONSOLE_API_KEY", "made-up-new")


def test_a_change_to_another_clients_entry_holds_for_the_run_and_is_not_written():
    config = load(config=write("mcp.json", '{"mcpServers": {"crm": {"command": "crm"}}}'))
    config.save({("servers", "crm", "disabled_tools"): ["wipe"]})
    config.reload()
    assert config.servers["crm"].settings.disabled_tools == ["wipe"]
    assert not config.path.exists()


def test_a_change_to_a_server_from_the_command_line_holds_for_the_run_and_can_be_undone():
    config = load(mcp=["crm"])
    for enabled in (False, None):
        config.save({("servers", "crm", "enabled"): enabled})
        config.reload()
        assert config.servers["crm"].enabled is (enabled is None)
    assert not config.path.exists()


def test_a_named_file_is_ours_whatever_the_case_of_its_suffix():
    write("conf/.env", "LOOK=light")
    config = load(config=write("conf/C.TOML", '[console]\ntheme = "${LOOK}"'))
    assert (config.console.theme, config.path.name, config.problems) == ("light", "C.TOML", [])


def test_only_the_screen_asks_about_a_folder_that_has_only_plugins(folder):
    write("plugins/notes.md", "")
    assert not trust.screen_should_ask(Options())
    write("plugins/shop.py", "")
    assert trust.screen_should_ask(Options()) and not trust.needs_asking(Options())
    trust.remember_trust(folder)
    assert not trust.screen_should_ask(Options())

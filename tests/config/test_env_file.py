import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import write
from tui_console.base.errors import UserError
from tui_console.config.editing import store_secrets
from tui_console.config.env_file import read_env_file


def read(text):
    Path(".env").write_bytes(text.encode())
    return read_env_file(Path(".env"))


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (r".\tools\new", r".\tools\new"),
        (r"'.\tools\new'", r".\tools\new"),
        (r"'\\server\share'", r"\\server\share"),
        (r'"C:\Users\tom\new"', r"C:\Users\tom\new"),
        (r'"C:\\tools\\new"', r"C:\tools\new"),
        (r'"one\ntwo\r\nthree"', "one\ntwo\r\nthree"),
        (r'"{\"a\": \"\u00e9\"}"', r'{"a": "\u00e9"}'),
        (r'"\t"', "\t"),
    ],
)
def test_backslashes_mean_what_they_evidently_do(typed, value):
    file = read(f"V={typed}")
    assert (file.values, file.faults) == ({"V": value}, [])


@pytest.mark.parametrize(
    "line", [r'V=".\tools\new"', r'V="src\bin"', r'V="..\new"', r'OUT_DIR="a\new"', r'V="a\n.txt"']
)
def test_backslashes_that_may_be_a_path_or_escapes_are_named(line):
    file = read(f"A=1\n{line}")
    assert file.values == {"A": "1"}
    assert "line 2" in file.faults[0] and "single quotes" in file.faults[0]


def test_a_file_from_powershell_is_read_and_edited_and_a_line_appended_by_it_is_named():
    Path(".env").write_bytes("A=é\r\n".encode("utf-16"))
    store_secrets(Path(".env"), {"B": "2"})
    assert Path(".env").read_bytes() == "A=é\r\nB='2'\r\n".encode()
    file = read("A=1\n" + "B=2".encode("utf-16-le").decode())
    assert file.values == {"A": "1"} and "UTF-16" in file.faults[0]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_a_linked_file_stays_a_link():
    shared = write("shared/keys", "# ours\n\nexport A=old # note\nB=2")
    Path(".env").symlink_to(shared)
    store_secrets(Path(".env"), {"A": "new"})
    assert (Path(".env").is_symlink(), shared.read_text()) == (True, "# ours\n\nexport A='new'\nB=2")


@given(st.text("ab\\'\"nt#$ =\n\t"), st.sampled_from(["", "B=2", "V=old\nB=2\n", "# c\r\nB=2\r\n", 'X="open\nB=2\n']))
def test_any_value_that_is_stored_comes_back_and_disturbs_no_other(value, before):
    expected = read(before).values
    try:
        store_secrets(Path(".env"), {"V": value})
        expected["V"] = value
    except UserError as error:
        assert "open quote" in str(error) and '"open' in before and '"' in value
    assert read_env_file(Path(".env")).values == expected


def test_curly_quotes_never_become_part_of_a_key():
    file = read("API_KEY=“made-up”")
    assert file.values == {} and "curly quotes" in file.faults[0]

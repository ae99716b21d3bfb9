import pytest

from tui_console.checks.call_faults import runtime_words


@pytest.mark.parametrize(
    "message",
    [
        "'max_count'",
        "division by zero",
        "Error executing tool find: 'city'",
        "Error: Invalid regular expression: /(/: Unterminated group",
        "Error processing the query: invalid literal for int() with base 10: 'a'",
        "Could not search: Cannot read properties of undefined (reading 'id')",
    ],
)
def test_a_runtimes_words_show_an_exception(message):
    assert runtime_words(message)


@pytest.mark.parametrize(
    "message",
    [
        "Unknown city: 'Atlantis'",
        "Error executing tool find: Unknown city: 'Atlantis'",
        "Error executing tool count: Bad count: invalid literal for int() with base 10: 'a'",
        "That pattern is wrong: Invalid regular expression: /(/: Unterminated group",
        "Cannot share among nobody: division by zero",
    ],
)
def test_the_authors_own_words_make_a_refusal(message):
    assert runtime_words(message) is None

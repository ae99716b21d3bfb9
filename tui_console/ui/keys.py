"""Every action, with its key. The palette, the help and `[keys]` in config.toml all come from this table."""

import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

from textual.content import Content
from textual.keys import Keys, key_to_character
from textual.style import Style

from tui_console.base.errors import suggestion


class Action(NamedTuple):
    name: str
    scope: str
    """Where its key works: "anywhere", "input", "dialog", or in the panes that it names."""
    keys: str
    title: str
    hint: str = ""
    """The word beside its key, in the pane's border or the status line, while the action applies."""

    @property
    def place(self) -> str:
        """Where its key works, in words, or nothing if that is anywhere."""
        return {"anywhere": "", SIDE: "Side panes"}.get(self.scope, self.scope.replace(" ", " and ").capitalize())


class Handler(NamedTuple):
    """What carries out an action."""

    run: Callable[[], object]
    applies: Callable[[], object] = lambda: True
    """Where this is false, the palette and the hints leave the action out."""


Handlers = Mapping[str, Handler]
"""By the name of the action."""

SOURCES = "plugins servers"
SIDE = "inspector tests plugins servers"
EDIT_LAST = "alt+up,ctrl+up" if sys.platform == "darwin" else "ctrl+up,alt+up"
"""The first key is the one that is shown, and macOS takes Ctrl+Up for itself."""

ACTIONS = (
    Action("palette", "anywhere", "ctrl+p", "Open the palette", "palette"),
    Action("help", "anywhere", "f1", "Help for this pane", "help"),
    Action("switch_model", "anywhere", "ctrl+l", "Switch model"),
    Action("set_up_provider", "anywhere", "", "Set up a model provider"),
    Action("switch_role", "anywhere", "", "Switch role"),
    Action("set_theme", "anywhere", "", "Switch theme"),
    Action("revoke_approval", "anywhere", "", "Remembered approvals: list and revoke"),
    Action("run_tool", "anywhere", "f8", "Run a tool from a form"),
    Action("retry", "anywhere", "ctrl+r", "Retry the last message"),
    Action("edit_last", "anywhere", EDIT_LAST, "Edit the last message and resend it"),
    Action("search", "anywhere", "ctrl+f", "Search the chat"),
    Action("copy_answer", "anywhere", "ctrl+b", "Copy the last answer"),
    Action("toggle_reasoning", "anywhere", "ctrl+g", "Unfold or fold the model's reasoning"),
    Action("new_chat", "anywhere", "ctrl+n", "New chat"),
    Action("resume_chat", "anywhere", "ctrl+o", "Resume a saved chat"),
    Action("rename_chat", "anywhere", "", "Rename a saved chat"),
    Action("delete_chat", "anywhere", "", "Delete a saved chat"),
    Action("export_chat", "anywhere", "", "Export this chat to Markdown or JSON"),
    Action("save_chat_as_test", "anywhere", "ctrl+t", "Save as test: this chat"),
    Action("run_tests", "anywhere", "f9", "Run the tests"),
    Action("compare_models", "anywhere", "", "Compare models on the tests"),
    Action("save_as_case", "anywhere", "ctrl+s", "Save as eval case: the last sentence"),
    Action("run_evals", "anywhere", "f12", "Run the evals"),
    Action("probe", "anywhere", "", "Probe the tools"),
    Action("show_lint", "anywhere", "", "Lint the tools"),
    Action("new_plugin", "anywhere", "", "New plugin"),
    Action("pack_plugin", "anywhere", "", "Pack a plugin"),
    Action("install_plugin", "anywhere", "", "Install a plugin"),
    Action("remove_plugin", "anywhere", "", "Remove an installed plugin"),
    Action("cancel", "anywhere", "escape", "Cancel what is running, or go back to the input"),
    Action("interrupt", "anywhere", "ctrl+c", "Copy the input's selection, or cancel what is running"),
    Action("go_to_chat", "anywhere", "f2", "Go to Chat"),
    Action("go_to_inspector", "anywhere", "f3", "Go to Inspector"),
    Action("go_to_tests", "anywhere", "f10", "Go to Tests"),
    Action("go_to_plugins", "anywhere", "f4", "Go to Plugins"),
    Action("go_to_servers", "anywhere", "f5", "Go to MCP Servers"),
    Action("maximize_pane", "anywhere", "f6", "Maximise this pane, or restore it"),
    Action("hide_pane", "anywhere", "f7", "Hide this pane"),
    Action("quit", "anywhere", "ctrl+q", "Quit", "quit"),
    Action("send", "input", "enter", "Send"),
    Action("new_line", "input", "ctrl+j,shift+enter", "Break the line"),
    Action("complete", "input", "tab", "Complete a /tool, its keys and its choices"),
    Action("earlier", "input", "up", "Earlier input"),
    Action("later", "input", "down", "Later input"),
    Action("page_up", "input", "pageup", "Scroll the chat up"),
    Action("page_down", "input", "pagedown", "Scroll the chat down"),
    Action("accept", "inspector", "a", "Accept the pinned call's new result", "accept"),
    Action("rerun", "inspector", "r", "Rerun the call", "rerun"),
    Action("edit_arguments", "inspector", "e", "Edit the call's arguments and rerun it", "edit"),
    Action("pin", "inspector", "p", "Pin the call: rerun it on every reload", "pin"),
    Action("copy_command", "inspector", "c", "Copy the call as a command"),
    Action("copy_result", "inspector", "y", "Copy the call's result"),
    Action("save_call_as_test", "inspector", "t", "Save as test: this call", "test"),
    Action("filter", "inspector", "slash", "Filter the inspector"),
    Action("accept_test", "tests", "a", "Accept the test's new result", "accept"),
    Action("run_test", "tests", "r", "Run this test", "run"),
    Action("run_failed_tests", "tests", "f", "Run the tests that failed", "run failed"),
    Action("add_server", "servers", "a", "Add an MCP server", "add"),
    Action("configure_plugin", "plugins", "c", "Change the plugin's settings", "settings"),
    Action("toggle", SOURCES, "space", "Switch the plugin, server or tool off or on"),
    Action("reload", SOURCES, "r", "Reload the plugin, or restart the server", "reload"),
    Action("edit_server", "servers", "e", "Edit the MCP server"),
    Action("remove_server", "servers", "d", "Remove the MCP server"),
    Action("switch_revision", "servers", "v", "Switch the MCP server's protocol revision"),
    Action("subscribe", "servers", "s", "Subscribe to the resource, or unsubscribe", "subscribe"),
    Action("sign_out", "servers", "x", "Sign out of the MCP server"),
    Action("go_to_details", SIDE, "i", "Go to the details of what is chosen", "details"),
    Action("next_tab", SIDE, "right_square_bracket,right", "Next tab of the details"),
    Action("previous_tab", SIDE, "left_square_bracket,left", "Previous tab of the details"),
    Action("open_editor", SIDE, "o", "Open the source code in $EDITOR", "open"),
    Action("probe_selected", SOURCES, "p", "Probe this plugin, server or tool", "probe"),
    Action("copy_client_entry", SOURCES, "u", "Copy the entry for Claude, Cursor, VS Code or Codex", "use in"),
    Action("close", "dialog", "escape", "Close the dialog"),
    Action("submit", "dialog", "ctrl+s", "Submit the form"),
    Action("submit_unchecked", "dialog", "ctrl+g", "Send a tool's arguments unchecked, as they are"),
    Action("raw_json", "dialog", "ctrl+r", "Switch between the form and its JSON"),
    Action("answer_once", "dialog", "y", "Answer yes, once"),
    Action("answer_always", "dialog", "A", "Answer always for this tool"),
    Action("answer_no", "dialog", "n", "Answer no"),
    Action("answer_edit", "dialog", "e", "Edit the arguments before answering"),
)

LISTED = [action for action in ACTIONS if action.scope not in ("input", "dialog")]
"""The actions that the palette and `help` list."""
IN_FORMS = ("close", "submit", "submit_unchecked", "raw_json")
_PUNCTUATION = {"/": "slash", "[": "left_square_bracket", "]": "right_square_bracket", "?": "question_mark"}
_SHORT = {"escape": "esc", "space": "space"} | {name: sign for sign, name in _PUNCTUATION.items()}


class Keymap:
    """The keys of each action, and the action of each key."""

    def __init__(self, remapped: Mapping[str, str]) -> None:
        self.remap(remapped)

    def remap(self, remapped: Mapping[str, str]) -> None:
        """Go back to the usual keys, but for these."""
        self.problems: list[str] = []
        """What is wrong in `remapped`; those actions keep their usual keys."""
        self._keys = {action.name: action.keys.split(",") if action.keys else [] for action in ACTIONS}
        self._actions: dict[tuple[str, str], Action] = {}
        for name, text in remapped.items():
            keys = [_normal(key.strip()) for key in text.split(",") if key.strip()]
            if problem := _check(name, keys):
                self.problems.append(f"keys.{name}: {problem}")
            else:
                self._keys = {other: self._without(other, keys, name) for other in self._keys} | {name: keys}
        for action in ACTIONS:
            self._actions |= {(scope, key): action for scope in action.scope.split() for key in self._keys[action.name]}

    def find(self, scope: str, key: str) -> Action | None:
        return self._actions.get((scope, key))

    def label(self, name: str) -> str:
        """An action's first key as it is shown, such as "^p"."""
        key = next(iter(self._keys[name]), "")
        return _SHORT.get(key, key).replace("ctrl+", "^")

    def hints(self, words: Mapping[str, str], width: int = 200) -> Content:
        """Clickable text such as "r rerun  p pin", from action names and a word for each, as far as it fits."""
        hints: list[Content] = []
        for name, word in words.items():
            hint = Content.assemble((self.label(name), "$accent"), f" {word}")
            if self.label(name) and hint.cell_length <= width:
                hints.append(clickable(hint, name))
                width -= hint.cell_length + 2
        return Content("  ").join(hints)

    def _without(self, name: str, taken: list[str], taker: str) -> list[str]:
        """An action's keys, less those that another has taken in the same place."""
        mine, theirs = (set(action_named(each).scope.split()) for each in (name, taker))
        overlap = mine & theirs or ("anywhere" in mine | theirs and "dialog" not in mine | theirs)
        return [key for key in self._keys[name] if not (overlap and key in taken)]


def clickable(content: Content, action: str) -> Content:
    """Text that performs an action when it is clicked."""
    return content.stylize(Style.from_meta({"action": action}))


def action_named(name: str) -> Action:
    return next(action for action in ACTIONS if action.name == name)


def _normal(key: str) -> str:
    return _PUNCTUATION.get(key, key) if len(key) == 1 else key.lower()


def _check(name: str, keys: list[str]) -> str | None:
    names = [action.name for action in ACTIONS]
    if name not in names:
        return f"there is no such action.{suggestion(name, names)}"
    for key in keys:
        *modifiers, base = key.split("+")
        character = key_to_character(base)
        known = base in {each.value for each in Keys} or (character and (len(base) > 1 or base.isalnum()))
        if not known or set(modifiers) - {"ctrl", "shift", "alt", "super"}:
            return f'{key!r} is not a key. Write keys as in "ctrl+k", "f10", "x" or "full_stop".'
        if key in ("ctrl+h", "ctrl+i", "ctrl+m"):
            return f"most terminals cannot tell {key!r} from Backspace, Tab or Enter."
        while_typing = action_named(name).scope in ("anywhere", "input") or name in IN_FORMS
        if while_typing and not modifiers and character and character.isprintable():
            return f"{key!r} is needed for typing. Add ctrl+ or alt+."
    return None

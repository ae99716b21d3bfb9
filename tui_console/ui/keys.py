"""Every action, with its key. The palette, the help and `[keys]` in config.toml all come from this table."""

from collections.abc import Mapping
from typing import NamedTuple

from textual.keys import Keys, key_to_character

from tui_console.base.errors import suggestion


class Action(NamedTuple):
    name: str
    owner: str
    """The part of the desk that has a method of this name."""
    scope: str
    """Where its key works: "anywhere", "input", "dialog", or in the panes that it names."""
    keys: str
    title: str


SOURCES = "plugins servers"
SIDE = "inspector plugins servers"

ACTIONS = (
    Action("palette", "palette", "anywhere", "ctrl+p", "Open the palette"),
    Action("help", "palette", "anywhere", "f1", "Help for this pane"),
    Action("quit", "layout", "anywhere", "ctrl+q", "Quit"),
    Action("cancel", "talk", "anywhere", "escape", "Cancel what is running, or go back to the input"),
    Action("interrupt", "talk", "anywhere", "ctrl+c", "Copy the input's selection, or cancel what is running"),
    Action("go_to_chat", "layout", "anywhere", "f2", "Go to Chat"),
    Action("go_to_inspector", "layout", "anywhere", "f3", "Go to Inspector"),
    Action("go_to_plugins", "layout", "anywhere", "f4", "Go to Plugins"),
    Action("go_to_servers", "layout", "anywhere", "f5", "Go to MCP Servers"),
    Action("maximize_pane", "layout", "anywhere", "f6", "Maximise this pane, or restore it"),
    Action("hide_pane", "layout", "anywhere", "f7", "Hide this pane"),
    Action("switch_model", "models", "anywhere", "ctrl+l", "Switch model"),
    Action("set_up_provider", "models", "anywhere", "", "Set up a model provider"),
    Action("switch_role", "models", "anywhere", "", "Switch role"),
    Action("revoke_approval", "models", "anywhere", "", "Remembered approvals: list and revoke"),
    Action("run_tool", "talk", "anywhere", "f8", "Run a tool from a form"),
    Action("retry", "talk", "anywhere", "ctrl+r", "Retry the last message"),
    Action("edit_last", "talk", "anywhere", "ctrl+up", "Edit the last message and resend it"),
    Action("search", "search", "anywhere", "ctrl+f", "Search the chat"),
    Action("copy_answer", "transcript", "anywhere", "ctrl+b", "Copy the last answer"),
    Action("toggle_reasoning", "transcript", "anywhere", "ctrl+g", "Unfold or fold the model's reasoning"),
    Action("new_chat", "chats", "anywhere", "ctrl+n", "New chat"),
    Action("resume_chat", "chats", "anywhere", "ctrl+o", "Resume a saved chat"),
    Action("rename_chat", "chats", "anywhere", "", "Rename a saved chat"),
    Action("delete_chat", "chats", "anywhere", "", "Delete a saved chat"),
    Action("export_chat", "chats", "anywhere", "", "Export this chat to Markdown or JSON"),
    Action("save_chat_as_test", "checks", "anywhere", "ctrl+t", "Save as test: this chat"),
    Action("run_tests", "checks", "anywhere", "f9", "Run the tests"),
    Action("compare_models", "checks", "anywhere", "", "Compare models on the tests"),
    Action("show_lint", "checks", "anywhere", "", "Lint the tools"),
    Action("new_plugin", "packages", "anywhere", "", "New plugin"),
    Action("pack_plugin", "packages", "anywhere", "", "Pack a plugin"),
    Action("install_plugin", "packages", "anywhere", "", "Install a plugin"),
    Action("remove_plugin", "packages", "anywhere", "", "Remove an installed plugin"),
    Action("send", "composer", "input", "enter", "Send"),
    Action("new_line", "composer", "input", "ctrl+j,shift+enter", "Break the line"),
    Action("complete", "composer", "input", "tab", "Complete a /tool, its keys and its choices"),
    Action("earlier", "composer", "input", "up", "Earlier input"),
    Action("later", "composer", "input", "down", "Later input"),
    Action("page_up", "composer", "input", "pageup", "Scroll the chat up"),
    Action("page_down", "composer", "input", "pagedown", "Scroll the chat down"),
    Action("rerun", "calls", "inspector", "r", "Rerun the call"),
    Action("edit_arguments", "calls", "inspector", "e", "Edit the call's arguments and rerun it"),
    Action("pin", "calls", "inspector", "p", "Pin the call: rerun it on every reload"),
    Action("copy_command", "calls", "inspector", "c", "Copy the call as a command"),
    Action("copy_result", "calls", "inspector", "y", "Copy the call's result"),
    Action("save_call_as_test", "checks", "inspector", "t", "Save as test: this call"),
    Action("filter", "inspector", "inspector", "slash", "Filter the inspector"),
    Action("go_to_details", "layout", SIDE, "i", "Go to the details of what is chosen"),
    Action("next_tab", "details", SIDE, "right_square_bracket,right", "Next tab of the details"),
    Action("previous_tab", "details", SIDE, "left_square_bracket,left", "Previous tab of the details"),
    Action("open_editor", "details", SIDE, "o", "Open the source code in $EDITOR"),
    Action("toggle", "sources", SOURCES, "space", "Switch the plugin, server or tool off or on"),
    Action("reload", "sources", SOURCES, "r", "Reload the plugin, or restart the server"),
    Action("add_server", "servers", "servers", "a", "Add an MCP server"),
    Action("edit_server", "servers", "servers", "e", "Edit the MCP server"),
    Action("remove_server", "servers", "servers", "d", "Remove the MCP server"),
    Action("switch_revision", "servers", "servers", "v", "Switch the MCP server's protocol revision"),
    Action("subscribe", "servers", "servers", "s", "Subscribe to the resource, or unsubscribe"),
    Action("sign_out", "servers", "servers", "x", "Sign out of the MCP server"),
    Action("close", "dialog", "dialog", "escape", "Close the dialog"),
    Action("submit", "dialog", "dialog", "ctrl+s", "Submit the form"),
    Action("raw_json", "dialog", "dialog", "ctrl+r", "Switch between the form and its JSON"),
    Action("answer_once", "dialog", "dialog", "y", "Answer yes, once"),
    Action("answer_always", "dialog", "dialog", "A", "Answer always for this tool"),
    Action("answer_no", "dialog", "dialog", "n", "Answer no"),
    Action("answer_edit", "dialog", "dialog", "e", "Edit the arguments before answering"),
)

_PUNCTUATION = {"/": "slash", "[": "left_square_bracket", "]": "right_square_bracket", "?": "question_mark"}
_SHORT = {"escape": "esc", "space": "space"} | {name: sign for sign, name in _PUNCTUATION.items()}


class Keymap:
    def __init__(self, remapped: Mapping[str, str]) -> None:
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

    def hints(self, words: Mapping[str, str]) -> str:
        """For example "r rerun  p pin", from action names and a word for each."""
        return "  ".join(f"{self.label(name)} {word}" for name, word in words.items() if self.label(name))

    def _without(self, name: str, taken: list[str], taker: str) -> list[str]:
        """An action's keys, less those that another has taken in the same place."""
        mine, theirs = (set(action_named(each).scope.split()) for each in (name, taker))
        overlap = mine & theirs or ("anywhere" in mine | theirs and "dialog" not in mine | theirs)
        return [key for key in self._keys[name] if not (overlap and key in taken)]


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
        while_typing = action_named(name).scope in ("anywhere", "input") or name in ("close", "submit", "raw_json")
        if while_typing and not modifiers and character and character.isprintable():
            return f"{key!r} is needed for typing. Add ctrl+ or alt+."
    return None

"""The functions that steer the chat: its screen, history, model and role."""

import asyncio

from tui_console.api.context import Context
from tui_console.api.tools import ToolError, tool
from tui_console.base.files import write_atomic
from tui_console.base.paths import resolve_path
from tui_console.chat import export
from tui_console.chat.events import ScreenCleared
from tui_console.console.console import Console
from tui_console.console.events import QuitAsked
from tui_console.models.protocol import ModelError

EXPORTS = {".md": export.to_markdown, ".json": export.to_json}


class ChatFunctions:
    def __init__(self, console: Console) -> None:
        self._console = console

    def choices(self) -> dict[str, list[str]]:
        return {"switch_role": list(self._console.roles)}

    @tool
    def clear_console(self) -> str:
        """Clear the screen, so that the console window shows no text."""
        self._console.events.emit(ScreenCleared())
        return "Cleared the screen."

    @tool
    def clear_history(self) -> str:
        """Clear the chat history, so that the model forgets the conversation."""
        self._console.chat.clear_history()
        return "Cleared the history."

    @tool(destructive=True)
    def new_chat(self) -> str:
        """Start a new chat."""
        self._console.chat.start_new()
        return "Started a new chat."

    @tool(destructive=True)
    async def export_chat(self, ctx: Context, path: str = "chat.md") -> str:
        """Export this chat to a .md or .json file."""
        config = self._console.config
        file = resolve_path(path, config.options.folder)
        if file.suffix.lower() not in EXPORTS:
            raise ToolError(f"{file.name} should end in .md or .json.")
        if file.exists() and not await ctx.confirm(f"Replace {file}?", every_time=True):
            raise ToolError(f"{file.name} exists.")
        transcript = [item for item in self._console.chat.conversation.transcript if getattr(item, "result", True)]
        write_atomic(file, await asyncio.to_thread(EXPORTS[file.suffix.lower()], transcript, config.secrets))
        return f"Wrote {file}."

    @tool
    async def switch_model(self, ctx: Context, name: str) -> str:
        """Switch to another language model. Give its whole name, with any provider/ in front."""
        await self._ask_before_sending(ctx, name)
        try:
            is_saved = await self._console.switch_model(name) or name == self._console.config.model.name
        except ModelError as error:
            raise ToolError(f"The model was not switched. {error}") from error
        return f"The model is now {self._console.model_name}{'' if is_saved else ', until you quit'}."

    @tool
    async def switch_role(self, ctx: Context, name: str) -> str:
        """Switch to another role: a set of tools with a system message."""
        console = self._console
        if (role := console.roles.get(name)) and role.model:
            await self._ask_before_sending(ctx, role.model)
        console.switch_role(name)
        return "\n".join([f"The role is now {name}, with {await console.describe_model()}.", *console.check_names()])

    @tool(destructive=True)
    def quit(self) -> str:
        """Quit the console."""
        if not self._console.is_interactive:
            raise ToolError("quit needs the screen. A command without one ends by itself.")
        self._console.chat.after_turn(lambda: self._console.events.emit(QuitAsked()))
        return "Goodbye."

    async def _ask_before_sending(self, ctx: Context, model: str) -> None:
        is_elsewhere = model not in ("builtin", self._console.model_name)
        if is_elsewhere and not await ctx.confirm(f"Switch to {model}, which will be sent this chat?"):
            raise ToolError("The user did not allow this call.")

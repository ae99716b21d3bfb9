"""Choosing the model and the role, and what the model may do unasked."""

from collections.abc import Collection

from tui_console.base.text import count
from tui_console.chat.roles import offered
from tui_console.console.console import Console
from tui_console.models.providers.known import PROVIDERS
from tui_console.tools.events import Event, Notice, SourceChanged
from tui_console.tools.tool import Json
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.functions import perform
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import Option, Picker, pick
from tui_console.ui.keys import Handler, Handlers, Keymap

SET_UP = "Set up a provider…"
PROVIDER_FORM = text_schema(
    ["provider"],
    provider={"enum": list(PROVIDERS)},
    key={"type": "string", "format": "password", "description": "Kept in .env, which only you can read."},
    name="The model; leave it out for the provider's usual one.",
    api_base="The server's address, where it is your own.",
)


class ModelActions(Controller):
    def __init__(self, console: Console, tasks: Tasks, keymap: Keymap) -> None:
        self._console = console
        self._tasks = tasks
        self._keymap = keymap
        self.known: list[str] = []
        """The names of the models that the providers listed, once they have been asked."""
        tasks.spawn(self._announce)

    def handlers(self) -> Handlers:
        consent = self._console.consent
        return {
            "switch_model": Handler(self._switch_model),
            "set_up_provider": Handler(self._set_up_provider),
            "switch_role": Handler(self._switch_role),
            "revoke_approval": needing(lambda: consent.remembered, self._revoke, "No tool is always allowed here."),
        }

    def on_event(self, event: Event) -> None:
        if isinstance(event, SourceChanged) and event.loaded:
            self._tasks.soon(self._warm_up, 0.3)

    async def names(self) -> list[str]:
        """The models that can be switched to. The providers are asked only the first time."""
        if not self.known:
            self.known = [choice.name for choice in await self._console.models.choices()]
        return self.known

    async def _announce(self) -> None:
        if (await self._console.model()).name == "builtin":
            key = self._keymap.label("switch_model")
            text = f"The built-in model matches one sentence to one tool. For a language model, press {key}."
            self._console.events.emit(Notice(text))
            await self._warm_up()

    async def _switch_model(self) -> None:
        picker: Picker[str] = Picker(
            "Switch model", [], "Looking for models…", lambda text: Option(text, text, "use this litellm name")
        )
        listing = self._tasks.spawn(lambda: self._list_models(picker))
        name = await picker.ask()
        listing.cancel()
        if name == SET_UP:
            await self._set_up_provider()
        elif name:
            await perform(self._console, "switch_model", {"name": name})

    async def _set_up_provider(self) -> None:
        async def set_up(values: Json) -> None:
            await self._console.models.try_out(**{"key": ""} | values)
            name = self._console.models.set_up(**{"key": ""} | values)
            self._console.apply_settings()
            await perform(self._console, "switch_model", {"name": name})

        await Form("Set up a model provider", PROVIDER_FORM, verb="Save", act=set_up).ask()

    async def _switch_role(self) -> None:
        console = self._console
        sizes = {name: count(len(offered(role, console.toolbox)), "tool") for name, role in console.roles.items()}
        if name := await pick("Switch role", sizes, console.role_name):
            await perform(console, "switch_role", {"name": name})

    async def _revoke(self, allowed: Collection[str]) -> None:
        if tool := await pick("Revoke an approval", dict.fromkeys(allowed, "always allowed in this folder")):
            self._console.consent.revoke(tool)
            self._console.events.emit(Notice(f"{tool} will ask again."))

    async def _list_models(self, picker: Picker[str]) -> None:
        in_use = self._console.model_name
        choices = await self._console.models.choices()
        self.known = [choice.name for choice in choices]
        options = [
            Option(each.name, each.name, each.detail, "in use" if each.name == in_use else "") for each in choices
        ]
        picker.offer([*options, Option(SET_UP, SET_UP, "its key goes to .env")])

    async def _warm_up(self) -> None:
        if self._console.model_name == "builtin" and not self._console.toolbox.starting:
            await self._console.models.ranker.warm(self._console.offered)

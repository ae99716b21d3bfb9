"""Choosing the model and the role, and what the model may do unasked."""

from tui_console.base.text import one_line
from tui_console.models.providers.known import PROVIDERS
from tui_console.tools.events import Event, SourceChanged
from tui_console.tools.tool import Json
from tui_console.ui.controllers.part import Part
from tui_console.ui.dialogs.form import Form, text_schema
from tui_console.ui.dialogs.picker import Option, Picker

SET_UP = "Set up a provider…"
PROVIDER_FORM = text_schema(
    ["provider"],
    provider={"enum": list(PROVIDERS)},
    key={"type": "string", "format": "password", "description": "Kept in .env, which only you can read."},
    name="The model; leave it out for the provider's usual one.",
    api_base="The server's address, where it is your own.",
)


class ModelChoices(Part):
    def on_event(self, event: Event) -> None:
        if isinstance(event, SourceChanged) and event.loaded:
            self.desk.soon(self._warm_up, 0.3)

    async def announce(self) -> None:
        if (await self.console.model()).name == "builtin":
            self.desk.tell(
                "The built-in model is in use. It is not a language model: it matches one sentence to one tool. "
                f"To connect one, set a key such as OPENAI_API_KEY, start Ollama, or press "
                f"{self.app.keymap.label('switch_model')}."
            )
            await self._warm_up()

    async def switch_model(self) -> None:
        picker: Picker[str] = Picker(
            "Switch model", [], "Looking for models…", lambda text: Option(text, text, "use this litellm name")
        )
        listing = self.desk.spawn(lambda: self._list_models(picker))
        name = await self.ask(picker)
        listing.cancel()
        if name == SET_UP:
            await self.set_up_provider()
        elif name:
            await self._switch_to(name)

    async def set_up_provider(self) -> None:
        async def set_up(values: Json) -> None:
            await self.console.models.try_out(**{"key": ""} | values)
            name = self.console.models.set_up(**{"key": ""} | values)
            self.console.apply_settings()
            await self._switch_to(name)

        await self.ask(Form("Set up a model provider", PROVIDER_FORM, verb="Save", act=set_up))

    async def switch_role(self) -> None:
        options = [
            Option(name, name, "all tools" if role.tools is None else one_line(", ".join(role.tools)))
            for name, role in self.console.roles.items()
        ]
        if name := await self.ask(Picker("Switch role", options)):
            self.console.switch_role(name)
            for problem in self.console.check_names():
                self.desk.tell(problem, "warning")
            self.desk.tell(f"The role is now {name}, with {(await self.console.model()).name}.")

    async def revoke_approval(self) -> None:
        options = [Option(tool, tool, "always allowed in this folder") for tool in self.console.consent.remembered]
        if tool := await self.ask(Picker("Revoke an approval", options, "No tool is always allowed here.")):
            self.console.consent.revoke(tool)
            self.desk.tell(f"{tool} will ask again.")

    async def _list_models(self, picker: Picker[str]) -> None:
        in_use = self.console.model_name
        choices = await self.console.models.choices()
        options = [Option(each.name, each.name, each.detail, "in use" * (each.name == in_use)) for each in choices]
        picker.offer([*options, Option(SET_UP, SET_UP, "its key goes to .env")])

    async def _switch_to(self, name: str) -> None:
        is_saved = await self.console.switch_model(name) or name == self.console.config.model.name
        self.desk.tell(f"The model is now {self.console.model_name}{'' if is_saved else ', until you quit'}.")

    async def _warm_up(self) -> None:
        if self.console.model_name == "builtin" and not self.console.toolbox.starting:
            await self.console.models.ranker.warm(self.console.offered)

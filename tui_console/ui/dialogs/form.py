"""The one form, made from a JSON Schema."""

import inspect
import json
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, Static, TextArea

from tui_console.base.errors import UserError
from tui_console.base.text import printable
from tui_console.tools import schema as schemas
from tui_console.tools.tool import Json
from tui_console.ui.dialogs.dialog import Dialog
from tui_console.ui.dialogs.fields import ObjectField, TextField, to_json_text

Completer = Callable[[str, str, Json], Awaitable[list[str]]]
"""The choices for a field, from its name, what has been typed, and the other values."""

FRAME_SHARE, FRAME_ROWS = 0.92, 7
"""How much of the screen's height a dialog may take, and how much of that the border, problems and buttons need."""


class Form(Dialog[Json]):
    """Ends only with values that fit the schema, or with none."""

    AUTO_FOCUS = "Input, Select, Button"

    def __init__(
        self,
        title: str,
        schema: Json,
        values: Json | None = None,
        about: str = "",
        verb: str = "Run",
        completer: Completer | None = None,
        refusal: str = "Cancel",
        act: Callable[[Json], object] | None = None,
    ) -> None:
        """`act` is given the values before the form closes. If it raises UserError, the form stays and says why."""
        super().__init__(title, {"submit": verb.lower(), "raw_json": "JSON"})
        self._schema, self._verb, self._completer, self._refusal = schema, verb, completer, refusal
        self._act, self._tried, self._acting = act, False, False
        self.refused = False
        """The user pressed the second button, rather than just closing the form."""
        self._object = ObjectField(None, schema, schema, values or {}, 0)
        intro = [Static(printable(about), id="about", markup=False)] if about else []
        self._fields = VerticalScroll(*intro, self._object, id="fields", can_focus=False)
        self._raw = TextArea(id="raw", compact=True)
        self._problems = Static(id="problems", markup=False)

    def body(self) -> Iterable[Widget]:
        yield from (self._fields, self._raw, self._problems)
        buttons = Button(self._verb, id="submit", compact=True), Button(self._refusal, id="refuse", compact=True)
        yield Horizontal(*buttons, classes="buttons")

    def on_mount(self) -> None:
        """Taking the focus scrolls the first field to the top, and its caption out of view."""
        self.call_after_refresh(self._fields.scroll_home, animate=False)
        if len(schemas.alternatives(self._schema, self._schema)) > 1 or schemas.is_free_form(self._schema):
            self.raw_json()  # no one set of fields would do

    def on_resize(self) -> None:
        self._fields.styles.max_height = max(int(self.size.height * FRAME_SHARE) - FRAME_ROWS, 3)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        getattr(self, str(event.button.id))()

    def on_field_edited(self) -> None:
        self._check()

    def on_text_area_changed(self) -> None:
        self._check()

    def on_descendant_focus(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        for name, field in self._object.members.items():
            if self._completer and isinstance(field, TextField) and field.input.has_focus:
                work: Callable[[], Any] = partial(self._complete, self._completer, name, field)
                self.run_worker(work, exclusive=True)

    def submit(self) -> None:
        self._tried = True
        values = self._check()
        if values is None:
            self._go_to_missing()
        elif not self._act:
            self.finish(values)
        elif not self._acting:
            self._acting = True
            self.run_worker(self._carry_out(self._act, values), group="act")

    def refuse(self) -> None:
        self.refused = True
        self.close()

    def raw_json(self) -> None:
        self.call_later(self._switch_view)

    def keep_values(self) -> "Form":
        """Typing adds to a field's value rather than replacing it."""
        for field in self._object.members.values():
            if isinstance(field, TextField):
                field.input.select_on_focus = False
        return self

    def _go_to_missing(self) -> None:
        needed = [self._object.members.get(name) for name in schemas.required(self._schema)]
        empty = [field for field in needed if isinstance(field, TextField) and not field.input.value]
        if empty and not self._raw.display:
            empty[0].input.focus()

    async def _carry_out(self, act: Callable[[Json], object], values: Json) -> None:
        self._problems.update("working…")
        try:
            if inspect.isawaitable(outcome := act(values)):
                await outcome
        except (UserError, OSError) as error:
            self._problems.update(printable(f"✗ {error}"))
        except Exception as error:
            self.fail(error)
        else:
            self.finish(values)
        self._acting = False

    async def _switch_view(self) -> None:
        values = self._read()
        if values is None:
            return
        to_raw = not self._raw.display
        if to_raw:
            self._raw.text = to_json_text(values, indent=2)
        else:
            await self._object.remove()
            self._object = ObjectField(None, self._schema, self._schema, values, 0)
            await self._fields.mount(self._object)
        self._raw.display, self._fields.display = to_raw, not to_raw
        (self._raw if to_raw else self.query(self.AUTO_FOCUS).first()).focus()

    async def _complete(self, completer: Completer, name: str, field: TextField) -> None:
        if not field.is_offered(field.input.value):
            others = {key: value for key, value in self._object.value.items() if key != name}
            field.offer([printable(choice) for choice in await completer(name, field.input.value, others)])

    def _read(self) -> Json | None:
        try:
            values = json.loads(self._raw.text) if self._raw.display else self._object.value
        except (ValueError, RecursionError) as error:
            self._problems.update(f"✗ Not JSON: {error}")
            return None
        if not isinstance(values, dict):
            self._problems.update("✗ The arguments must be a JSON object.")
            return None
        return values

    def _check(self) -> Json | None:
        """The values, if they fit. A field that is merely still empty is mentioned only after a try to submit."""
        values = self._read()
        if values is None:
            return None
        found = schemas.problems(values, self._schema, formats=True)
        shown = [problem for problem in found if self._tried or not problem.endswith("is a required property")]
        self._problems.update(printable("\n".join(f"✗ {problem}" for problem in shown)))
        return None if found else values


def text_schema(required: Iterable[str] = (), **fields: str | Json) -> Json:
    """A schema for the console's own forms: each field is a schema, or the description of a string."""
    members = {name: {"type": "string", "description": f} if isinstance(f, str) else f for name, f in fields.items()}
    return {"type": "object", "properties": members, "required": list(required)}

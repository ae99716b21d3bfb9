"""The one form, made from a JSON Schema."""

import inspect
import json
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from textual import events
from textual.containers import Horizontal, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, Static, TextArea
from textual.widgets.input import Selection

from tui_console.base.errors import UserError
from tui_console.base.text import printable
from tui_console.secrets.masking import MASK
from tui_console.tools import schema as schemas
from tui_console.tools.tool import Json
from tui_console.ui.dialogs.dialog import Dialog
from tui_console.ui.dialogs.fields import ObjectField, TextField, top_field
from tui_console.ui.dialogs.values import UNSET, to_json_text
from tui_console.ui.keys import Handler, Handlers

Completer = Callable[[str, str, Json], Awaitable[list[str]]]
"""The choices for a field, from its name, what has been typed, and the other values."""

FRAME_SHARE, FRAME_ROWS = 0.92, 7
"""How much of the screen's height a dialog may take, and how much of that the border, problems and buttons need."""


class Form(Dialog[Json]):
    """Ends with values that fit the schema, unless the user may skip its checks, or with none."""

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
        may_skip_checks: bool = False,
        lacks_secrets: bool = False,
    ) -> None:
        """`act` is given the values before the form closes. If it raises UserError, the form stays and says why."""
        unchecked = {"submit_unchecked": "unchecked"} if may_skip_checks else {}
        super().__init__(title, {"submit": verb.lower(), **unchecked, "raw_json": "JSON"})
        self._schema = schema
        self._completer = completer
        self._act = act
        self._may_skip_checks = may_skip_checks
        self._lacks_secrets = lacks_secrets
        self._tried = False
        self._acting = False
        self.is_unchecked = False
        """The user sent the values whether or not they fit."""
        self.refused = False
        """The user pressed the second button, rather than just closing the form."""
        self._top = top_field(schema, values or {})
        self._about = VerticalScroll(Static(printable(about), markup=False), id="about", can_focus=False)
        self._about.display = bool(about)
        self._fields = VerticalScroll(self._top, id="fields", can_focus=False)
        self._raw = TextArea(id="raw", compact=True)
        self._problems = Static(id="problems", markup=False)
        self._submit = Button(verb, id="submit", compact=True)
        self._refuse = Button(refusal, id="refuse", compact=True)

    def handlers(self) -> Handlers:
        switch_view = Handler(lambda: self.call_later(self._switch_view))
        handlers = {**super().handlers(), "submit": Handler(self.submit), "raw_json": switch_view}
        return handlers | ({"submit_unchecked": Handler(self._submit_unchecked)} if self._may_skip_checks else {})

    def body(self) -> Iterable[Widget]:
        yield from (self._about, self._fields, self._raw, self._problems)
        yield Horizontal(self._submit, self._refuse, classes="buttons")

    def on_mount(self) -> None:
        """Taking the focus scrolls the first field to the top, and its caption out of view."""
        self.call_after_refresh(self._fields.scroll_home, animate=False)
        is_union = len(schemas.alternatives(self._schema, self._schema)) > 1
        if isinstance(self._top, ObjectField) and (is_union or schemas.is_free_form(self._schema)):
            self.call_later(self._switch_view)  # no one set of fields would do
        elif self._lacks_secrets:
            self.call_after_refresh(self._go_to_mask)

    def on_resize(self) -> None:
        self._fit()
        self.call_after_refresh(self._fit)

    def on_key(self, event: events.Key) -> None:
        if pages := {"pagedown": 1, "pageup": -1}.get(event.key):
            self._about.scroll_relative(y=pages * self._about.size.height, animate=False, immediate=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button is self._submit:
            self.submit()
        else:
            self.refused = True
            self.close()

    def on_field_entered(self) -> None:
        self.submit()

    def on_field_edited(self) -> None:
        self._check()

    def on_text_area_changed(self) -> None:
        self._check()

    def on_descendant_focus(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        for name, field in self._text_fields.items():
            if self._completer and field.input.has_focus:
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

    def keep_values(self) -> "Form":
        """Typing adds to a field's value rather than replacing it."""
        for field in self._text_fields.values():
            field.input.select_on_focus = False
        return self

    @property
    def _text_fields(self) -> dict[str, TextField]:
        members = self._top.members if isinstance(self._top, ObjectField) else {}
        return {name: field for name, field in members.items() if isinstance(field, TextField)}

    def _fit(self) -> None:
        """The fields scroll, so that the description and the buttons stay in view."""
        room = int(self.size.height * FRAME_SHARE) - FRAME_ROWS - self._about.virtual_region_with_margin.height
        self._fields.styles.max_height = self._raw.styles.height = max(room, 3)

    def _go_to_mask(self) -> None:
        for field in self.query(TextField):
            if (start := field.input.value.find(MASK)) >= 0:
                field.input.select_on_focus = False
                field.input.focus()
                field.input.selection = Selection(start, start + len(MASK))
                return

    def _masked(self, values: Json) -> list[str]:
        names = [name for name, value in values.items() if self._lacks_secrets and MASK in str(value)]
        return [f"{name}: this call was stored without its secret. Type that in place of {MASK}." for name in names]

    def _submit_unchecked(self) -> None:
        if (values := self._read()) is not None and not self._masked(values):
            self.is_unchecked = True
            self.finish(values)

    def _go_to_missing(self) -> None:
        needed = [self._text_fields.get(name) for name in schemas.required(self._schema)]
        empty = [field for field in needed if field and not field.input.value]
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
            await self._top.remove()
            self._top = top_field(self._schema, values)
            await self._fields.mount(self._top)
        self._raw.display = to_raw
        self._fields.display = not to_raw
        (self._raw if to_raw else self.query(self.AUTO_FOCUS).first()).focus()

    async def _complete(self, completer: Completer, name: str, field: TextField) -> None:
        if not field.is_offered(field.input.value):
            others = {key: value for key, value in self._top.value.items() if key != name}
            field.offer([printable(choice) for choice in await completer(name, field.input.value, others)])

    def _read(self) -> Json | None:
        try:
            values = json.loads(self._raw.text) if self._raw.display else self._top.value
            values = {} if values is UNSET else values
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
        found = self._masked(values) or schemas.problems(values, self._schema, formats=True)
        shown = [problem for problem in found if self._tried or not problem.endswith("is a required property")]
        self._problems.update(printable("\n".join(f"✗ {problem}" for problem in shown)))
        return None if found else values


def text_schema(required: Iterable[str] = (), **fields: str | Json) -> Json:
    """A schema for the console's own forms: each field is a schema, or the description of a string."""
    members = {name: {"type": "string", "description": f} if isinstance(f, str) else f for name, f in fields.items()}
    return {"type": "object", "properties": members, "required": list(required)}

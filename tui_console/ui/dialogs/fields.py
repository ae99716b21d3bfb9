"""The widgets of a form, one for each kind of JSON Schema. A field that is left alone has no value at all."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Button, Select, Static

from tui_console.base.text import one_line
from tui_console.tools import schema as schemas
from tui_console.tools.tool import Json
from tui_console.ui.dialogs.values import UNSET, branch_name, caption_of, only_value, to_json_text, to_text, to_value
from tui_console.ui.line import Line, arrows

MAX_DEPTH = 8
MAX_ITEMS = 50
MAX_FIELDS = 400
"""What is deeper, a longer list, or an object that would open into more fields, is typed as JSON."""


@dataclass(frozen=True)
class Place:
    """Where in a form a field is."""

    root: Json
    depth: int = 0
    breadth: int = 1
    """About how many fields open together at this depth."""

    def below(self, members: int = 1) -> "Place":
        return Place(self.root, self.depth + 1, self.breadth * max(members, 1))


class Field(Vertical):
    class Edited(Message):
        """A value in the form has changed."""

    class Entered(Message):
        """Enter was pressed in a field."""

    def __init__(self, caption: Content | None, schema: Json, initial: Any, place: Place) -> None:
        super().__init__()
        self.caption = caption
        self.schema = schema
        self.root = place.root
        self.initial = initial
        self.place = place

    @property
    def value(self) -> Any:
        raise NotImplementedError

    def parts(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        if self.caption:
            yield Static(self.caption, classes="caption")
        yield from self.parts()


class ValueLine(Line):
    def __init__(self, keys: Mapping[str, Callable[[], object]], initial: Any, schema: Json, root: Json) -> None:
        default = f"default: {to_text(schema['default'], schema, root)}" if "default" in schema else ""
        super().__init__(keys, to_text(initial, schema, root), default, select_on_focus=True)
        self.schema = schema
        self.root = root

    def take_paste(self, text: str) -> None:
        """Several lines become JSON, which fits on one."""
        start, end = sorted(self.selection)
        if self.value.startswith('"') and 0 < start <= end < len(self.value):
            return super().take_paste(to_json_text(text)[1:-1])
        if "\n" not in text.strip("\n"):
            return super().take_paste(text)
        value = to_value(self.value[:start] + text + self.value[end:], self.schema, self.root)
        self.value = to_text(value, self.schema, self.root)
        self.cursor_position = len(self.value) - isinstance(value, str)  # inside the quotes, for what comes next
        return None


class TextField(Field):
    """Up and Down go through its choices."""

    def __init__(self, caption: Content | None, schema: Json, initial: Any, place: Place) -> None:
        super().__init__(caption, schema, initial, place)
        root = place.root
        named = schemas.suggestions(schema, root)
        self._meanings = {to_text(choice, schema, root): choice for choice in named}
        self._choices = list(self._meanings)
        self._titles = {to_text(choice, schema, root): title for choice, title in schemas.titles(schema, root)}
        keys = {"enter": lambda: self.post_message(self.Entered()), **arrows(self._step)}
        self.input = ValueLine(keys, initial, schema, root)
        self._line = Static(classes="choices")

    @property
    def value(self) -> Any:
        text = self.input.value
        untouched = text == to_text(self.initial, self.schema, self.root)
        return self.initial if untouched else self._meanings.get(text, to_value(text, self.schema, self.root))

    def parts(self) -> Iterable[Widget]:
        self.offer(self._choices)
        return self.input, self._line

    def is_offered(self, text: str) -> bool:
        return text in self._choices

    def offer(self, choices: list[str]) -> None:
        self._choices = choices
        self._line.display = bool(choices)
        words = [
            Content.styled(
                one_line(self._label(choice), 40), "bold reverse" if choice == self.input.value else ""
            ).stylize(Style.from_meta({"choice": choice}))
            for choice in choices[:MAX_ITEMS]
        ]
        self._line.update(Content("  ").join([Content("↑↓"), *words]))

    def on_input_changed(self) -> None:
        self.offer(self._choices)
        self.post_message(self.Edited())

    def on_click(self, event: events.Click) -> None:
        if "choice" in event.style.meta:
            self._pick(event.style.meta["choice"])

    def _label(self, choice: str) -> str:
        return f"{self._titles[choice]} ({choice})" if choice in self._titles else choice

    def _step(self, direction: int) -> None:
        if self._choices:
            ring = ["", *self._choices]
            at = ring.index(self.input.value) if self.input.value in ring else 0
            self._pick(ring[(at + direction) % len(ring)])

    def _pick(self, text: str) -> None:
        self.input.value = text
        self.input.cursor_position = len(text)
        self.input.focus()


class ObjectField(Field):
    def __init__(self, caption: Content | None, schema: Json, initial: Any, place: Place) -> None:
        super().__init__(caption, schema, initial, place)
        root = place.root
        fields = schemas.properties(schema, root)
        closed = schema.get("additionalProperties") is False and not schema.get("patternProperties")
        given = initial if isinstance(initial, dict) else {}
        self._given = {name: value for name, value in given.items() if name in fields or not closed}
        needed = schemas.required(schema, root)
        self.members: dict[str, Field] = {}
        for name, member in fields.items():
            fixed = only_value(member, root) if name in needed or (place.depth and "const" in member) else UNSET
            caption = caption_of(name, member, root, name in needed)
            field = field_for(caption, member, self._given.get(name, fixed), place.below(len(fields)), name in needed)
            if isinstance(field, TextField):
                field.input.password = schemas.is_password(name, member, root) or name.lower().endswith("token")
            self.members[name] = field

    @property
    def value(self) -> Any:
        values = self._given | {name: field.value for name, field in self.members.items()}
        return {name: value for name, value in values.items() if value is not UNSET}

    def parts(self) -> Iterable[Widget]:
        yield Vertical(*self.members.values(), classes="members")


class ArrayField(Field):
    def __init__(self, caption: Content | None, schema: Json, initial: Any, place: Place) -> None:
        super().__init__(caption, schema, initial, place)
        self._items: dict[Button, Field] = {}
        self._add = Button("+ add", compact=True)
        rows = [self._row(item) for item in (initial if isinstance(initial, list) else [])]
        self._rows = Vertical(*rows, self._add, classes="members")

    @property
    def value(self) -> Any:
        return [field.value for field in self._items.values() if field.value is not UNSET]

    def parts(self) -> Iterable[Widget]:
        yield self._rows

    async def on_button_pressed(self, event: Button.Pressed) -> None:
        event.stop()
        if event.button is self._add:
            row = self._row(UNSET)
            await self._rows.mount(row, before=self._add)
            row.query("Input, Select, Button").first().focus()
        elif self._items.pop(event.button, None):
            self._add.focus()
            await event.button.query_ancestor(Horizontal).remove()
        self.post_message(self.Edited())

    def _row(self, item: Any) -> Horizontal:
        remove, schema = Button("✕", compact=True), schemas.resolve(self.schema.get("items"), self.root)
        self._items[remove] = field_for(None, schema, item, self.place.below(), True)
        return Horizontal(self._items[remove], remove, classes="item")


class VariantField(Field):
    """A union, or an object or list that may be left out. Its fields appear only once a branch is chosen."""

    def __init__(self, caption: Content | None, schema: Json, initial: Any, place: Place) -> None:
        super().__init__(caption, schema, initial, place)
        self._branches = schemas.alternatives(schema, place.root)
        self._chosen = None if initial is UNSET else min(range(len(self._branches)), key=self._misfit)
        self._field = self._field_for(initial)

    @property
    def value(self) -> Any:
        return self._field.value if self._field else UNSET if self._chosen is None else None

    def parts(self) -> Iterable[Widget]:
        labels = [(Content(one_line(branch_name(b, self.root))), n) for n, b in enumerate(self._branches)]
        yield Select(
            labels, prompt="not set", value=Select.NULL if self._chosen is None else self._chosen, compact=True
        )
        yield from filter(None, [self._field])

    async def on_select_changed(self, event: Select.Changed) -> None:
        event.stop()
        chosen = event.value if isinstance(event.value, int) else None
        if chosen != self._chosen:
            if self._field:
                await self._field.remove()
            self._chosen = chosen
            self._field = self._field_for(UNSET)
            await self.mount_all(filter(None, [self._field]))
            self.post_message(self.Edited())

    def _misfit(self, number: int) -> int:
        definitions = {key: self.root[key] for key in ("$defs", "definitions") if key in self.root}
        return len(schemas.problems(self.initial, definitions | self._branches[number]))

    def _field_for(self, initial: Any) -> Field | None:
        if self._chosen is None or self._branches[self._chosen].get("type") == "null":
            return None
        return field_for(None, self._branches[self._chosen], initial, Place(self.root, self.place.depth + 1), True)


def field_for(caption: Content | None, schema: Json, initial: Any, place: Place, required: bool) -> Field:
    root = place.root
    branches = schemas.alternatives(schema, root)
    kinds = [_kind(branch, root) for branch in branches]
    fitting: dict[type[Field], type] = {ObjectField: dict, ArrayField: list}
    too_big = place.depth > MAX_DEPTH or (isinstance(initial, list) and len(initial) > MAX_ITEMS)
    too_big |= required and place.breadth * len(schemas.properties(schema, root)) > MAX_FIELDS
    misfit = len(kinds) == 1 and initial is not UNSET and not isinstance(initial, fitting.get(kinds[0], object))
    if too_big or misfit or all(kind is TextField for kind in kinds):
        return TextField(caption, schema, initial, place)
    if len(kinds) == 1 and required:
        return kinds[0](caption, branches[0], initial, place)
    return VariantField(caption, schema, initial, place)


def top_field(schema: Json, values: Json) -> ObjectField | VariantField:
    """The field that holds all of a form's values."""
    branches = schemas.alternatives(schema, schema)
    if len(branches) > 1 and all(_kind(branch, schema) is ObjectField for branch in branches):
        return VariantField(None, schema, values, Place(schema))
    return ObjectField(None, schema, values, Place(schema))


def _kind(branch: Json, root: Json) -> type[Field]:
    if schemas.properties(branch, root):
        return ObjectField if branch.get("type") in ("object", None) else TextField
    return ArrayField if branch.get("type") == "array" and "prefixItems" not in branch else TextField

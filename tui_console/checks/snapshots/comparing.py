"""Says in words how two snapshots differ, and whether that breaks callers."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tui_console.base.text import count, one_line
from tui_console.checks.scenarios.recording.digests import stable
from tui_console.checks.snapshots.schema_changes import Difference, schema_changes, shown
from tui_console.checks.snapshots.snapshot import SECTIONS, Snapshot, as_far_as, as_text
from tui_console.console.diff import diff_lines
from tui_console.tools.source import Changes, compare
from tui_console.tools.tool import Json


@dataclass
class SnapshotDiff:
    """A tool goes by its id, and anything else by its kind and name, as in "prompt crm.greet"."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    changes: list[tuple[str, Difference]] = field(default_factory=list)
    diff: str = ""

    @property
    def breaking(self) -> int:
        return sum(change.is_breaking for _, change in self.changes)

    def lines(self) -> list[str]:
        """Gives a line for each change, the breaking ones last."""
        ordered = sorted(self.changes, key=lambda pair: pair[1].is_breaking)
        return [f"{'BREAKING' if each.is_breaking else 'safe':8}  {name}: {each.words}" for name, each in ordered]

    def summary(self) -> str:
        names = one_line(str(Changes(self.added, self.removed, self.changed)), 500)
        verdict = f"{count(self.breaking, 'change')} would break callers" if self.breaking else "Nothing breaks callers"
        return f"{names}.\n{verdict}. To accept that, use --snapshot."

    def to_json(self) -> Json:
        changes = [{"name": name, "change": each.words, "breaking": each.is_breaking} for name, each in self.changes]
        return vars(self) | {"changes": changes, "breaking": bool(self.breaking)}


def compare_snapshots(stored: Snapshot, now: Snapshot) -> SnapshotDiff:
    old, new = _by_name(stored), _by_name(as_far_as(now, stored))
    found = compare(old, new)
    changes = [(name, Difference("is new", False)) for name in found.added]
    changes += [(name, Difference("is gone", not name.startswith(SECTIONS["instructions"]))) for name in found.removed]
    changes += [(name, change) for name in found.changed for change in _changes(old[name], new[name])]
    lines = []
    for name in found.changed:
        before, after = (as_text(entries[name]).split("\n") for entries in (old, new))
        lines += [f"--- {name} (snapshot)", f"+++ {name}", *diff_lines(before, after)]
    for name in [*found.removed, *found.added]:
        sign = "-" if name in old else "+"
        lines += [f"{sign * 3} {name}", *(sign + line for line in as_text((old | new)[name]).split("\n"))]
    return SnapshotDiff(found.added, found.removed, found.changed, changes, "\n".join(lines))


def _by_name(snapshot: Snapshot) -> dict[str, Json]:
    return {
        name if section == "tools" else f"{SECTIONS[section]} {name}": stable(entry)
        for section, entries in snapshot.items()
        for name, entry in sorted(entries.items())
    }


def _changes(old: Json, new: Json) -> Iterator[Difference]:
    for key in (key for key in old | new if old.get(key) != new.get(key)):
        before, after = old.get(key), new.get(key)
        if key == "output_schema" and not (before and after):
            yield Difference(
                "no longer says what its result holds" if before else "now says what its result holds", not after
            )
        elif key in ("schema", "output_schema"):
            yield from schema_changes(before or {}, after or {}, is_result=key == "output_schema")
        elif key == "annotations":
            yield from _hint_changes(before or {}, after or {})
        elif key == "asks_first":
            yield Difference(
                "a model's call now asks first" if after else "a model's call no longer asks first", bool(after)
            )
        elif key == "mime":
            yield Difference(f"its MIME type was {shown(before)}, and is {shown(after)}", bool(before))
        else:
            yield Difference(f"its {key} has changed", False)


def _hint_changes(old: Json, new: Json) -> Iterator[Difference]:
    """Callers rely on a promise that a tool only reads, or that a call may be repeated."""
    for hint in (hint for hint in old | new if old.get(hint) != new.get(hint)):
        was_promise = hint in ("readOnlyHint", "idempotentHint") and old.get(hint) is True
        yield Difference(f"`{hint}` was {shown(old.get(hint))}, and is {shown(new.get(hint))}", was_promise)

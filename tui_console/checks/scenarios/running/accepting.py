"""Works out what a scenario has to expect in order to take a result that has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tui_console.base.errors import UserError
from tui_console.checks.call_faults import error_in
from tui_console.checks.scenarios.format.scenario import RESULT_KEYS, ExpectedCall, Outcome, Scenario, Step, load
from tui_console.checks.scenarios.format.writing import fits_toml, store_keys
from tui_console.checks.scenarios.recording.expectations import for_a_file, of_text
from tui_console.checks.scenarios.running.matching import data_forms, is_choice, nearest_form, pair, wrong_outcome
from tui_console.checks.scenarios.running.verdict import describe
from tui_console.config.config import Config
from tui_console.tools.call import Call
from tui_console.tools.tool import Json, Result


@dataclass(frozen=True)
class Change:
    """New expectations for one call."""

    step: int
    """The index of its step."""
    entry: int | None
    """Its index in the step's `calls`, if the step has those."""
    keys: Json
    """The new value of each key, or None for one that goes."""
    text: str
    """The step, and what was expected beside what came."""


def changes_for(index: int, step: Step, calls: list[Call], config: Config) -> list[Change]:
    """Gives the changes with which a step's calls pass, or none where more differs than results.

    A call that now fails, or no longer fails, is never accepted.
    """
    expected = step.expected or []
    pairs = pair(expected, calls, step.any_order, is_choice) if step.say else zip(expected, calls, strict=True)
    changes = []
    for one, call in pairs or ():
        if wrong := wrong_outcome(one, call):
            keys = _new_keys(one, call, config)
            if not keys or wrong_outcome(_revised(one, keys), call):
                return []
            entry = next(at for at, each in enumerate(expected) if each is one) if step.say else None
            heading = f"{step.title(index)}: {describe(call)}" if step.say else step.title(index)
            changes.append(Change(index, entry, keys, f"{heading}\n{wrong}"))
    return changes


def _new_keys(expected: ExpectedCall, call: Call, config: Config) -> Json:
    masked = for_a_file(call, config)
    result = masked.result or Result()
    if result.failure:
        return of_text(masked, config.options.folder) if expected.error and not error_in(call) else {}
    keys: Json = {}
    for key in RESULT_KEYS:
        old = getattr(expected, key)
        if key not in expected.model_fields_set or not wrong_outcome(Outcome.model_construct(**{key: old}), call):
            continue
        if key == "result_images":
            keys[key] = [image.mime for image in result.images]
        elif key == "result_json" and (forms := data_forms(result)):
            keys[key] = _as_far_as(old, nearest_form(old, forms))
        elif new := of_text(masked, config.options.folder):
            if key == "result" and key in new:  # nothing in it has to be left open
                new = {key: _in_form_of(old, result)}
            keys |= {key: None} | new
    return keys


def _in_form_of(old: Any, result: Result) -> Any:
    """Gives a result as data where the scenario expected data, and else as text."""
    forms = [] if isinstance(old, str) else data_forms(result)
    return data if forms and fits_toml(data := nearest_form(old, forms)) and not isinstance(data, str) else result.text


def _as_far_as(old: Any, new: Any) -> Any:
    """Gives the new data without the keys that the old left open, unless that would leave nothing to compare."""
    if isinstance(old, dict) and isinstance(new, dict):
        kept = {key: _as_far_as(value, new[key]) for key, value in old.items() if key in new}
        return new if old and not kept else kept
    if isinstance(old, list) and isinstance(new, list) and old:
        return [_as_far_as(old[min(at, len(old) - 1)], item) for at, item in enumerate(new)]
    return new


def _revised(expected: Outcome, keys: Json) -> Outcome:
    kept = expected.model_dump(include=expected.model_fields_set & Outcome.model_fields.keys())
    revised = {key: value for key, value in (kept | keys).items() if value is not None}
    if isinstance(parts := revised.get("result_contains"), str):
        revised["result_contains"] = [parts]
    return Outcome.model_construct(**revised)


def store_changes(scenario: Scenario, changes: Sequence[Change]) -> None:
    """Writes the changes into the scenario's file. Raises UserError."""
    if load(scenario.path) != scenario:
        raise UserError(f"{scenario.path} has changed since it ran. Run it again.")
    store_keys(scenario.path, {(change.step, change.entry): change.keys for change in changes})

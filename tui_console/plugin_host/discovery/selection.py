"""Leaves out the plugins that this run has no use for."""

from collections.abc import Callable, Collection
from dataclasses import replace

from tui_console.config.config import Config
from tui_console.plugin_host.discovery.planning import Member, Plan
from tui_console.plugin_host.discovery.targets import Target, read_source


def select(
    plans: dict[object, Plan], config: Config, wanted: str | None, loaded: Collection[Target]
) -> dict[object, Plan]:
    """Applies `--only`, and for a single call skips what cannot have the `wanted` tool."""
    names = {member.name for plan in plans.values() for member in plan.members}

    def keep(is_needed: Callable[[Member, Plan], bool]) -> dict[object, Plan]:
        return {key: replace(p, members=tuple(m for m in p.members if is_needed(m, p))) for key, p in plans.items()}

    def may_be_renamed(member: Member) -> bool:
        """Until it has been fetched or imported, its name is a guess."""
        if member.target is None:
            return member.enabled and not member.failure
        return member.target not in loaded and not member.target.classes()

    if only := set(config.options.only):
        is_open = bool(only - names - {"console", *config.servers})
        plans = keep(lambda member, _: member.name in only or (is_open and may_be_renamed(member)))
    if not wanted:
        return plans
    source, has_servers = wanted.partition(".")[0], bool(config.servers)
    if "." in wanted and source in (*config.servers, "console"):
        return {key: Plan(()) for key in plans}
    if "." in wanted and source in names:
        return keep(lambda member, _: member.name == source or (not member.target and may_be_renamed(member)))
    if has_servers:  # else the name may well be mistyped, and the bundled tools are needed to suggest the right one
        return keep(lambda member, plan: not plan.bundled or f"def {wanted}(" in _text(member))
    return plans


def _text(member: Member) -> str:
    return "".join(map(read_source, member.target.files if member.target else []))

"""Reads what a plugin says that it needs: a PEP 723 block, a requirements.txt, and the wheels that it brings."""

import hashlib
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tui_console.plugin_host.discovery.targets import Target, read_source
from tui_console.plugin_host.worker.protocol import PluginError
from tui_console.tools.tool import Failure, Location

_INCLUDED = re.compile(r"""(?m)^\s*(?:-[rc]|--requirement|--constraint)[= ]*["']?([^#"'\n\0]*[^#"'\s\0])""")


class DependencyError(PluginError):
    """A plugin's interpreter or libraries cannot be had."""

    def __init__(self, message: str, detail: str = "", location: Location | None = None) -> None:
        super().__init__(Failure(message, detail, location, "unavailable"))


@dataclass(frozen=True)
class Dependencies:
    listed: tuple[str, ...] = ()
    requirements: Path | None = None
    wheels: Path | None = None
    python: str = ""
    """Its `requires-python`, if the console's own interpreter does not meet that."""
    location: Location | None = None

    def __bool__(self) -> bool:
        return bool(self.listed or self.requirements or self.python)

    def digest(self) -> str:
        """Give a digest that two plugins share if one environment will do for both."""
        digest = hashlib.sha256(repr((sorted(self.listed), self.python)).encode())
        files = [self.requirements] if self.requirements else []
        for listing in files:
            text = read_source(listing)
            if re.search(r"(?m)^\s*(-[rcef]|--(req|con|edit|find)|\.|[\w.-]+/)", text):
                digest.update(bytes(listing))  # it refers to what lies around it
            included = ((listing.parent / name).resolve() for name in _INCLUDED.findall(text))
            files += [path for path in included if path.is_file() and path not in files]
        for path in [*files, *(sorted(self.wheels.glob("*.whl")) if self.wheels else [])]:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


def declared(targets: Sequence[Target]) -> Dependencies:
    """Read the dependencies that the targets declare. Raises DependencyError."""
    listed, python, location = list[str](), "", None
    for file in (file for target in targets for file in target.files):
        if block := _script_block(file):
            location, needs, wanted = block
            listed += [need for need in needs if not re.match(r"(?i)\s*tuiconsole(?![\w.-])", need)]
            python = _unmet(wanted, location) or python
    requirements = next(filter(None, (target.find("requirements.txt") for target in targets)), None)
    if requirements and not re.search(r"(?m)^\s*[^#\s]", read_source(requirements)):
        requirements = None
    wheels = next(filter(None, (target.find("wheels") for target in targets)), None)
    location = location or (Location(str(requirements)) if requirements else None)
    return Dependencies(tuple(listed), requirements, wheels, python, location)


def _script_block(file: Path) -> tuple[Location, list[str], str] | None:
    lines = [line.rstrip() for line in read_source(file).split("\n")]
    if "# /// script" not in lines:
        return None
    first = last = lines.index("# /// script") + 1
    location = Location(str(file), first)
    while last < len(lines) and lines[last].startswith("#") and lines[last] != "# ///":
        last += 1
    if lines[last : last + 1] != ["# ///"]:
        raise DependencyError("the `# /// script` block needs a last line `# ///`, and a # on each line", "", location)
    try:
        table = tomllib.loads("\n" * first + "\n".join(line[1:] for line in lines[first:last]))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DependencyError(f"the `# /// script` block is not TOML: {error}", "", location) from error
    needs, python = table.get("dependencies", []), table.get("requires-python", "")
    if not isinstance(needs, list) or not all(isinstance(item, str) for item in (*needs, python)):
        raise DependencyError("dependencies should be a list of strings, and requires-python a string", "", location)
    return location, needs, python


def _unmet(wanted: str, location: Location) -> str:
    if not wanted:
        return ""
    import platform

    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        return "" if SpecifierSet(wanted).contains(platform.python_version(), prereleases=True) else wanted
    except InvalidSpecifier as error:
        raise DependencyError(f'requires-python should read like ">=3.11", not {wanted!r}', "", location) from error

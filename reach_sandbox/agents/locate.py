"""Finds an agent's code without importing it: even an import runs only in the sandbox."""

import os
from importlib.util import find_spec
from typing import NamedTuple
lazy from importlib.metadata import entry_points

from reach_sandbox.agents.model import Code
from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError

GROUP = "reach_sandbox.agents"


class Plugin(NamedTuple):
    name: str
    distribution: str
    version: str
    entry: str


def find_code(module: str, name: str, directory: str | None) -> Code:
    """In `directory`, or else among what is installed."""
    parts = module.split(".")
    if not all(map(str.isidentifier, parts)) or (parts[1:] and parts[-1] == "py"):
        raise ReachError(f"{module[:80]!r} is not a module", "for agents/disk.py write agents.disk")
    if not name.isidentifier():
        raise ReachError(f"{name[:80]!r} is not the name of a class")
    if directory:
        stem = os.path.join(directory, *parts)
        files = list(filter(os.path.isfile, (f"{stem}.py", f"{stem}/__init__.py")))
        if len(files) > 1:
            raise ReachError(f"{module} is both {files[0]} and {files[1]}", "remove one")
        if files:
            top = os.path.join(directory, parts[0])
            return Code(f"{module}:{name}", files[0] if files[0] == f"{top}.py" else top)
    spec = find_spec(parts[0])
    homes = spec and [*(spec.submodule_search_locations or ()), spec.origin]
    if not homes or not os.path.exists(homes[0] or ""):
        beside = f"{'/'.join(parts)}.py is not in {directory}, and " if directory else ""
        raise ReachError(f"there is no module {module}", f"{beside}it is not installed with reach")
    return Code(f"{module}:{name}", os.path.realpath(homes[0] or ""))


def installed_plugins() -> list[Plugin]:
    return sorted(
        Plugin(point.name, point.dist.name, point.dist.version, f"{point.module}:{point.attr}")
        for point in entry_points(group=GROUP)
        if point.dist
    )


def find_plugin(name: str) -> Plugin:
    """By NAME, or by DISTRIBUTION/NAME."""
    plugins = installed_plugins()
    found = [each for each in plugins if name in (each.name, f"{each.distribution}/{each.name}")]
    if not found:
        hint = suggestion(name, [each.name for each in plugins])
        raise ReachError(f"no plug-in named {name[:80]!r} is installed", hint)
    if len(found) > 1:
        spellings = " or ".join(f"{each.distribution}/{each.name}" for each in found)
        raise ReachError(f"several plug-ins are named {name}", f"write {spellings}")
    return found[0]

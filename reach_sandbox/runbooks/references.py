"""Paths such as `steps.build.json.tags[0]`, and the values that they lead to."""

from collections.abc import Mapping

from reach_sandbox.display import shortened, suggestion, visible
from reach_sandbox.errors import ReachError

Reference = tuple[str | int, ...]
Scope = Mapping[str, object]


def spell(reference: Reference) -> str:
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in reference)
    return visible(shortened(path.removeprefix("."), 200))


def look_up(scope: Scope, reference: Reference) -> object:
    value: object = scope
    for depth, key in enumerate(reference, 1):
        value = member(value, key, spell(reference[:depth]))
    return value


def member(holder: object, key: object, name: str) -> object:
    """Only ever an entry of a mapping or a list, never an attribute of Python's."""
    if isinstance(holder, Mapping):
        if isinstance(key, str | int) and str(key) in holder:
            return holder[str(key)]
        raise ReachError(f"{name} has no value", suggestion(str(key), holder))
    if isinstance(holder, list | tuple) and type(key) is int:
        if -len(holder) <= key < len(holder):
            return holder[key]
        raise ReachError(f"{name} has no value: the list's length is {len(holder)}")
    raise ReachError(f"{name} has no value: it would be a part of {kind_of(holder)}")


def kind_of(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return "true or false"
        case int() | float():
            return "a number"
        case str():
            return "text"
        case list() | tuple():
            return "a list"
    return "a mapping"

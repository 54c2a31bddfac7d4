"""Typed parameters, and the checks on the values that are given for them."""

import math
import re
from collections.abc import Mapping
from typing import Literal

import msgspec
from msgspec import Struct

from reach_sandbox.display import shortened, suggestion
from reach_sandbox.errors import ReachError

Type = Literal["string", "int", "float", "bool", "list"]

MAX_TEXT = 64 << 10
MAX_ITEMS = 10_000

_NUMERALS = {
    "int": re.compile(r"[-+]?\d{1,30}", re.ASCII),
    "float": re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII),
}
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


class Param(Struct, frozen=True, kw_only=True):
    type: Type = "string"
    description: str = ""
    default: object = None
    """Without one, a value must be given."""
    pattern: str | None = None
    choices: tuple[object, ...] = ()
    """Like `pattern`, they hold for each item of a list."""
    min: float | None = None
    max: float | None = None
    """Of a number, its value. Of text or a list, its length."""

    def __post_init__(self) -> None:
        try:
            re.compile(self.pattern or "")
        except (re.error, OverflowError, RecursionError) as error:
            raise ReachError(f"{_shown(self.pattern)} is no regular expression: {error}") from None
        if self.pattern is not None and self.type not in ("string", "list"):
            raise ReachError(f"a pattern is for text, not for {self.type}", "use min and max")
        if self.type == "bool" and (self.min, self.max) != (None, None):
            raise ReachError("min and max do not apply to bool", "remove them")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ReachError("min is more than max", "swap them")

    def accept(self, given: object) -> object:
        """The value in its type."""
        value = convert(self.type, given)
        for each in value if isinstance(value, list) else [value]:
            if self.choices and each not in self.choices:
                hint = suggestion(str(each), map(str, self.choices))
                raise ReachError(f"{_shown(each)} is not among the choices", hint)
            # Without ASCII, \d would let the digits of every script into a version or a path.
            if self.pattern is not None and not re.fullmatch(self.pattern, str(each), re.ASCII):
                raise ReachError(f"{_shown(each)} does not match {self.pattern}")
        if isinstance(value, str | list):
            self._check_range(len(value), f"its length, {len(value)},")
        elif isinstance(value, int | float):
            self._check_range(value, str(value))
        return value

    def may_be_blank(self, value: object) -> bool:
        """Only if the runbook says so, since `dir=$UNSET` is the usual source of one."""
        return self.min == 0 or value == self.default or value in self.choices

    def _check_range(self, size: float, what: str) -> None:
        if self.min is not None and size < self.min:
            raise ReachError(f"{what} is less than the minimum of {self.min:.15g}")
        if self.max is not None and size > self.max:
            raise ReachError(f"{what} is more than the maximum of {self.max:.15g}")


def check_names(params: Mapping[str, Param], given: Mapping[str, object]) -> None:
    for name in given:
        if name not in params:
            raise ReachError(f"unknown parameter {_shown(name)}", suggestion(str(name), params))
    if missing := [n for n, param in params.items() if n not in given and param.default is None]:
        hint = "give " + " ".join(f"{name}=VALUE" for name in missing)
        raise ReachError(f"no value for the parameter {', '.join(missing)}", hint)


def bind(params: Mapping[str, Param], given: Mapping[str, object]) -> dict[str, object]:
    """A typed value for every parameter."""
    check_names(params, given)
    values = {}
    for name, param in params.items():
        try:
            values[name] = param.accept(given.get(name, param.default))
            if given.get(name) == "" and not param.may_be_blank(values[name]):
                raise ReachError("the value is empty", "if it may be, give the parameter min: 0")
        except ReachError as error:
            raise ReachError(f"parameter {name}: {error.message}", error.hint) from None
    return values


def convert(kind: Type, given: object) -> object:
    if kind == "list":
        return _list(given)
    text = _text(given) if kind != "bool" or type(given) is not bool else str(given)
    if kind == "string":
        return text
    text = text.strip()
    if kind == "bool":
        if text.lower() in _FLAGS:
            return _FLAGS[text.lower()]
        raise ReachError(f"{_shown(given)} is neither true nor false")
    if kind == "int" and isinstance(given, float) and given.is_integer():
        return int(given)
    if _NUMERALS[kind].fullmatch(text) and math.isfinite(float(text)):
        return int(text) if kind == "int" else float(text)
    raise ReachError(f"{_shown(given)} is not a {'whole ' if kind == 'int' else ''}number")


def _text(given: object) -> str:
    if isinstance(given, bool) or not isinstance(given, str | int | float):
        raise ReachError(f"{_shown(given)} is neither text nor a number")
    if not isinstance(given, str) and not abs(given) < 1e308:
        raise ReachError("the number is not finite")
    if len(text := str(given)) > MAX_TEXT:
        raise ReachError(f"the value is longer than {MAX_TEXT >> 10}K", "pass it in a file")
    if "\0" in text:
        raise ReachError("the value holds a NUL byte, which no program can receive")
    return text


def _list(given: object) -> list[str]:
    if isinstance(given, str):
        given = _split(_text(given).strip())
    if not isinstance(given, list | tuple):
        raise ReachError(f"{_shown(given)} is not a list")
    if len(given) > MAX_ITEMS:
        raise ReachError(f"the list has more than {MAX_ITEMS} items")
    return [_text(each) for each in given]


def _split(text: str) -> list[str]:
    hint = """write a,b,c; or JSON, like ["a", "b,c"]"""
    if text.startswith("["):
        try:
            return [str(each) for each in msgspec.json.decode(text, type=list[str | int])]
        except msgspec.DecodeError, UnicodeEncodeError:
            raise ReachError(f"{_shown(text)} is not a list", hint) from None
    if not all(items := [each.strip() for each in text.split(",")] if text else []):
        raise ReachError(f"{_shown(text)} has an empty item", hint)
    return items


def _shown(value: object) -> str:
    return shortened(repr(value), 80)

"""What the operators and functions of a condition do. A mismatch of types is an error."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.params import convert
from reach_sandbox.runbooks.references import kind_of
from reach_sandbox.runbooks.text_template import lines_of
from reach_sandbox.units import parse_duration, parse_size

_NOISE = 1e-12
_LARGEST = 1e300


def truth(value: object) -> bool:
    """Strict, since the text "false" or "0" would otherwise count as true."""
    if not isinstance(value, bool):
        raise ReachError(f"expected true or false, not {kind_of(value)}", "compare it with == or >")
    return value


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ReachError(f"expected a number, not {kind_of(value)}", "read text with number(...)")
    if not abs(value) < _LARGEST:
        raise ReachError("a number is too large, or is none at all")
    return value


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ReachError(f"expected text, not {kind_of(value)}")
    return value


def _same_kind(left: object, right: object) -> str:
    if (kind := kind_of(left)) != kind_of(right):
        raise ReachError(
            f"cannot compare {kind} with {kind_of(right)}",
            "put quotes around text, and read a number in text with number(...)",
        )
    return kind


def _equal(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return left is right
    kind = _same_kind(left, right)
    if kind == "a list":
        return len(left) == len(right) and all(map(_equal, left, right, strict=True))
    if kind == "a mapping":
        return left.keys() == right.keys() and all(_equal(left[key], right[key]) for key in left)
    if isinstance(left, float) or isinstance(right, float):
        return math.isclose(_number(left), _number(right), rel_tol=_NOISE, abs_tol=_NOISE)
    return bool(left == right)


def _less(left: object, right: object) -> bool:
    """Of numbers alone: as text, "9" would come after "10"."""
    _same_kind(left, right)
    return _number(left) < _number(right) and not _equal(left, right)


def _within(part: object, whole: object) -> bool:
    if isinstance(whole, list | tuple):
        return any(_equal(part, each) for each in whole)
    if isinstance(whole, str | Mapping):
        return _text(part) in whole
    raise ReachError(f"nothing can be in {kind_of(whole)}")


def arithmetic(sign: type[ast.operator]) -> Callable[[object, object], float]:
    def apply(left: object, right: object) -> float:
        try:
            return _number(ARITHMETIC[sign](_number(left), _number(right)))
        except ZeroDivisionError:
            raise ReachError("division by zero") from None

    return apply


def _length(value: object) -> int:
    if not isinstance(value, str | list | tuple | Mapping):
        raise ReachError(f"{kind_of(value)} has no length")
    return len(value)


def _numbers(values: tuple[object, ...]) -> list[float]:
    several = values[0] if len(values) == 1 and isinstance(values[0], list | tuple) else values
    if not several:
        raise ReachError("an empty list has no minimum or maximum")
    return [_number(each) for each in several]


def _read_number(value: object) -> object:
    try:
        return convert("int", value)
    except ReachError:
        return convert("float", value)


ARITHMETIC: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}

COMPARISONS: dict[type[ast.cmpop], Callable[[object, object], bool]] = {
    ast.Eq: _equal,
    ast.NotEq: lambda left, right: not _equal(left, right),
    ast.Lt: _less,
    ast.LtE: lambda left, right: not _less(right, left),
    ast.Gt: lambda left, right: _less(right, left),
    ast.GtE: lambda left, right: not _less(left, right),
    ast.In: _within,
    ast.NotIn: lambda part, whole: not _within(part, whole),
}

_ONE, _TWO, _SEVERAL = range(1, 2), range(2, 3), range(1, 1000)

FUNCTIONS: dict[str, tuple[Callable[..., object], range]] = {
    "len": (_length, _ONE),
    "number": (_read_number, _ONE),
    "abs": (lambda value: abs(_number(value)), _ONE),
    "min": (lambda *values: min(_numbers(values)), _SEVERAL),
    "max": (lambda *values: max(_numbers(values)), _SEVERAL),
    "lower": (lambda text: _text(text).lower(), _ONE),
    "trim": (lambda text: _text(text).strip(), _ONE),
    "lines": (lambda text: lines_of(_text(text)), _ONE),
    "startswith": (lambda text, start: _text(text).startswith(_text(start)), _TWO),
    "endswith": (lambda text, end: _text(text).endswith(_text(end)), _TWO),
    "size": (lambda text: parse_size(_text(text)), _ONE),
    "duration": (lambda text: parse_duration(_text(text)), _ONE),
}
"""Each with the numbers of arguments that it takes."""

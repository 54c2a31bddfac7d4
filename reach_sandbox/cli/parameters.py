"""What a command's signature says of its parameters, and the reading of a plain command line.

Typer has the last word, but takes longer to load than a job takes to run. So it is called only for
help, for completion, and for a line that is wrong or unusual.
"""

import inspect
from collections.abc import Callable, Iterator
from enum import EnumType
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, get_args, get_origin


class Argument:
    """Takes what typer's class of this name does, as `Option` does."""

    def __init__(self, *names: str, **settings: Any) -> None:
        self.names, self.settings = names, settings


class Option(Argument):
    pass


class NotPlainError(Exception):
    pass


class _Slot(NamedTuple):
    name: str
    kind: Any
    is_list: bool
    settings: dict[str, Any]

    def fill(self, values: dict[str, Any], word: str) -> None:
        value: str | int = word
        if self.kind is int and word.isascii() and word.isdecimal() and len(word) < 10:
            value = int(word)
            if not self.settings.get("min", value) <= value <= self.settings.get("max", value):
                raise NotPlainError
        elif isinstance(self.kind, EnumType) and word in self.kind:
            value = self.kind(word)
        elif self.kind is not str and not (
            get_origin(self.kind) is Literal and word in get_args(self.kind)
        ):
            raise NotPlainError
        values[self.name] = [*(values.get(self.name) or ()), value] if self.is_list else value


class _Form(NamedTuple):
    options: dict[str, _Slot]
    arguments: list[_Slot]
    defaults: dict[str, Any]


def read_plainly(command: Callable[..., int], words: list[str], mixed: bool) -> dict[str, Any]:
    """The values that typer would give. With `mixed`, options may follow an operand."""
    form, values, operands = form_of(command), dict[str, Any](), list[str]()
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            operands += remaining
        elif word.startswith("-") and word != "-":
            _take_option(form, word, remaining, values)
        else:
            operands += [word] if mixed else [word, *remaining]
    for slot in form.arguments:
        if slot.is_list and operands and slot.kind is str and slot is form.arguments[-1]:
            values[slot.name], operands = operands, []
        elif operands and not slot.is_list:
            slot.fill(values, operands.pop(0))
    values = form.defaults | values
    if operands or any(value is inspect.Parameter.empty for value in values.values()):
        raise NotPlainError
    return values


def _take_option(form: _Form, word: str, remaining: Iterator[str], values: dict[str, Any]) -> None:
    name, _, attached = word.partition("=") if word[1] == "-" else (word[:2], "", word[2:])
    if (slot := form.options.get(name)) is None:
        raise NotPlainError
    if slot.kind is bool and word == name:
        values[slot.name] = True
    elif (value := next(remaining, None) if word == name else attached) is not None:
        slot.fill(values, value)
    else:
        raise NotPlainError


@cache
def form_of(command: Callable[..., int]) -> _Form:
    form = _Form({}, [], {})
    for name, parameter in inspect.signature(command).parameters.items():
        kind, marker = get_args(parameter.annotation)
        if isinstance(kind, UnionType):
            (kind,) = set(get_args(kind)) - {NoneType}
        is_list = get_origin(kind) is list
        slot = _Slot(name, get_args(kind)[0] if is_list else kind, is_list, marker.settings)
        form.defaults[name] = parameter.default
        if isinstance(marker, Option):
            form.options.update(
                dict.fromkeys(marker.names or [f"--{name.replace('_', '-')}"], slot)
            )
        else:
            form.arguments.append(slot)
    return form

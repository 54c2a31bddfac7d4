"""Text with `${references}` in it. What is filled in is never looked at again."""

import json
import re
from collections.abc import Iterable

from msgspec import Struct

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.references import Reference, Scope, look_up, spell

Part = str | Reference

_KEY = re.compile(r"([\w-]+)|\[(-?\d{1,9})\]")
_PATH = re.compile(r"[A-Za-z_]\w*(?:\.[\w-]+|\[-?\d{1,9}\]){0,32}")
_OPENING = re.compile(r"\$\$\{|\$\{([^{}]*)(\}?)")


class Template(Struct, frozen=True):
    text: str
    """As written."""
    parts: tuple[Part, ...]

    @classmethod
    def parse(cls, text: str) -> Template:
        return cls.of(text, split_parts(text))

    @classmethod
    def of(cls, text: str, parts: Iterable[Part]) -> Template:
        joined: list[Part] = []
        for part in filter(None, parts):
            if isinstance(part, str) and joined and isinstance(last := joined[-1], str):
                joined[-1] = last + part
            else:
                joined.append(part)
        return cls(text, tuple(joined))

    @property
    def references(self) -> tuple[Reference, ...]:
        return tuple(part for part in self.parts if isinstance(part, tuple))

    @property
    def is_reference(self) -> bool:
        return len(self.parts) == 1 and isinstance(self.parts[0], tuple)

    def fill(self, scope: Scope) -> str:
        return "".join(
            part if isinstance(part, str) else as_text(look_up(scope, part), part)
            for part in self.parts
        )

    def value(self, scope: Scope) -> object:
        """In its own type, if this is one whole reference."""
        return look_up(scope, self.references[0]) if self.is_reference else self.fill(scope)


class Lines(Template, frozen=True):
    """One reference to output, as a list."""

    def value(self, scope: Scope) -> object:
        return lines_of(self.fill(scope))


def lines_of(text: str) -> list[str]:
    return [line for line in re.split(r"\r?\n", text) if line]


def split_parts(text: str) -> list[Part]:
    parts: list[Part] = []
    position = 0
    for match in _OPENING.finditer(text):
        parts += text[position : match.start()], "${" if match[1] is None else _reference(match)
        position = match.end()
    return [*parts, text[position:]]


def _reference(match: re.Match[str]) -> Reference:
    if not match[2] or not _PATH.fullmatch(path := match[1].strip()):
        raise ReachError(
            f"{match[0][:80]!r} is not a reference",
            "write one like ${params.name}; for a literal ${ write $${; for a shell use sh:",
        )
    return tuple(name or int(index) for name, index in _KEY.findall(path))


def as_text(value: object, reference: Reference) -> str:
    """Text as it is, and anything else as JSON."""
    if value is None:
        raise ReachError(f"{spell(reference)} has no value: it is null")
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=dict)
    if "\0" in text:
        raise ReachError(f"{spell(reference)} holds a NUL byte, which no program can receive")
    return text

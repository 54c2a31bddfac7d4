"""Text from outside, made safe to show in a terminal or on a page."""

import shlex
from collections.abc import Iterable
lazy import difflib

from reach_sandbox.effects.model import Command

_LONGEST_COMMAND = 2000


def visible(text: str, keep: str = "") -> str:
    """Control characters, invisible ones and stray bytes, as escapes."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in keep else _escape(each) for each in text)


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character.encode("unicode_escape").decode()


def spelled(command: Command) -> str:
    return visible(command if isinstance(command, str) else shlex.join(command))


def shortened(text: str, width: int = _LONGEST_COMMAND) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def suggestion(name: str, known: Iterable[str]) -> str:
    names = list(known)
    if close := difflib.get_close_matches(name[:80], names, n=1):
        return visible(f"did you mean {close[0]}?")
    listed = visible(shortened(", ".join(names), 200))
    return f"use one of: {listed}" if names else "there are none"

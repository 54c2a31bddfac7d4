"""What a command inherits from the line and the wrappers around it."""

import re
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from reach_sandbox.effects.words import ONE_WORD, Arg
from reach_sandbox.errors import ReachError

MAX_WRAPPERS = 16

_ASSIGNMENT = re.compile(r"([^=]+)=")


class Setting(Struct, frozen=True):
    cwd: str | None
    exported: Mapping[str, Arg]
    """Variables that the line or the request sets."""
    stdin: Arg | None = None
    """Its exact text, or what is known of each line. None if nothing is known."""
    elevated: bool = False
    inherits: bool = True
    """False once `sudo` or `env -i` has dropped the caller's variables."""
    depth: int = 0


def deeper(setting: Setting) -> Setting:
    if setting.depth >= MAX_WRAPPERS:
        raise ReachError(f"wrappers nest more than {MAX_WRAPPERS} deep", "put them in a script")
    return replace(setting, depth=setting.depth + 1)


def take_assignments(words: list[Arg], setting: Setting) -> tuple[list[Arg], Setting]:
    exported = dict(setting.exported)
    count = 0
    for word in words:
        text = word if isinstance(word, str) else "" if word.many else word.prefix
        if not (match := _ASSIGNMENT.match(text)):
            break
        exported[match[1]] = word[match.end() :] if isinstance(word, str) else ONE_WORD
        count += 1
    return words[count:], replace(setting, exported=exported)

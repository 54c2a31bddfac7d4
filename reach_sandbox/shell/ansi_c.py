"""The escapes of `$'...'`."""

import os
import re

_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|(.))",
    re.DOTALL,
)
_NAMED = dict(zip(b"abeEfnrtv\\'\"?", b"\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def decode(body: str) -> str | None:
    """The text, or None where it depends on the locale or on the version of bash."""
    try:
        return os.fsdecode(_ESCAPE.sub(_unescape, os.fsencode(body)).partition(b"\0")[0])
    except ValueError:
        return None


def _unescape(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, short, long, other = match.groups()
    if octal or hexadecimal:
        return bytes([int(octal, 8) & 0xFF if octal else int(hexadecimal, 16)])
    if short or long:
        return chr(int(short or long, 16)).encode("ascii")
    if other in b"cx":
        raise ValueError(other)
    return bytes([_NAMED[other[0]]]) if other[0] in _NAMED else match[0]

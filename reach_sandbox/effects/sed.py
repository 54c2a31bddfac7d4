"""Reading a GNU sed script for the commands that reach beyond its input and output."""

import re
from functools import cache

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind

_GAP = re.compile(r"[\s;]*+")
_NUMERIC_ADDRESS = re.compile(r"\d++(?:~\d++)?|\$|[+~]\d++")
_ADDRESS_FLAGS = re.compile(r"[IM]*+")
_COMMA = re.compile(r"[ \t]*+,[ \t]*+")
_COMMAND = re.compile(r"[ \t!]*+(.)", re.DOTALL)
_END = re.compile(r"[ \t]*+\d*+[ \t]*+(?=[;\n}#]|\Z)")
_LINE = re.compile(r"[ \t]*+(.*)")
_LABEL = re.compile(r"[ \t]*+[^\s;}]*+")
_TEXT = re.compile(r"(?:[^\\\n]++|\\.?)*+", re.DOTALL)
_SUBSTITUTE_FLAGS = re.compile(r"[gpiImMe\d \t]*+")
_EVERYDAY = re.compile(r"(?:\d++|\$)(?:,(?:\d++|\$))?[pdq]")
_BRACKETS = r"\[\^?+\]?+(?:\[:\w++:\]|\[\.[^.\n]++\.\]|\[=[^=\n]++=\]|[^\]\n])*+\]"


class _Unreadable(Exception):
    pass


def read_sed(script: str, footprint: Footprint) -> None:
    if _EVERYDAY.fullmatch(script):
        return
    try:
        _Script(script, footprint).read()
    except _Unreadable:
        footprint.code("a sed script that is not understood")


@cache
def _delimited(delimiter: str, is_pattern: bool) -> re.Pattern[str]:
    """Inside a pattern's brackets, the delimiter is an ordinary character."""
    end = re.escape(delimiter)
    body = rf"[^\\\n\[{end}]++|{_BRACKETS}" if is_pattern else rf"[^\\\n{end}]++"
    return re.compile(rf"(?:{body}|\\.)*+{end}", re.DOTALL)


class _Script:
    def __init__(self, text: str, footprint: Footprint) -> None:
        self.text = text
        self.footprint = footprint
        self.position = 0

    def read(self) -> None:
        while self._take(_GAP).end() < len(self.text):
            self._address()
            if self._skip(_COMMA):
                self._address()
            self._command(self._take(_COMMAND)[1])

    def _address(self) -> None:
        if self.text.startswith(("/", "\\"), self.position):
            self.position += self.text[self.position] == "\\"
            self._take(_delimited(self._delimiter(), True))
            self._skip(_ADDRESS_FLAGS)
        else:
            self._skip(_NUMERIC_ADDRESS)

    def _command(self, letter: str) -> None:
        if letter in "sy":
            self._substitute(letter)
        elif letter in "aic":
            self._take(_TEXT)
        elif letter in "pPdDnNgGhHxz=FlqQ}":
            self._take(_END)
        elif letter in ":btTv":
            self._take(_LABEL)
        elif letter in "rRwW":
            self.footprint.touch(Kind.READ if letter in "rR" else Kind.WRITE, self._take(_LINE)[1])
        elif letter == "#":
            self._take(_LINE)
        elif letter == "e":
            self._take(_TEXT)
            self.footprint.code("sed runs a command")
        elif letter != "{":
            raise _Unreadable

    def _substitute(self, letter: str) -> None:
        delimiter = self._delimiter()
        self._take(_delimited(delimiter, letter == "s"))
        self._take(_delimited(delimiter, False))
        if "e" in self._take(_SUBSTITUTE_FLAGS)[0]:
            self.footprint.code("sed runs a command")
        if not self.text.startswith("w", self.position):
            self._take(_END)

    def _delimiter(self) -> str:
        delimiter = self.text[self.position : self.position + 1]
        if delimiter in ("", "\n", "\\", "[", "]") or not delimiter.isascii():
            raise _Unreadable
        self.position += 1
        return delimiter

    def _skip(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if match := self._skip(pattern):
            return match
        raise _Unreadable

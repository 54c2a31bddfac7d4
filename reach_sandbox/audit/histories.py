"""Reads the history of bash, zsh or fish, or what `history` prints."""

import os
import re
from collections.abc import Callable, Iterator

from reach_sandbox.audit.bench import Place, Sample, read_text, refuse_binary
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.rules import Origin
from reach_sandbox.shell.statements import statements

Entries = Iterator[tuple[int, str]]
"""Commands, each with the number of its first line."""

_BASH_STAMP = re.compile(r"\s*#\d{9,}\s*")
_ZSH_STAMP = re.compile(r"^[ \t]*: *\d{9,}:\d+;", re.MULTILINE)
_ZSH_NAME = re.compile(r"zsh|zhist|^\.histfile$")
_ZSH_META = re.compile(rb"\x83(.)", re.DOTALL)
_FISH_ENTRY = re.compile(r"[ \t]*- cmd: ?(.*)")
_FISH_ESCAPE = re.compile(r"\\([\\n])")
_NUMBERED = re.compile(r"\s*\d+\*?\s+(?:\[?\d[\d/.-]{7,9}[ T]\d\d?:\d\d(?::\d\d)?\]?\s+)?(.*)")


def read_history(path: str) -> Iterator[tuple[Place, Sample]]:
    name, text = read_text(path)
    # A crash leaves a run of NULs. Single ones all over mean that this is no history.
    text = re.sub("\0{4,}", "", text)
    if text.count("\0") > text.count("\n"):
        refuse_binary(name, text)
    lines = text.replace("\0", "").split("\n")
    for number, entry in _reader(name, text, lines)(lines):
        if (command := entry.strip()) and not (command.startswith("#") and "\n" not in command):
            yield Origin(name, number), Sample(command)


def _reader(name: str, text: str, lines: list[str]) -> Callable[[list[str]], Entries]:
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    if _FISH_ENTRY.match(first):
        return _fish
    if _NUMBERED.match(first) and 2 * sum(map(bool, map(_NUMBERED.match, lines))) >= len(lines):
        return _numbered
    return _zsh if _ZSH_STAMP.search(text) or _ZSH_NAME.search(os.path.basename(name)) else _bash


def _bash(lines: list[str]) -> Entries:
    """Only time stamps show where a command of several lines ends."""
    stamps = [at for at, line in enumerate(lines) if _BASH_STAMP.fullmatch(line)]
    bounds = [*stamps, len(lines)]
    yield from enumerate(lines[: bounds[0]], 1)
    for stamp, end in zip(stamps, bounds[1:], strict=True):
        entry = lines[stamp + 1 : end]
        for offset, command in _apart(entry) if len(entry) > 1 else enumerate(entry, 1):
            yield stamp + 1 + offset, command


def _apart(lines: list[str]) -> Entries:
    """A session without time stamps adds its lines to the last entry that had one."""
    try:
        found = list(statements("\n".join(lines)))
    except ReachError:
        return enumerate(lines, 1)
    if any(one.problem for one in found):  # a mistyped quote must not swallow what follows
        return enumerate(lines, 1)
    return ((one.line, one.text) for one in found)


def _zsh(lines: list[str]) -> Entries:
    entry: list[str] = []
    for number, line in enumerate([*lines, ""], 1):
        entry.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            command = _ZSH_STAMP.sub("", "\n".join(entry), count=1)
            yield number + 1 - len(entry), _without_meta(command)
            entry.clear()


def _without_meta(command: str) -> str:
    """Zsh stores some bytes as 0x83, and then the byte with one bit flipped."""
    stored = os.fsencode(command)
    return os.fsdecode(_ZSH_META.sub(lambda match: bytes([match[1][0] ^ 32]), stored))


def _fish(lines: list[str]) -> Entries:
    """It looks like YAML, but is not: a command may hold anything."""
    for number, line in enumerate(lines, 1):
        if entry := _FISH_ENTRY.match(line):
            yield number, _FISH_ESCAPE.sub(lambda match: match[1].replace("n", "\n"), entry[1])


def _numbered(lines: list[str]) -> Entries:
    starts = [(at, match[1]) for at, line in enumerate(lines) if (match := _NUMBERED.match(line))]
    ends = [*(at for at, _ in starts[1:]), len(lines)]
    for (at, command), end in zip(starts, ends, strict=True):
        yield at + 1, "\n".join([command, *lines[at + 1 : end]])

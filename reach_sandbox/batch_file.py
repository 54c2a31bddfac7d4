"""Reads a batch file: a shell line on each line, or a JSON request."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

from msgspec import Struct, structs

from reach_sandbox.errors import ReachError
from reach_sandbox.json_lines import read_object
from reach_sandbox.options import make_limits
from reach_sandbox.request import Request
from reach_sandbox.shell import parse

MAX_LINE = 1 << 20
MAX_JOBS = 2_000_000
STANDARD_INPUT = "-"
_JSON_OBJECT = re.compile(r'\{\s*"\w+"\s*:')


class _Entry(Struct, forbid_unknown_fields=True):
    argv: tuple[str, ...] | None = None
    command: str | None = None
    key: str | None = None
    repeatable: bool | None = None
    locks: tuple[str, ...] | None = None
    timeout: float | str | None = None
    cwd: str | None = None
    env: dict[str, str] | None = None
    priority: int | None = None


def read_requests(path: str, template: Request) -> Iterator[tuple[int, Request]]:
    """Each with its line's number. What a line leaves unsaid is as in `template`."""
    lines = list(islice(_lines(path), MAX_JOBS + 1))
    if len(lines) > MAX_JOBS:
        raise ReachError(f"{_label(path)}: a batch has at most {MAX_JOBS:,} jobs", "split the file")
    is_json = path.lower().endswith((".jsonl", ".ndjson", ".json"))
    is_json |= bool(lines and _JSON_OBJECT.match(lines[0][1]))
    keys: dict[str, tuple[int, Request]] = {}
    for number, line in lines:
        try:
            request = _from_json(line, template) if is_json else _from_shell(line, template)
            if request.key is not None:
                first, other = keys.setdefault(request.key, (number, request))
                if other.identity(other.cwd or "") != request.identity(request.cwd or ""):
                    raise ReachError(f"line {first} has the same key for a different request")
        except ReachError as error:
            raise ReachError(f"{_label(path)}:{number}: {error.message}", error.hint) from None
        yield number, request


def _label(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else path


def _open(path: str) -> IO[str]:
    source = os.dup(0) if path == STANDARD_INPUT else path
    return open(source, encoding="utf-8-sig", errors="surrogateescape")


def _lines(path: str) -> Iterator[tuple[int, str]]:
    try:
        with _open(path) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                if len(line) >= MAX_LINE:
                    raise ReachError(f"{_label(path)}:{number}: the line is longer than 1M")
                if "\0" in line:
                    problem = f"{_label(path)}:{number}: this is not UTF-8 text"
                    raise ReachError(problem, "save the file as UTF-8")
                text = line.removesuffix("\n").lstrip(" \t\ufeff")
                if text.strip() and not text.startswith("#"):
                    # The file's bytes reach the program as they are, whatever the locale.
                    yield number, os.fsdecode(text.encode(errors="surrogateescape"))
    except OSError as error:
        raise ReachError(f"cannot read {_label(path)}: {error.strerror}") from None


def _from_shell(line: str, template: Request) -> Request:
    one_line = "each line is a job of its own; for a longer one, use a script or a .jsonl file"
    if (len(line) - len(line.rstrip("\\"))) % 2:
        raise ReachError("the line ends in a backslash", one_line)
    _check_syntax(line, one_line)
    # Only an open here-document swallows a stray parenthesis. Its body would run as commands.
    if "<<" in line and not parse(f"{line}\n)").problem:
        raise ReachError("the shell would read a here-document from the next lines", one_line)
    return structs.replace(template, command=line)


def _check_syntax(line: str, hint: str = "") -> None:
    if problem := parse(line).problem:
        raise ReachError(f"cannot read this as shell: {problem}", hint)


def _from_json(line: str, template: Request) -> Request:
    entry = read_object(line, _Entry)
    command = entry.command if entry.argv is None else entry.argv
    if command is None or (entry.argv is not None and entry.command is not None):
        raise ReachError("a request needs either `argv` or `command`")
    if isinstance(command, str):
        _check_syntax(command)
    limits = template.limits
    if entry.timeout is not None:
        limits = structs.replace(limits, timeout=make_limits(entry.timeout).timeout)
    return structs.replace(
        template,
        command=command,
        key=entry.key,
        cwd=entry.cwd,
        limits=limits,
        env={**template.env, **entry.env} if entry.env else template.env,
        locks=template.locks + (entry.locks or ()),
        priority=entry.priority or 0,
        repeatable=template.repeatable if entry.repeatable is None else entry.repeatable,
    )

"""From a command's output to data. Where that would take a guess, it is an error."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from reach_sandbox.adapters.tables import parse_table
from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.text_template import lines_of

_MOST_FALSE_STARTS = 1000
_OPENING = re.compile(r"""^(?:\{|\[(?![A-Za-z]\w*\]|\d+[-:/ ]))""", re.MULTILINE)
"""In the first column, and not a log's [INFO] or [12:30:01]."""
_SURE_OPENING = re.compile(r'[\[{][\[{ ]*"')
_RUNS_ON = re.compile(r"[ \t]*[,{\[]")
_REST_OF_LINE = re.compile(r"[ \t\r]*(?:\n|\Z)")


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        found = _amid_logs(text)
        if len(found) > 1:
            raise ReachError(f"it holds {len(found)} JSON values", "use jsonl") from None
        if not found:
            raise ReachError(f"it is not JSON: {error}") from None
    return found[0]


def parse_json_lines(text: str) -> list[Any]:
    with suppress(ValueError):
        return [json.loads(line) for line in lines_of(text) if line.strip()]
    if not (found := _amid_logs(text)):
        raise ReachError("none of its lines is a JSON object or list")
    return found


def _amid_logs(text: str) -> list[Any]:
    """The objects and lists that have whole lines to themselves."""
    decoder, found, position, false_starts = json.JSONDecoder(), [], 0, 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            false_starts, position = false_starts + 1, opening.end()
            # What begins like JSON is no log line, and a part of it must not pass for the whole.
            if _SURE_OPENING.match(text, opening.start()) or "\n" in text[position : error.pos]:
                raise ReachError(f"its JSON is broken: {error}") from None
            if false_starts > _MOST_FALSE_STARTS:
                raise ReachError("too many of its lines begin like JSON and are not") from None
        else:
            if isinstance(value, dict) and _RUNS_ON.match(text, position):
                raise ReachError("several JSON values share a line")
            found += [value] if _REST_OF_LINE.match(text, position) else []
    return found


PARSERS: dict[str, Callable[[str], Any]] = {
    "text": lambda text: None,
    "lines": lines_of,
    "json": parse_json,
    "jsonl": parse_json_lines,
    "table": parse_table,
}

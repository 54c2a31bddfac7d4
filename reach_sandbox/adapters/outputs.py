"""From a command's output to data. Where that would take a guess, it is an error."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.text_template import lines_of

_MOST_FALSE_STARTS = 1000
_OPENING = re.compile(r"""^(?:\{|\[(?![A-Za-z]\w*\]|\d+[-:/ ]))""", re.MULTILINE)
"""In the first column, and not a log's [INFO] or [12:30:01]."""
_REST_OF_LINE = re.compile(r"[ \t\r]*(?:\n|\Z)")


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        found = parse_json_lines(text)
        if len(found) > 1:
            raise ReachError(f"it holds {len(found)} JSON values", "use jsonl") from None
        if not found:
            raise ReachError(f"it is not JSON: {error}") from None
    return found[0]


def parse_json_lines(text: str) -> list[Any]:
    """The objects and lists that have whole lines to themselves."""
    decoder, found, position, false_starts = json.JSONDecoder(), [], 0, 0
    while opening := _OPENING.search(text, position):
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            false_starts, position = false_starts + 1, opening.end()
            # What begins like JSON is no log line, and a part of it must not pass for the whole.
            if '"' in text[position : position + 1] or "\n" in text[position : error.pos]:
                raise ReachError(f"its JSON is broken: {error}") from None
            if false_starts > _MOST_FALSE_STARTS:
                raise ReachError("too many of its lines begin like JSON and are not") from None
        else:
            found += [value] if _REST_OF_LINE.match(text, position) else []
    return found


def parse_table(text: str) -> list[dict[str, str]]:
    """Under a heading line, in columns that tabs or spaces keep apart."""
    lines = [line for line in lines_of(text) if line.strip(" -=")]
    if lines and "\t" in lines[0]:
        rows = list(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    elif len({len(line.split()) for line in lines}) <= 1 and "  " not in text:
        rows = [line.split() for line in lines]
    else:
        columns = [part for cells in _aligned(lines) for part in _taken_apart(cells)]
        rows = [list(row) for row in zip(*columns, strict=True)]
    if len(set(map(len, rows))) > 1 or (rows and len(set(rows[0])) < len(rows[0])):
        raise ReachError("its rows do not fit its headings")
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def _aligned(lines: list[str]) -> Iterator[list[str]]:
    """A column begins after a gap in every line, unless no heading or no value stands there."""
    used = bytearray(b" " * max(map(len, lines)))
    for word in (word for line in lines for word in re.finditer(r"\S+", line)):
        used[word.start() : word.end()] = b"x" * len(word[0])
    starts = [0]
    for block in list(re.finditer(b"x+", used))[1:]:
        heading, *cells = (line[block.start() : block.end()].strip() for line in lines)
        stands_apart = lines[0][: block.start()].endswith("  ")
        if heading and (any(cells) or stands_apart):
            starts.append(block.start())
    for start, end in pairwise([*starts, len(used)]):
        yield [line[start:end].strip() for line in lines]


def _taken_apart(cells: list[str]) -> list[list[str]]:
    """A value that overflows, as in ps, closes the gap between two columns."""
    count = len(cells[0].split())
    rows = [cell.split(maxsplit=count - 1) for cell in cells]
    if count > 1 and len(rows) > 1 and all(len(row) == count for row in rows):
        return [list(column) for column in zip(*rows, strict=True)]
    if "  " in cells[0]:
        raise ReachError(f"the columns {cells[0][:80]!r} run into each other")
    return [cells]


PARSERS: dict[str, Callable[[str], Any]] = {
    "text": lambda text: None,
    "lines": lines_of,
    "json": parse_json,
    "jsonl": parse_json_lines,
    "table": parse_table,
}

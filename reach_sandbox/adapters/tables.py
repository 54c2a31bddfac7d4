"""From a table made for the eye to rows. Where that would take a guess, it is an error."""

import re
from itertools import pairwise

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.text_template import lines_of

type _Span = tuple[int, int]
type _Rows = list[list[str]]

_PHRASE = re.compile(r"\S+(?: \S+)*")
_HEADING = re.compile(r"(?:Local|Peer|Foreign) Address\S*|[A-Z][a-z]+(?: [a-z]+(?!\S))+|\S+")
"""Where one space may part two columns: a word, but for the likes of `Mounted on`."""


def parse_table(text: str) -> list[dict[str, str]]:
    """Under a heading line, in columns that tabs or spaces keep apart."""
    if len(lines := [line for line in lines_of(text) if re.search(r"[^\s=-]", line)]) < 2:
        return []
    if "\t" in lines[0]:
        rows = [line.split("\t") for line in lines]
    elif not (rows := _wide_apart(lines)):
        by_words = _by_words(lines)
        rows = by_words if by_words and "  " not in text else _aligned(lines) or by_words
        if by_words and by_words != rows:
            raise ReachError("its words and its alignment give different columns")
    if len(set(map(len, rows))) != 1:
        raise ReachError("its rows do not fit its headings")
    if len(set(rows[0])) < len(rows[0]):
        raise ReachError("two of its headings are the same")
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def _by_words(lines: list[str]) -> _Rows:
    rows = [_HEADING.findall(lines[0]), *(line.split() for line in lines[1:])]
    return rows if len(set(map(len, rows))) == 1 else []


def _wide_apart(lines: list[str]) -> _Rows:
    """As docker and kubectl print: flush left, and two spaces or more between columns."""
    heading, *rows = ({cell.start(): cell[0] for cell in _PHRASE.finditer(line)} for line in lines)
    if len(heading) < 2 or any(row.keys() - heading.keys() for row in rows):
        return []
    for word in _HEADING.finditer(lines[0]):
        below = [line[word.start() - 1 : word.end()] for line in lines[1:]]
        if word.start() not in heading and all(re.match(r" +\S", cell) for cell in below):
            return []  # a column of its own, one space from the last
    return [[row.get(start, "") for start in heading] for row in (heading, *rows)]


def _aligned(lines: list[str]) -> _Rows:
    if not (starts := _column_starts(lines)):
        return []
    rows: _Rows = [[] for _ in lines]
    for start, end in pairwise([*starts, None]):
        heading, *cells = (line[start:end].strip() for line in lines)
        names = _HEADING.findall(heading) or [""]
        rows[0] += names
        for row, cell, line in zip(rows[1:], cells, lines[1:], strict=True):
            # A value that overflows, as in ps, closes the gap between two columns.
            most = len(names) - 1 if end is None else -1
            values = cell.split(maxsplit=most) if len(names) > 1 else [cell]
            if len(values) == most and _ends_early(line, lines[0]):
                values.append("")
            if len(values) != len(names):
                return []
            row += values
    return rows


def _ends_early(line: str, heading: str) -> bool:
    """Whether its last word begins before the last heading but one ends."""
    return line.rstrip().rfind(" ") + 1 < list(_HEADING.finditer(heading))[-2].end()


def _column_starts(lines: list[str]) -> list[int]:
    """Text under no heading belongs to a neighbour. Empty if it could be either."""
    blocks = _blocks(lines)
    headed = [n for n, (start, end) in enumerate(blocks) if lines[0][start:end].strip()]
    # Labels under no heading, as in free, are a column.
    starts = [0, blocks[headed[0]][0]] if headed[0] else [0]
    for left, right in pairwise(headed):
        start, end = blocks[right]
        if right > left + 1 and any(re.match(r" +\S", line[start:end]) for line in lines):
            gap_before, gap_after = (blocks[n + 1][0] - blocks[n][1] for n in (left, right - 1))
            if gap_before == gap_after:
                return []
            start = blocks[left + 1][0] if gap_after < gap_before else start
        starts.append(start)
    return starts


def _blocks(lines: list[str]) -> list[_Span]:
    """The stretches between the gaps that every line has."""
    used = bytearray(b" " * max(map(len, lines)))
    values = (word for line in lines[1:] for word in re.finditer(r"\S+", line))
    for word in (*_HEADING.finditer(lines[0]), *values):
        used[word.start() : word.end()] = b"x" * len(word[0])
    return [block.span() for block in re.finditer(b"x+", used)]

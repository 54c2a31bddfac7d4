"""Brace expansion: `{a,b}` and `{1..9}`."""

import re
from itertools import pairwise

from reach_sandbox.shell.tree import Literal, Parameter, Piece, Pieces, is_bare

MAX_WORDS = 1024
MAX_BRACES = 16

_OPEN, _COMMA, _CLOSE = (Literal(mark, False) for mark in "{,}")
_MARKS = re.compile(r"([{,}])")
_NUMBERS = re.compile(r"(-?[0-9]{1,9})\.\.(-?[0-9]{1,9})(?:\.\.-?([0-9]{1,9}))?")
_LETTERS = re.compile(r"[a-z]\.\.[a-z]|[A-Z]\.\.[A-Z]")
_PADDED = re.compile(r"-?0[0-9]")


class Unexpandable(Exception):
    """The result is too large, or rests on a corner of bash that we do not copy."""


def expand_braces(pieces: Pieces) -> list[Pieces]:
    if not any(_holds(piece, "{") for piece in pieces):
        return [pieces]
    tokens: list[Piece] = []
    for piece in pieces:
        if is_bare(piece):
            tokens += [Literal(text, False) for text in _MARKS.split(piece.text) if text]
        else:
            tokens.append(piece)
    if tokens.count(_OPEN) > MAX_BRACES or len(tokens) > MAX_WORDS:
        raise Unexpandable
    words = _expand(tuple(tokens))
    if any(_forms_a_name(*pair) for word in words for pair in pairwise(word)):
        raise Unexpandable
    return words


def _holds(piece: Piece, text: str) -> bool:
    return is_bare(piece) and text in piece.text


def _forms_a_name(left: Piece, right: Piece) -> bool:
    """Braces expand first, so `$a{b,c}` means `$ab $ac`."""
    if isinstance(left, Parameter) and not left.braced and not left.quoted:
        return is_bare(right) and right.text[0] not in "./-"
    return _holds(left, "$")


def _expand(tokens: Pieces) -> list[Pieces]:
    for start, token in enumerate(tokens):
        if token == _OPEN and (group := _group(tokens, start)):
            choices, end = group
            endings = _expand(tokens[end + 1 :])
            words: list[Pieces] = []
            for choice in choices:
                for middle in _expand(choice):
                    words += [tokens[:start] + middle + ending for ending in endings]
                    if len(words) > MAX_WORDS:
                        raise Unexpandable
            return words
    return [tokens]


def _group(tokens: Pieces, start: int) -> tuple[list[Pieces], int] | None:
    """The choices in the braces that open at `start`, and where they close."""
    cuts = [start]
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] == _OPEN) - (tokens[index] == _CLOSE)
        if depth == 1 and tokens[index] == _COMMA:
            cuts.append(index)
        elif depth == 0:
            choices = [tokens[left + 1 : right] for left, right in pairwise([*cuts, index])]
            if len(choices) == 1:
                choices = _sequence(choices[0])
            if not choices and _COMMA in tokens[index:] and _OPEN not in tokens[index:]:
                raise Unexpandable  # bash reads on to a later brace, as in `{a}b,c}`
            return (choices, index) if choices else None
    return None


def _sequence(inside: Pieces) -> list[Pieces]:
    if not any(_holds(piece, "..") for piece in inside):
        return []
    text = inside[0].text if len(inside) == 1 and isinstance(inside[0], Literal) else ""
    if _LETTERS.fullmatch(text):
        items = [chr(code) for code in _span(ord(text[0]), ord(text[-1]), 1)]
    elif match := _NUMBERS.fullmatch(text):
        first, last = match[1], match[2]
        width = max(len(first), len(last)) if _PADDED.match(first) or _PADDED.match(last) else 1
        items = [f"{n:0{width}}" for n in _span(int(first), int(last), int(match[3] or 1) or 1)]
    else:
        raise Unexpandable
    return [(Literal(item, False),) for item in items]


def _span(first: int, last: int, step: int) -> range:
    span = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    if len(span) > MAX_WORDS:
        raise Unexpandable
    return span

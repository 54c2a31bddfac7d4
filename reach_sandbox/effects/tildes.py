"""Tilde expansion."""

import pwd
import re

from reach_sandbox.effects.environment import ASSIGNMENT
from reach_sandbox.shell.tree import Literal, Parameter, Piece, Pieces, is_bare

_AT_START = re.compile(r"\A(~[^/]*+)")
_IN_VALUE = re.compile(r"(?:\A|(?<=:))(~[^/:]*+)")


def expand_tildes(word: Pieces, is_value: bool = False, may_assign: bool = False) -> Pieces:
    """Put directories in. In an assignment's value, a tilde also expands after each colon.

    With `may_assign`, so it does in a word that only looks like one, such as `of=~/disk`.
    """
    if not any(map(_has_tilde, word)):
        return word
    pieces = _joined(word)
    result: list[Piece] = []
    first = pieces[0]
    if may_assign and is_bare(first) and (name := ASSIGNMENT.match(first.text)):
        is_value = True
        result.append(Literal(name[0], False))
        pieces[0] = Literal(first.text[name.end() :], False)
    last_tilde = max((at for at, each in enumerate(pieces) if _has_tilde(each)), default=0)
    for index, piece in enumerate(pieces):
        if not is_bare(piece) or (index and not is_value):
            result.append(piece)
            continue
        texts = (_IN_VALUE if is_value else _AT_START).split(piece.text)
        for place, text in enumerate(texts):
            # A tilde that touches a neighbouring piece, as in `~"name"`, stays as it is.
            starts = place > 1 or texts[0] or index == 0
            ends = place < len(texts) - 2 or texts[-1] or index == len(pieces) - 1
            if place % 2 and starts and ends:
                result.append(_directory(text[1:]))
            elif place % 2 and starts and (":" in text or (is_value and index < last_tilde)):
                # Bash may expand a tilde here after all, and leave the rest as it is written.
                result.append(Parameter("_", quoted=True))
            elif text:
                result.append(Literal(text, False))
    return tuple(result)


def _has_tilde(piece: Piece) -> bool:
    return is_bare(piece) and "~" in piece.text


def _directory(user: str) -> Piece:
    if not user:
        return Parameter("~", quoted=True)  # $HOME, but not empty if that is unset
    if user[0] in "+-0123456789" or ":" in user or "=" in user:
        return Parameter("PWD" if user == "+" else "_", quoted=True)
    try:
        return Literal(pwd.getpwnam(user).pw_dir, True)
    except KeyError:
        return Literal(f"~{user}", False)


def _joined(word: Pieces) -> list[Piece]:
    """The pieces, with the bare text that braces took apart put together again."""
    pieces: list[Piece] = []
    for piece in word:
        if pieces and is_bare(piece) and is_bare(last := pieces[-1]):
            pieces[-1] = Literal(last.text + piece.text, False)
        else:
            pieces.append(piece)
    return pieces

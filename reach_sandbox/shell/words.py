"""Reading words: quotes, and all that starts with `$` or a backtick."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

from reach_sandbox.shell import ansi_c
from reach_sandbox.shell.scanner import WORD_END, Scanner
from reach_sandbox.shell.tree import (
    Arithmetic,
    Literal,
    Node,
    Parameter,
    Piece,
    Pieces,
    ProcessSubstitution,
    Substitution,
    Word,
)

MAX_ARITHMETIC = 1024

FINAL_WORD = (
    r"""(?:([^ \t\n|&;<>()$`\\"'*?\[{~]++)|'([^']*+)'|"((?:[^"$`\\]++|\\[^"$`\\\n])*+)")"""
    + WORD_END
)
"""Most words: bare or wholly quoted, with nothing to expand. The last group holds the text."""

_FINAL_WORD = re.compile(FINAL_WORD)
_BARE = re.compile(r"""[^ \t\n|&;<>()$`\\"']++""")
_IN_BRACES = re.compile(r"""[^}$`\\"'<>]++|[<>](?!\()""")
_IN_QUOTES = re.compile(r'[^"$`\\]++')
_IN_DOCUMENT = re.compile(r"[^$`\\]++")
_SINGLE_QUOTED = re.compile(r"'([^']*+)")
_ANSI_C = re.compile(r"'((?:[^'\\]++|\\.)*+)", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]++|\\.)*+)", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*+|[0-9@*#?$!-]")
_BRACED = re.compile(
    r"([#!]?(?:[A-Za-z_][A-Za-z0-9_]*+|[0-9]++|[@*#?$!-]))"
    r"(:?[-+=?]|##?|%%?|//?|\^\^?|,,?|[:@\[]|(?=\}))"
)
_PARENTHESES = re.compile(r"[()]")


class WordReader(Scanner, ABC):
    @abstractmethod
    def script(self) -> Node:
        """The commands up to the end of the text."""

    @abstractmethod
    def substitution(self) -> Node:
        """The commands up to and including the closing parenthesis."""

    def word(self) -> Word | None:
        if match := self.take(_FINAL_WORD):
            return match[match.lastindex or 0]
        start = self.position
        pieces = self._unquoted(_BARE)
        return _simplify(pieces) if self.position > start else None

    def document(self) -> Pieces:
        """The whole text, as the body of a here-document whose delimiter has no quotes."""
        return tuple(self._quoted(_IN_DOCUMENT, "$`\\"))

    def within[T](self, text: str, read: Callable[[Self], T]) -> T:
        """Read text that was cut out of this one."""
        inner = type(self)(text, self.nesting)
        inner.descend()
        result = read(inner)
        self.problem = self.problem or inner.problem
        self.deepest = max(self.deepest, inner.deepest)
        return result

    def arithmetic(self) -> str | None:
        """The text inside `(( ))`. None if these are two parentheses, as in `((a); b)`."""
        if not self.text.startswith("((", self.position):
            return None
        start, depth = self.position + 2, 0
        for match in _PARENTHESES.finditer(self.text, start, start + MAX_ARITHMETIC):
            depth += 1 if match[0] == "(" else -1
            if depth < 0:
                if not self.text.startswith(")", match.end()):
                    break
                self.position = match.end() + 1
                return self.text[start : match.start()]
        self.complain("(( is not closed as arithmetic")
        return None

    def expression(self, text: str) -> Arithmetic:
        return Arithmetic(self.within(text, WordReader.document))

    def _unquoted(self, plain: re.Pattern[str]) -> list[Piece]:
        pieces: list[Piece] = []
        while True:
            if match := self.take(plain):
                pieces.append(Literal(match[0], False))
            elif match := self.take(_SINGLE_QUOTED):
                self.expect("'")
                pieces.append(Literal(match[1], True))
            elif self.skip('"'):
                pieces += self._quoted(_IN_QUOTES, '$`\\"') or [Literal("", True)]
                self.expect('"')
            elif self.skip("\\"):
                if not self.skip("\n"):
                    escaped = self.peek()
                    self.position += len(escaped)
                    pieces.append(Literal(escaped or "\\", True))
            elif self.skip("<(") or self.skip(">("):
                pieces.append(ProcessSubstitution(self.substitution()))
            elif piece := self._expansion(quoted=False):
                pieces.append(piece)
            else:
                return pieces

    def _quoted(self, plain: re.Pattern[str], escapable: str) -> list[Piece]:
        pieces: list[Piece] = []
        while True:
            if match := self.take(plain):
                pieces.append(Literal(match[0], True))
            elif self.skip("\\"):
                if (escaped := self.peek()) and escaped in escapable:
                    self.position += 1
                    pieces.append(Literal(escaped, True))
                elif not self.skip("\n"):
                    pieces.append(Literal("\\", True))
            elif piece := self._expansion(quoted=True, escapable=escapable):
                pieces.append(piece)
            else:
                return pieces

    def _expansion(self, quoted: bool, escapable: str = "$`\\") -> Piece | None:
        if match := self.take(_BACKTICKS):
            self.expect("`")
            text = re.sub(rf"\\([{re.escape(escapable)}])", r"\1", match[1])
            return Substitution(self.within(text, type(self).script), quoted)
        if not self.skip("$"):
            return None
        if (inside := self.arithmetic()) is not None:
            return self.expression(inside)
        if self.skip("("):
            return Substitution(self.substitution(), quoted)
        if self.skip("{"):
            return self._braced(quoted)
        if not quoted and (match := self.take(_ANSI_C)):
            self.expect("'")
            if (decoded := ansi_c.decode(match[1])) is None:
                self.complain("an escape in $'...' that is not understood")
            return Literal(decoded or "", True)
        name = self.take(_NAME)
        if self.text.startswith("\\\n", self.position):
            self.complain("an expansion continues on the next line")
            return Parameter("_", quoted)
        if name:
            return Parameter(name[0], quoted)
        if self.peek() == "[":
            self.complain("the old form of arithmetic, $[ ]")
        elif self.peek() == '"' and not quoted:
            self.complain('a translated string, $"..."')
            return Literal("", True)
        return Literal("$", quoted)

    def _braced(self, quoted: bool) -> Parameter:
        self.descend()
        head = self.take(_BRACED)
        if head is None:
            self.complain("a ${ } that is not understood")
        start = self.position
        operand = self._unquoted(_IN_BRACES)
        if quoted and self.text.find("'", start, self.position) >= 0:
            # Whether they quote depends on the operator, and on the version of bash.
            self.complain('single quotes inside "${ }"')
        self.expect("}")
        self.ascend()
        name, operator = head.groups() if head else ("_", "")
        return Parameter(name, quoted, True, operator, tuple(operand))


def _simplify(pieces: list[Piece]) -> Word:
    """The final text, if nothing in the word expands."""
    literals = [piece for piece in pieces if isinstance(piece, Literal)]
    if len(literals) < len(pieces):
        return tuple(pieces)
    bare = "".join([literal.text for literal in literals if not literal.quoted])
    if (
        "*" in bare
        or "?" in bare
        or ("[" in bare and "]" in bare)
        or ("{" in bare and ("," in bare or ".." in bare))
        or bare.startswith("~")
        or "=~" in bare[1:]
        or ":~" in bare
    ):
        return tuple(pieces)
    return "".join([literal.text for literal in literals])

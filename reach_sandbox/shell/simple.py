"""Reading simple commands, with their assignments, redirects and here-documents."""

import re

from msgspec import Struct

from reach_sandbox.shell.scanner import BLANK, WORD_END
from reach_sandbox.shell.tree import Assignment, Redirect, Simple, Word
from reach_sandbox.shell.words import FINAL_WORD, WordReader

_ARGUMENT = re.compile(rf"[ \t]*+(?!#|[0-9]++[<>]){FINAL_WORD}")
_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*+)(?:(\+?)=|(?=\[))")
_REDIRECT = re.compile(
    rf"(?:([0-9]++|\{{\w++\}})(?=[<>]))?(<<<|<<-?|<>|<&|>&|>>|>\||&>>?|[<>](?!\()){BLANK}"
)
_SUBSCRIPT = re.compile(r"\](?:\\\n|\+)*+=")
_WORD_END = re.compile(WORD_END)
_TERMINATORS = ("", "\n", ";", "|", ")")
_LINE = re.compile(r"([^\n]*+)\n?")
_CONTINUED_LINE = re.compile(r"((?:[^\n\\]++|\\.?)*+)\n?", re.DOTALL)
_ESCAPE = re.compile(r"\\\n|(\\.)")
_QUOTING = re.compile(r"""['"]|\\[^\n]""")


class _Document(Struct, frozen=True):
    """A here-document whose body starts after the next line break."""

    redirect: Redirect
    delimiter: str
    expands: bool
    strips_tabs: bool


class SimpleReader(WordReader):
    def __init__(self, text: str, nesting: int = 0) -> None:
        super().__init__(text, nesting)
        self.documents: list[_Document] = []

    def simple(self) -> Simple:
        text = self.text
        start = end = self.position
        words: list[Word] = []
        assignments: list[Assignment] = []
        redirects: list[Redirect] = []
        while True:
            if words or not (assignment := self._assignment()):
                while match := _ARGUMENT.match(text, self.position):
                    words.append(match[match.lastindex or 0])
                    end = self.position = match.end()
                if text[self.position : self.position + 1] in _TERMINATORS:
                    break
                self.skip_gap()
                if redirect := self.redirect():
                    redirects.append(redirect)
                elif (word := self.word()) is not None:
                    words.append(word)
                else:
                    break
            else:
                assignments.append(assignment)
            end = self.position
            self.skip_gap()
        return Simple(text[start:end], words, assignments, redirects)

    def _assignment(self) -> Assignment | None:
        match = _ASSIGNMENT.match(self.text, self.position)
        if match is None:
            return None
        if match[2] is None:
            self.complain("an array subscript")
            return None
        self.position = match.end()
        if not self.skip("("):
            return Assignment(match[1], self.word() or "", appends=bool(match[2]))
        start = self.position
        elements = self.words(across_lines=True)
        if _SUBSCRIPT.search(self.text, start, self.position):
            self.complain("an array subscript")
        self.expect(")")
        if not self.take(_WORD_END):
            self.complain("text follows an array")
        return Assignment(match[1], "", bool(match[2]), elements)

    def words(self, across_lines: bool = False) -> list[Word]:
        words: list[Word] = []
        while True:
            self.skip_lines() if across_lines else self.skip_gap()
            if (word := self.word()) is None:
                return words
            words.append(word)

    def redirect(self) -> Redirect | None:
        match = self.take(_REDIRECT)
        if match is None:
            return None
        descriptor, operator = match[1] or "", match[2]
        if descriptor.startswith("{"):
            self.complain("a descriptor kept in a variable")
        target = None if self.peek() == "#" else self.word()
        if target is None:
            self.complain(f"{operator} has no target")
        if operator not in ("<<", "<<-"):
            return Redirect(descriptor, operator, target or "")
        written = self.text[match.end() : self.position]
        if not isinstance(target, str) or "$" in written or "\n" in target:
            self.complain("a here-document's delimiter is not plain")
        redirect = Redirect(descriptor, "<<", "")
        delimiter = target if isinstance(target, str) else written
        expands = not _QUOTING.search(written)
        self.documents.append(_Document(redirect, delimiter, expands, operator == "<<-"))
        return redirect

    def skip_lines(self) -> None:
        """Pass blanks, comments and line breaks, reading the here-documents that are due."""
        self.skip_gap()
        while self.skip("\n"):
            documents, self.documents = self.documents, []
            for document in documents:
                self._read_document(document)
            self.skip_gap()

    def _read_document(self, document: _Document) -> None:
        lines = []
        pattern = _CONTINUED_LINE if document.expands else _LINE
        while self.position < len(self.text) and (match := self.take(pattern)):
            line = match[1]
            if document.expands and "\n" in line:
                line = _ESCAPE.sub(r"\1", line)
            stripped = line.lstrip("\t") if document.strips_tabs else line
            if document.delimiter in (line, stripped):
                break
            if self.nesting and stripped.startswith(document.delimiter) and ")" in line:
                self.complain("inside $( ), bash may end this here-document early")
            lines.append(f"{stripped}\n")
        body = "".join(lines)
        document.redirect.target = (
            self.within(body, WordReader.document) if document.expands else body
        )

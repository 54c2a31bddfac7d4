"""Cutting a script into what a shell would read and run at one go."""

from collections.abc import Iterator

from msgspec import Struct

from reach_sandbox.shell.parser import _Parser
from reach_sandbox.shell.tree import Node


class Statement(Struct, frozen=True):
    """A line, with the further lines that its loops, quotes and here-documents take."""

    line: int
    text: str
    commands: list[Node]
    problem: str | None


def statements(script: str) -> Iterator[Statement]:
    return _Cutter(script, 0).cut()


class _Cutter(_Parser):
    def cut(self) -> Iterator[Statement]:
        line, start = 1, 0
        self.skip_lines()
        while self.position < len(self.text):
            line += self.text.count("\n", start, self.position)
            start, self.problem = self.position, None
            commands = list(self._rest_of_line())
            self.skip("\n")
            self._read_documents()
            text = self.text[start : self.position].rstrip("\n")
            yield Statement(line, text, commands, self.problem)
            self.skip_lines()

    def _read_documents(self) -> None:
        while self.documents:
            start = self.position
            self._read_document(document := self.documents.pop(0))
            last = self.text[start : self.position].removesuffix("\n").rpartition("\n")[2]
            if last.lstrip("\t") != document.delimiter:
                self.complain(f"the here-document's closing {document.delimiter} is missing")

    def _rest_of_line(self) -> Iterator[Node]:
        while self.peek() not in ("", "\n"):
            before = self.position
            yield self._statement()
            self.position = max(self.position, before + 1)  # past a stray `)` or `done`
            self.skip_gap()

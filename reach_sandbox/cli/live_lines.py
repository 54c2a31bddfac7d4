"""Lines that scroll, above a few that are redrawn in place. Off a terminal, only the former."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from reach_sandbox.cli.ambient import ambient
from reach_sandbox.display import visible

_FRAME = 0.1
_COLOURS = {"good": "32", "wary": "33", "bad": "31", "plain": "2"}
_USUAL_SIZE = os.terminal_size((80, 24))
# A wrapped line would throw off the count of lines to erase, and only the terminal knows how
# wide each character is.
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"


class Line(NamedTuple):
    text: str
    label: str = ""
    """Goes first, in the colour of `tone`."""
    tone: str = "plain"
    clipped: bool = False
    """On a terminal, cut to its width."""


class LiveLines:
    def __init__(self, footer: Callable[[int], Sequence[Line]]) -> None:
        """`footer` gets the most lines that fit."""
        self._footer, self._ambient = footer, ambient()
        self._fd, environ = self._ambient.stderr, self._ambient.environ
        self.is_live = os.isatty(self._fd) and environ.get("TERM") != "dumb"
        self._coloured = self.is_live and not environ.get("NO_COLOR")
        self._lock = threading.Lock()
        self._pending: list[Line] = []
        self._drawn = self._pauses = 0
        self._closed = threading.Event()
        self._painter = threading.Thread(target=self._keep_painting, daemon=True)

    def open(self) -> None:
        if self.is_live:
            self._painter.start()

    def close(self) -> None:
        self._closed.set()
        if self._painter.is_alive():
            self._painter.join()
        self._paint()

    def add(self, *lines: Line) -> None:
        with self._lock:
            self._pending += lines
        if not self._painter.is_alive():
            self._paint()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Nothing scrolls a question away. What comes meanwhile is shown afterwards."""
        self._paint(pauses=1)
        try:
            yield
        finally:
            self._paint(pauses=-1)

    def _keep_painting(self) -> None:
        while not self._closed.wait(_FRAME):
            self._paint()

    def _paint(self, pauses: int = 0) -> None:
        with self._lock:
            was_paused, self._pauses = self._pauses, self._pauses + pauses
            if (was_paused and self._pauses) or self._ambient.has_left():
                return
            lines, self._pending = self._pending, []
            with suppress(OSError):  # a reader that has left must not fail a deploy
                text = self._frame(lines) if self.is_live else self._spelled(lines)
                data = text.encode(errors="backslashreplace")
                while data:
                    data = data[os.write(self._fd, data) :]

    def _frame(self, lines: list[Line]) -> str:
        size = os.get_terminal_size(self._fd)
        columns, rows = size if all(size) else _USUAL_SIZE
        in_front = self._is_in_front()
        erase = f"\r\x1b[{self._drawn}A\x1b[J" if self._drawn and in_front else ""
        shown = in_front and not self._pauses and not self._closed.is_set()
        footer = self._footer(max(rows - 2, 1)) if shown else ()
        self._drawn = len(footer)
        clipped = [line._replace(clipped=True) for line in footer]
        return erase + self._spelled([*lines, *clipped], columns)

    def _is_in_front(self) -> bool:
        with suppress(OSError):
            return self._ambient.is_in_foreground(self._fd)
        return True

    def _spelled(self, lines: list[Line], columns: int = 0) -> str:
        return "".join(f"{self._spell(line, columns)}\n" for line in lines)

    def _spell(self, line: Line, columns: int) -> str:
        label, text = visible(line.label), visible(line.text)
        room = max(columns - len(label), 1)
        if self._coloured and label:
            label = f"\x1b[{_COLOURS[line.tone]}m{label}\x1b[0m"
        if not (columns and line.clipped):
            return label + text
        return f"{_NO_WRAP}{label}{text if len(text) <= room else text[: room - 1] + '~'}{_WRAP}"

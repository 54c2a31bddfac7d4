"""A progress bar that makes way for the jobs' output. Off a terminal it shows nothing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

lazy import typer

_ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, total: int | None) -> None:
        self._shown = sys.stderr.isatty()
        if self._shown:
            self._bar = typer.progressbar(count(), length=total, show_pos=True, file=sys.stderr)
        self._draw()

    @contextmanager
    def advancing(self, steps: int) -> Iterator[None]:
        """What is printed inside appears above the bar."""
        self.erase()
        yield
        if self._shown:
            self._bar.make_step(steps)
        self._draw()

    def erase(self) -> None:
        if self._shown:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)

    def _draw(self) -> None:
        if self._shown:
            print(self._bar.format_progress_line(), end="", file=sys.stderr, flush=True)

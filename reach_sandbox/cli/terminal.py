"""The user's terminal, which is never standard input: that may be a job's data, or a model's."""

import os
import select
import termios
from collections.abc import Callable
from contextlib import suppress

from reach_sandbox.cli.ambient import ambient
from reach_sandbox.display import visible

_LOOK_EVERY = 0.1


class Terminal:
    def __init__(self, fd: int, interrupted: Callable[[], bool]) -> None:
        self._fd, self._interrupted = fd, interrupted

    @classmethod
    def open(cls, interrupted: Callable[[], bool]) -> Terminal | None:
        """None under cron, and in the background, where reading would stop us or steal input."""
        with suppress(OSError):
            terminal = cls(ambient().open_terminal(), interrupted)
            if terminal.is_ours():
                return terminal
            terminal.close()
        return None

    def is_ours(self) -> bool:
        with suppress(OSError):
            return not self._interrupted() and ambient().is_in_foreground(self._fd)
        return False

    def show(self, *lines: str, end: str = "\n") -> None:
        with open(self._fd, "w", errors="backslashreplace", closefd=False) as screen:
            print(*map(visible, lines), sep="\n", end=end, file=screen)

    def clear_line(self) -> None:
        """Of a progress bar, and of whatever colour or concealment a job's output left on."""
        os.write(self._fd, b"\r\x1b[0m\x1b[K")

    def read(self, prompt: str) -> str:
        """Empty at the end of input, or when the terminal is no longer ours."""
        # What was typed or pasted before the question appeared is not an answer to it.
        termios.tcflush(self._fd, termios.TCIFLUSH)
        self.show(prompt, end=" ")
        typed = b""
        poller = select.poll()
        poller.register(self._fd, select.POLLIN)
        while self.is_ours():
            if poller.poll(1000 * _LOOK_EVERY) and self.is_ours():
                if not (chunk := os.read(self._fd, 4096)):
                    break
                typed += chunk
                if typed.endswith((b"\n", b"\r")):
                    return os.fsdecode(typed).strip()
        self.show("")
        return ""

    def close(self) -> None:
        os.close(self._fd)

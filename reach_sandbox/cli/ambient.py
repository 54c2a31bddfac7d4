"""What a command takes from the process that called it: this one, or a client of the service."""

import os
import select
import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

from reach_sandbox.signals import catch_stop_signals
from reach_sandbox.state import State
lazy from reach_sandbox.caller import Caller
lazy from reach_sandbox.service.backlog import Backlog

CHUNK = 1 << 16


class Ambient:
    stdin, stdout, stderr = 0, 1, 2
    backlog: Backlog | None = None
    """Set inside the service."""
    umask: int | None = None

    @cached_property
    def environ(self) -> Mapping[str, str]:
        # Not os.environ: under LANG=C, Python has set LC_CTYPE there. No job must inherit that.
        return environment_of("self") if sys.platform == "linux" else os.environ

    @cached_property
    def state(self) -> State:
        return State.find(self.environ)

    def caller(self, policy: str | None, workspace: str | None) -> Caller:

        return Caller(policy, workspace, self.state, self.environ, umask=self.umask)

    def read_input(self, seconds: float | None) -> bytes | None:
        """None if nothing came in that time."""
        return os.read(0, CHUNK) if select.select([0], [], [], seconds)[0] else None

    def open_terminal(self) -> int:
        return os.open("/dev/tty", os.O_RDWR | os.O_NOCTTY)

    def is_in_foreground(self, terminal: int) -> bool:
        return os.tcgetpgrp(terminal) == os.getpgrp()

    def on_stop_signal(self, handle: Callable[[int], object]) -> None:
        catch_stop_signals(handle)

    def has_left(self) -> bool:
        return False


def environment_of(process: int | str) -> dict[str, str]:
    """As it was started. Of two with one name, the first counts."""
    entries = os.fsdecode(Path(f"/proc/{process}/environ").read_bytes()).split("\0")
    return dict(each.partition("=")[::2] for each in reversed(entries) if "=" in each)


current: ContextVar[Ambient] = ContextVar("ambient", default=Ambient())  # noqa: B039
ambient = current.get

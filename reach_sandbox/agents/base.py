"""What an agent's author writes against. It runs inside the sandbox, in a process for each turn."""

from types import SimpleNamespace
lazy from collections.abc import Sequence
lazy from os import PathLike
lazy from typing import Any

from reach_sandbox.errors import ReachError
from reach_sandbox.readings.reading import Reading
lazy from reach_sandbox.agents.link import Link


class BaseAgent:
    """A turn calls `is_healthy`, `get_state`, `should_execute` and `execute`, in that order."""

    name: str
    config: dict[str, Any]
    """The same as the constructor's arguments."""
    message: SimpleNamespace | None
    """What began this turn, with `event`, `sender`, `data` and `state`. None on a tick."""
    _link: Link

    def __init__(self, *_: object, **config: object) -> None:
        """All of the above is set already, so a subclass need not call this."""

    @property
    def memory(self) -> dict[str, Any]:
        """JSON that lasts. It is saved before each command, and when the turn ends."""
        return self._link.memory

    @memory.setter
    def memory(self, whole: dict[str, Any]) -> None:
        self._link.memory = whole

    def is_healthy(self) -> bool:
        return True

    def get_state(self) -> Any:
        return {}

    def should_execute(self, state: Any) -> bool:
        return True

    def execute(self, state: Any) -> Any:
        """What it returns is recorded. An exception or `False` is a failure."""

    def get_upstream_state(self, name: str) -> Any:
        """What `get_state` last returned in one of its `dependencies`."""
        return self._link.ask("Upstream", name=name)

    def read(
        self, name: str, path: str | PathLike[str] | None = None, over: str | float | None = None
    ) -> Reading:
        """Of the host, which the sandbox would hide in part."""
        return Reading(**self._link.ask("Read", name=name, path=path, over=over))

    def emit(self, event: str, data: object = None, priority: int = 0) -> None:
        self._link.ask("Emit", event=event, data=data, priority=priority)

    def send(self, agent: str, data: object = None, priority: int = 0) -> None:
        self._link.ask("Send", agent=agent, data=data, priority=priority)

    def run(
        self, command: str | Sequence[str | PathLike[str]], check: bool = True, **options: object
    ) -> SimpleNamespace:
        """As a job of its own, through policy. With `check`, anything but success raises."""
        self._link.save_memory()
        result = SimpleNamespace(**self._link.ask("Run", command=command, options=options))
        if check and not result.ok:
            raise ReachError(result.trouble, result.hint)
        return result

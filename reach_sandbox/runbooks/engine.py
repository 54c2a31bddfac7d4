"""One run of a runbook."""

from collections.abc import Callable, Mapping

from reach_sandbox.runbooks.host import Host
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.record import RunRecord, StepRecord

__all__ = ["Host", "Run"]

Observer = Callable[[StepRecord], None]


class Run:
    def __init__(
        self,
        host: Host,
        runbook: Runbook,
        given_params: Mapping[str, object],
        key: str | None = None,
        observe: Observer | None = None,
    ) -> None:
        self.runbook, self.key = runbook, key or runbook.name

    @classmethod
    def resume(cls, host: Host, key: str, observe: Observer | None = None) -> "Run":
        raise NotImplementedError

    def execute(self) -> RunRecord:
        raise NotImplementedError

    def stop(self, at_once: bool = False) -> None:
        raise NotImplementedError

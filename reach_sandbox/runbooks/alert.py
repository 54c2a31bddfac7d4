"""A runbook's on_failure steps alone, for trouble that no step has met."""

from collections.abc import Mapping

from msgspec import structs

from reach_sandbox.runbooks.course import Trouble
from reach_sandbox.runbooks.engine import Run
from reach_sandbox.runbooks.host import Host
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.walk import Tools


class Alert(Run):
    """A run that has failed before its first step."""

    def __init__(
        self,
        host: Host,
        runbook: Runbook,
        given_params: Mapping[str, object],
        key: str,
        trouble: Trouble,
    ) -> None:
        # A run that hangs holds the locks, and may be the very reason for the alert.
        super().__init__(host, structs.replace(runbook, locks=()), given_params, key)
        self._trouble = trouble

    def _clear(self, tools: Tools) -> None:
        tools.journal.note("failure", [*self._trouble])
        tools.journal.flush()
        super()._clear(tools)

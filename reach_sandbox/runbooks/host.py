"""What a run is given to work with."""

from msgspec import Struct

from reach_sandbox.caller import Caller
from reach_sandbox.coordinator import Coordinator
from reach_sandbox.questions import Approver
from reach_sandbox.request import Consent


class Host(Struct, frozen=True):
    coordinator: Coordinator
    caller: Caller
    consent: Consent = Consent()
    approver: Approver | None = None
    approval_life: float | None = None
    """Seconds from the question until the run must have started."""
    workers: int | None = None

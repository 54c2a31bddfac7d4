"""Steps with `on:`. Their hosts judge and remember them, so a resumed run asks there."""

from msgspec import structs

from reach_sandbox.errors import ReachError
from reach_sandbox.request import Request
from reach_sandbox.result import Result, Status
from reach_sandbox.runbooks.calls import Call
from reach_sandbox.runbooks.tasks import Task
lazy from reach_sandbox.fleet.line import Ticket
lazy from reach_sandbox.fleet.members import Member
lazy from reach_sandbox.fleet.messages import HostResult
lazy from reach_sandbox.fleet.sender import Sender


def is_out_of_reach(call: Call, result: Result) -> bool:
    """Its host has fallen silent, so the job may still be running there."""
    return bool(call.step.on) and isinstance(result, HostResult) and result.is_offline


class Remote:
    def __init__(self, member: Member) -> None:
        self._sender = Sender(member)
        self._under_way: dict[Ticket, bool] = {}
        """Each with whether the first stop spares it."""

    def job(
        self,
        host: str,
        request: Request,
        is_rescue: bool,
        may_start: bool = True,
        again: bool = False,
    ) -> Task[Result]:
        try:
            (ticket,) = self._sender.submit(host, [request], may_start, again)
        except ReachError as error:
            return Result(command="", status=Status.ERROR, reason=error.message, hint=error.hint)
        self._under_way[ticket] = is_rescue
        yield ticket
        del self._under_way[ticket]
        result = ticket.result()
        if result.status is Status.UNKNOWN and result.id:
            result.hint = f"if it is unknown on {host} too, there: reach resolve {result.id}"
        # Its id would name another job in our own ledger.
        return structs.replace(result, id=None)

    def stop(self, at_once: bool) -> None:
        self._sender.stop(each for each, spared in self._under_way.items() if at_once or not spared)

    def close(self) -> None:
        self._sender.close()

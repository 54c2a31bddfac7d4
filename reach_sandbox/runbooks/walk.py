"""Takes a list of steps in the order of their `after:`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from msgspec import Struct, structs

from reach_sandbox.errors import ReachError
from reach_sandbox.readings import sensors
from reach_sandbox.result import RAN, Result, Status
from reach_sandbox.runbooks.actions import Actions, why
from reach_sandbox.runbooks.calls import Call
from reach_sandbox.runbooks.clearance import Clearance
from reach_sandbox.runbooks.graph import Graph
from reach_sandbox.runbooks.journal import Journal
from reach_sandbox.runbooks.model import Step
from reach_sandbox.runbooks.record import Phase
from reach_sandbox.runbooks.tasks import Task, Tasks, in_thread
from reach_sandbox.runbooks.values import Captured, items_of


class Tools(Struct, frozen=True):
    tasks: Tasks
    journal: Journal
    actions: Actions
    clearance: Clearance
    directory: str


class Walk:
    """After a halt it only replays: that is how a resumed rollback learns what had run."""

    def __init__(
        self,
        tools: Tools,
        scope: dict[str, Any],
        may_start: Callable[[], bool],
        on_trouble: Callable[[Call, Result], None],
    ) -> None:
        self._tasks, self._journal = tools.tasks, tools.journal
        self._actions, self._clearance = tools.actions, tools.clearance
        self._directory = tools.directory
        self._scope, self._may_start, self._on_trouble = scope, may_start, on_trouble
        self._begun = {step.id for step in self._journal.steps.values()}
        self.is_paused = False
        """What runs goes on, and nothing new starts."""
        self.undoable: list[tuple[Call, Result]] = []

    def start(self, steps: Sequence[Step], phase: Phase, suffix: str = "") -> None:
        by_id = {step.id: step for step in steps}
        sorter = Graph({step.id: step.after for step in steps}).sorter()

        def take(step: Step) -> Task[None]:
            call = Call(step, phase, step.id + suffix, step.action, self._scope)
            if not (self._is_open or step.id in self._begun):
                return
            if (yield from self._step(call)) or phase is Phase.ON_FAILURE:
                sorter.done(step.id)
                launch()

        def launch() -> None:
            for name in sorter.get_ready():
                self._tasks.spawn(take(by_id[name]))

        launch()

    @property
    def _is_open(self) -> bool:
        return self._may_start() and not self.is_paused

    def _step(self, whole: Call) -> Task[bool]:
        """Whether those after it may go on."""
        step = whole.step
        try:
            calls = self._items(whole)
            if (readings := (yield from self._readings(step, calls))) is None:
                self._actions.pass_over(whole, Status.SKIPPED, "the run had stopped")
                return False
            wanted = [call for call in calls if self._is_wanted(call, readings)]
            if step.approve and wanted and not (yield from self._approved(whole, wanted)):
                return False
        except ReachError as error:
            self._refuse(whole, Status.ERROR, error)
            return False
        results: dict[str, tuple[Captured, bool]] = {}
        remaining = iter(wanted)
        if len(wanted) > 1:
            width = min(self._actions.main.width.most, len(wanted))
            yield from [self._tasks.spawn(self._take(remaining, results)) for _ in range(width)]
        else:
            yield from self._take(remaining, results)
        went_well = len(results) == len(wanted) and all(ok for _, ok in results.values())
        if step.for_each is not None:
            status = Status.FAILED if not went_well else Status.OK if wanted else Status.SKIPPED
            each = [results[call.slot][0] for call in wanted if call.slot in results]
            value = {"status": str(status), "ok": status is Status.OK, "results": each}
            self._scope["steps"][step.id] = value
            if not calls:
                self._actions.pass_over(whole, Status.SKIPPED, "it has no items")
        elif results:
            self._scope["steps"][step.id] = results[whole.slot][0]
        return went_well

    def _items(self, whole: Call) -> list[Call]:
        if whole.step.for_each is None:
            return [whole]
        name = f"items:{whole.slot}"
        items = self._journal.remember(name, lambda: items_of(whole.step, self._scope))
        return [whole.for_item(number, item) for number, item in enumerate(items, 1)]

    def _readings(self, step: Step, calls: list[Call]) -> Task[object | None]:
        """None if the run stopped first."""
        wishes = step.when.wishes if step.when else ()
        if not wishes or all(f"when:{call.slot}" in self._journal.notes for call in calls):
            return {}

        def stopped() -> bool:
            return not self._may_start()

        read = partial(sensors.read, wishes, self._directory, stopped)
        return (yield from in_thread(read, stopped))

    def _is_wanted(self, call: Call, readings: object) -> bool:
        when = call.step.when
        if when is None or self._journal.remember(
            f"when:{call.slot}", lambda: when.holds({**call.scope, "host": readings})
        ):
            return True
        self._actions.pass_over(call, Status.SKIPPED, f"not so: {when.text}")
        return False

    def _approved(self, whole: Call, calls: list[Call]) -> Task[bool]:
        name, question = f"approved:{whole.slot}", whole.step.approve or ""
        if name in self._journal.notes:
            return True
        agreed = None
        if self._is_open:
            requests = [self._clearance.plan.request_for(call) for call in calls]
            cases = [(request, self._clearance.decide(request)) for request in requests]
            self._actions.show(calls[0], state=Status.QUEUED, reason=f"waits for a yes: {question}")
            agreed = yield from in_thread(
                lambda: self._clearance.confirm(cases, question), lambda: not self._may_start()
            )
        if agreed is None:
            self._actions.pass_over(calls[0], Status.SKIPPED, "the run had stopped")
        elif not agreed:
            self._refuse(calls[0], Status.NEEDS_APPROVAL, ReachError("it was not approved"))
        return bool(agreed) and self._journal.note(name, True)

    def _take(self, calls: Iterator[Call], results: dict[str, tuple[Captured, bool]]) -> Task[None]:
        for call in calls:
            if call.slot not in self._journal.steps and not self._is_open:
                continue
            if call.step.undo and not self._can_be_undone(call):
                continue
            result = yield from self._actions.perform(call, self._may_start)
            captured = Captured(call.step, result)
            if call.step.undo and result.status in RAN:
                self.undoable.append((call, result))
                self._journal.remember(f"turn:{call.slot}", lambda: len(self._journal.notes))
            if result.ok:
                result = self._checked(call, result, captured)
            results[call.slot] = captured, result.ok
            if not result.ok:
                self._on_trouble(call, result)

    def _checked(self, call: Call, result: Result, captured: Captured) -> Result:
        try:
            captured.check()
        except ReachError as error:
            result = structs.replace(result, status=Status.FAILED, reason=error.message)
            self._actions.show(call, state=Status.FAILED, reason=why(result))
        return result

    def _can_be_undone(self, call: Call) -> bool:
        """An undo that the plan had to leave to its values is judged before its step starts."""
        if call.step.on or not self._may_start() or self._journal.earlier_result(call.slot):
            return True
        for undo in call.undos():
            entry, used = self._clearance.plan.entry_for(undo), undo.action.command.references
            if entry and entry.has_blanks and ("steps", call.step.id) not in {r[:2] for r in used}:
                try:
                    self._clearance.check_ahead(undo)
                except ReachError as error:
                    cause = ReachError(f"it could not be undone: {error.message}", error.hint)
                    self._refuse(call, Status.DENIED, cause)
                    return False
        return True

    def _refuse(self, call: Call, status: Status, error: ReachError) -> None:
        self._on_trouble(call, self._actions.pass_over(call, status, error.message, error.hint))

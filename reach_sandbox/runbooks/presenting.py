"""How the live view, `reach show` and the timeline speak of steps."""

from collections.abc import Sequence

from reach_sandbox.display import shortened, visible
from reach_sandbox.ledger.history import History
from reach_sandbox.result import UNFINISHED, Status
from reach_sandbox.runbooks.record import Phase, StepRecord

_TONES = {
    "good": ("ok", "finished"),
    "wary": ("running", "queued", "interrupted", "unknown", "rolled_back", "busy", "cancelled"),
    "plain": ("skipped", "planned"),
}
_TONE_OF = {state: tone for tone, states in _TONES.items() for state in states}
_NO_TROUBLE = UNFINISHED | {Status.OK, Status.SKIPPED}
_LAST_LINES, _LONGEST_LINE = 10, 300


def tone(state: str) -> str:
    return _TONE_OF.get(state, "bad")


def went_wrong(state: str) -> bool:
    return state not in _NO_TROUBLE


def step_label(step: StepRecord) -> str:
    phase = {Phase.UNDO: "undo ", Phase.ON_FAILURE: "on_failure "}.get(step.phase, "")
    return phase + step.id + ("" if step.item is None else f"[{shortened(step.item, 60)}]")


def why(step: StepRecord, stderr: Sequence[str] = ()) -> str:
    """Without the last line of `stderr`, which is shown beside it."""
    reason = step.reason.removesuffix(f": {visible(stderr[-1])}") if stderr else step.reason
    attempts = f"({step.attempts} attempts)" if step.attempts > 1 else ""
    return " ".join(filter(None, (shortened(reason), attempts)))


def end_of_stderr(history: History, job: int) -> list[str]:
    record = history.get(job)
    text = record.result.stderr.rstrip() if record else ""
    lines = text.rsplit("\n", _LAST_LINES)[-_LAST_LINES:] if text else []
    return [shortened(line.removesuffix("\r").expandtabs(), _LONGEST_LINE) for line in lines]

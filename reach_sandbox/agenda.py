"""Which slot is due. It reads no clock and starts nothing, so all that recurs can share it."""

from enum import StrEnum
from math import inf
from typing import NamedTuple

from msgspec import Struct

from reach_sandbox.slots import Cadence

ON_TIME = 60
"""A slot that is first seen later than this was missed."""
LONGEST_SETBACK = 3 * 3600
"""A clock that goes back further was wrong, and waiting for it to catch up could take years."""


class Timing(Struct, frozen=True, kw_only=True):
    cadence: Cadence
    runs_missed: bool = True
    """Whether the latest slot that passed unseen runs late."""
    waits_for_overlap: bool = False
    """Whether the latest slot that came during a run follows that run."""


class Busy(NamedTuple):
    """When the latest run went on."""

    start: float = -inf
    end: float = -inf


NEVER_BUSY = Busy()


class Skip(StrEnum):
    MISSED = "missed"
    OVERLAP = "overlap"


class Turn(NamedTuple):
    seen: int
    """Every slot up to this moment is dealt with. Keep it for the next turn."""
    runs: bool = False
    """Whether `seen` is a slot to run now."""
    skipped: int = 0
    why: Skip = Skip.MISSED


def take_turn(timing: Timing, seen: int, now: float, busy: Busy = NEVER_BUSY) -> Turn:
    if seen - now > LONGEST_SETBACK:
        return Turn(int(now))
    if not (passed := timing.cadence.passed(seen, now)):
        return Turn(seen)
    slot, earlier = passed
    overlaps = busy.start <= slot < busy.end
    if overlaps and not timing.waits_for_overlap:
        return Turn(slot, False, earlier + 1, Skip.OVERLAP)
    if busy.end == inf:
        return Turn(seen)
    runs = overlaps or timing.runs_missed or now - slot <= ON_TIME
    return Turn(slot, runs, earlier + (not runs), Skip.OVERLAP if overlaps else Skip.MISSED)

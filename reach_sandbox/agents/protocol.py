"""What an agent's process can say: a line of JSON each. `link.py` is its end."""

import json
import math
from typing import Any, Literal

from msgspec import Struct, convert

from reach_sandbox.errors import ReachError

DEEPEST = 64
_LEAF = str | int | float | None


class _Said(Struct, tag=True, forbid_unknown_fields=True):
    pass


class Remember(_Said):
    memory: dict[str, Any]


class Sensed(_Said):
    state: Any


class Executing(_Said):
    pass


class Upstream(_Said):
    name: str


class Read(_Said):
    name: str
    path: str | None
    over: str | float | None


class Emit(_Said):
    event: str
    data: Any
    priority: int


class Send(_Said):
    agent: str
    data: Any
    priority: int


class Run(_Said):
    command: str | list[str]
    options: dict[str, Any]


class End(_Said):
    outcome: Literal["executed", "skipped", "cooling_down", "unhealthy", "failed"]
    result: Any = None
    reason: str = ""
    hint: str = ""


Said = Remember | Sensed | Executing | Upstream | Read | Emit | Send | Run | End


def decode(line: bytes) -> Said:
    said: Said = convert(parse_data(line), Said)
    return said


def parse_data(text: str | bytes) -> Any:
    """JSON that is sure to survive the ledger and every conversion on its way."""
    try:
        level = [data := json.loads(text, parse_constant=_finite, parse_float=_finite)]
    except (ValueError, RecursionError) as error:
        raise ReachError(f"that is not JSON: {error}") from None
    for _ in range(DEEPEST):
        holders = (each.values() if isinstance(each, dict) else each for each in level)
        level = [part for each in holders if not isinstance(each, _LEAF) for part in each]
        if not level:
            return data
    raise ReachError(f"the data is nested more than {DEEPEST} deep")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:80]} is not a finite number")
    return number

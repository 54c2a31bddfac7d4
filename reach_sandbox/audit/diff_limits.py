"""Compares limits. Each is what a job gets, and also the most that a request can ask for."""

import math
from collections.abc import Iterator

from msgspec import Struct

from reach_sandbox.policy.model import Limits
from reach_sandbox.pool.placement import bounds_for
from reach_sandbox.units import format_size


class LimitChange(Struct, frozen=True):
    looser: bool
    message: str


def limit_changes(old: Limits, new: Limits) -> Iterator[LimitChange]:
    for name in Limits.__struct_fields__:
        was, now = getattr(old, name), getattr(new, name)
        if was == now:
            continue
        if now is None:
            yield LimitChange(
                True, f"`{name}` was {_shown(name, was)}, and now a request may ask for any"
            )
            continue
        if was is not None:
            yield LimitChange(
                now > was, f"`{name}` goes from {_shown(name, was)} to {_shown(name, now)}"
            )
            continue
        usual = getattr(bounds_for(Limits(), old), name) or math.inf
        above = f", above the default of {_shown(name, usual)}" if now > usual else ""
        yield LimitChange(now > usual, f"`{name}` is now at most {_shown(name, now)}{above}")


def _shown(name: str, amount: float) -> str:
    if name in ("memory", "file_size"):
        return format_size(int(amount))
    return f"{amount:.10g}" + "s" * (name != "procs")

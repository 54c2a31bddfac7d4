"""Finds the new files that must not exist a moment early.

To grant one new file the worker makes it ahead, empty. Where another command of the line would
notice that, the write needs its directory instead.
"""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from reach_sandbox.effects.model import Effect, Kind, Part
from reach_worker.paths import within

_MOST_COMPARISONS = 10_000


def mark_noticed(parts: tuple[Part, ...]) -> tuple[Part, ...]:
    if len(parts) < 2 or not any(map(_opens_for_writing, _effects(parts))):
        return parts
    understood = [[] if _runs_code(part) else part.effects for part in parts]
    reads = [(at, each) for at, own in enumerate(understood) for each in own if _looks(each)]
    crowded = len(reads) * len(_effects(parts)) > _MOST_COMPARISONS

    def marked(effect: Effect, at: int) -> Effect:
        # What the first command writes is there before any other looks.
        if at == 0 or not _opens_for_writing(effect) or os.path.lexists(effect.target or ""):
            return effect
        noticed = crowded or any(_sees(read, effect) for where, read in reads if where != at)
        return replace(effect, entry=True) if noticed else effect

    return tuple(
        replace(part, effects=tuple(marked(effect, at) for effect in part.effects))
        for at, part in enumerate(parts)
    )


def _effects(parts: Sequence[Part]) -> list[Effect]:
    return [effect for part in parts for effect in part.effects]


def _runs_code(part: Part) -> bool:
    return any(effect.kind is Kind.CODE for effect in part.effects)


def _opens_for_writing(effect: Effect) -> bool:
    return effect.kind is Kind.WRITE and not effect.entry and effect.target is not None


def _looks(effect: Effect) -> bool:
    return effect.kind is Kind.READ and effect.target is not None


def _sees(read: Effect, write: Effect) -> bool:
    path = write.target or ""
    if read.recursive:
        return within(path, read.target)
    return read.target in (path, os.path.dirname(path))

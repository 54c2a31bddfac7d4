"""From times to places on a timeline. Long idle stretches, as before a resume, are cut out."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from math import ceil
from typing import NamedTuple

from reach_sandbox.units import format_duration

Span = tuple[float, float]

_MOST_CUTS = 6
_SHORTEST_CUT = 1.0
_CUT_WIDTH = 4.0
_TICK_ROOM = 13.0
_COLUMNS = 200
_TICK_STEPS = (
    *(size * unit for unit in (0.001, 0.01, 0.1, 1) for size in (1, 2, 5)),
    *(size * unit for unit in (1, 60) for size in (10, 15, 30, 60, 120, 300)),
    *(hours * 3600 for hours in (12, 24, 48, 168, 720, 8760)),
)


class Cut(NamedTuple):
    place: float
    width: float
    seconds: float


class Axis:
    """A place is a percentage of the width."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._stretches = _stretches(spans)
        self.start, self.end = self._stretches[0][0], self._stretches[-1][1]
        lengths = [end - start for start, end in self._stretches]
        self._scale = (100 - _CUT_WIDTH * (len(lengths) - 1)) / max(sum(lengths), 1e-6)
        self._starts = [start for start, _ in self._stretches]
        self._places = [0.0, *accumulate(length * self._scale + _CUT_WIDTH for length in lengths)]
        gaps = [later[0] - earlier[1] for earlier, later in pairwise(self._stretches)]
        self.cuts = [
            Cut(place - _CUT_WIDTH, _CUT_WIDTH, gap)
            for place, gap in zip(self._places[1:-1], gaps, strict=True)
        ]

    def place(self, moment: float) -> float:
        index = max(bisect_right(self._starts, moment) - 1, 0)
        start, end = self._stretches[index]
        return self._places[index] + max(min(moment, end) - start, 0) * self._scale

    def ticks(self) -> Iterator[tuple[float, str]]:
        """Each with the time since the start, or after a cut, since that cut."""
        step = next((each for each in _TICK_STEPS if each * self._scale >= _TICK_ROOM), None)
        for index, (start, end) in enumerate(self._stretches):
            yield self._places[index], "0"
            for count in range(1, ceil((end - start) / step) if step else 0):
                seconds = count * (step or 0)
                if (end - start - seconds) * self._scale > _TICK_ROOM / 3:
                    yield self.place(start + seconds), format_duration(seconds)

    def load(self, spans: Iterable[Span]) -> list[float]:
        """For each narrow column, how many spans were open on average."""
        columns = [0.0] * _COLUMNS
        for span in spans:
            start, end = (self.place(moment) * _COLUMNS / 100 for moment in span)
            for column in range(int(start), min(ceil(end), _COLUMNS)):
                columns[column] += min(end, column + 1) - max(start, column)
        return [round(height, 2) for height in columns]


def _stretches(spans: Iterable[Span]) -> list[Span]:
    """What lies between the gaps that are longer than all the work together."""
    ordered = sorted(spans) or [(0.0, 0.0)]
    first = reached = ordered[0][0]
    gaps = []
    for start, end in ordered:
        if start > reached:
            gaps.append((reached, start))
        reached = max(reached, end)
    gaps.sort(key=lambda gap: gap[0] - gap[1])
    busy = reached - first - sum(end - start for start, end in gaps)
    cuts = [gap for gap in gaps[:_MOST_CUTS] if gap[1] - gap[0] > max(busy, _SHORTEST_CUT)]
    edges = [first, *(moment for cut in sorted(cuts) for moment in cut), reached]
    return list(zip(edges[::2], edges[1::2], strict=True))

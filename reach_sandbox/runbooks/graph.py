"""What must come before what."""

import graphlib
from collections.abc import Iterable, Mapping

from reach_sandbox.errors import ReachError


class CycleError(ReachError):
    """Each name in `path` waits for the next, and the last is the first again."""

    def __init__(self, path: Iterable[str]) -> None:
        self.path = tuple(path)
        super().__init__(
            f"these wait for each other: {' -> '.join(self.path)}", "remove one of these links"
        )


class Graph:
    """Names, each with those that it waits for. There is no `Graph` with a cycle."""

    def __init__(self, after: Mapping[str, Iterable[str]]) -> None:
        self.after = {name: tuple(earlier) for name, earlier in after.items()}
        for name, earlier in self.after.items():
            if missing := [each for each in earlier if each not in self.after]:
                raise ReachError(f"{name} waits for {missing[0]!r}, which is not there")
        try:
            self.order = tuple(graphlib.TopologicalSorter(self.after).static_order())
        except graphlib.CycleError as error:
            raise CycleError(reversed(error.args[1])) from None
        # Bits, because a chain of n names has n²/2 pairs.
        self._bit = {name: 1 << index for index, name in enumerate(self.order)}
        self._ancestors = dict.fromkeys(self.order, 0)
        for name in self.order:
            for each in self.after[name]:
                self._ancestors[name] |= self._bit[each] | self._ancestors[each]

    def precedes(self, earlier: str, later: str) -> bool:
        """Whether `later` waits for `earlier`, directly or not."""
        return bool(self._ancestors[later] & self._bit[earlier])

    def ancestors(self, name: str) -> tuple[str, ...]:
        return tuple(each for each in self.order if self.precedes(each, name))

    def sorter(self) -> graphlib.TopologicalSorter[str]:
        """Prepared: `get_ready()` hands out names as those before them are `done()`."""
        sorter = graphlib.TopologicalSorter(self.after)
        sorter.prepare()
        return sorter

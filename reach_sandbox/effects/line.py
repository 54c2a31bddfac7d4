"""What the parts of one line share: its allowance of work, and what it has done so far."""

import os

from reach_sandbox.errors import ReachError

MAX_STEPS = 50_000
"""Words and commands, counted after braces, globs and loops have multiplied them."""
MAX_ENTRIES = 50_000
"""Directory entries that globs may look at. Past that, their matches are not listed."""
MAX_LINKS = 64


class Line:
    __slots__ = ("entries_left", "home", "links", "nesting", "steps_left", "sweeps")

    def __init__(self, home: str) -> None:
        self.home = home
        self.nesting = 0
        self.steps_left = MAX_STEPS
        self.entries_left = MAX_ENTRIES
        self.links: list[str] = []
        """Links that the line has made by now, which the file system does not show yet."""
        self.sweeps: dict[str, str] = {}
        """The first match of `/*` or `~/*`, and that directory: to delete all is to delete it."""

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise ReachError(
                f"the line expands to more than {MAX_STEPS:,} words and commands", "split it up"
            )

    def add_link(self, path: str) -> None:
        self.links.append(path)
        if len(self.links) > MAX_LINKS:
            self.links = [os.path.commonpath(self.links)]

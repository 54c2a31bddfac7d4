"""What the parts of one line share: its allowance of work, and what it has done so far."""

import os
from itertools import islice

from reach_sandbox.errors import ReachError

BASE_STEPS = 5_000
STEPS_A_CHARACTER = 2
"""A step is a word or a command, counted after braces, globs and loops have multiplied them."""
MAX_ENTRIES = 50_000
"""Directory entries that one line may look at. Past that, names are not listed."""
MAX_LINKS = 64


class Line:
    __slots__ = (
        "allowance",
        "entries_left",
        "home",
        "links",
        "nesting",
        "steps",
        "sweeps",
        "written",
    )

    def __init__(self, home: str, length: int = 0) -> None:
        self.home = home
        self.nesting = self.steps = 0
        self.allowance = BASE_STEPS + STEPS_A_CHARACTER * length
        self.entries_left = MAX_ENTRIES
        self.written: set[tuple[str, str]] = set()
        """Each directory and name that the line may have made by now, unseen on the disk."""
        self.links: list[str] = []
        """Those of them that are links."""
        self.sweeps: dict[str, str] = {}
        """The first match of `/*` or `~/*`, and that directory: to delete all is to delete it."""

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.allowance:
            raise ReachError(
                f"the line expands to more than {self.allowance:,} words and commands",
                "split it up, or put it in a script",
            )

    @property
    def is_half_spent(self) -> bool:
        return 2 * self.steps > self.allowance

    def entries(self, directory: str) -> list[os.DirEntry[str]] | None:
        """What the directory holds now. None once the line has looked at too many."""
        try:
            with os.scandir(directory) as listing:
                entries = list(islice(listing, self.entries_left))
        except OSError:
            return []
        self.entries_left -= len(entries)
        return entries if self.entries_left else None

    def add_written(self, path: str, with_parents: bool) -> None:
        directory, _, name = path.rpartition("/")
        self.written.add((directory or "/", name))
        while with_parents and directory and not os.access(directory, os.F_OK):
            directory, _, name = directory.rpartition("/")
            self.written.add((directory or "/", name))

    def has_written(self, path: str) -> bool:
        return os.path.split(path) in self.written

    def made_in(self, directory: str) -> set[str]:
        self.spend(len(self.written) >> 8)
        return {name for parent, name in self.written if parent == directory}

    def add_link(self, path: str) -> None:
        self.links.append(path)
        if len(self.links) > MAX_LINKS:
            self.links = [os.path.commonpath(self.links)]

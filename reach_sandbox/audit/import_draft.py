"""A policy being put together from another tool's rules, and what did not carry over."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import Origin, Pattern, Rule


class Note(Struct, frozen=True):
    outcome: Literal["skipped", "widened"]
    origin: Origin
    rule: str
    reason: str

    def __str__(self) -> str:
        return f"{self.origin}: {self.outcome} {self.rule}: {self.reason}"


@dataclass
class Draft:
    rules: list[Rule] = field(default_factory=list)
    protected: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    never_asks: bool = False
    """The original refuses whatever it would have asked about."""
    runs_nothing: bool = False
    """The original is in a mode that sets its allow rules aside."""
    managed: set[str] = field(default_factory=set)
    """Files that set aside the allow rules of all others."""
    executables: dict[str, list[str]] = field(default_factory=dict)
    """The only files that a program's name may stand for."""

    def add(
        self, verdict: Verdict, patterns: Iterable[Pattern], origin: Origin, why: str = ""
    ) -> None:
        self.rules += [Rule(verdict, pattern, origin, why=why) for pattern in patterns]

    def skip(self, origin: Origin, rule: str, reason: str) -> None:
        self.notes.append(Note("skipped", origin, rule, reason))

    def widen(self, origin: Origin, rule: str, patterns: Iterable[Pattern]) -> None:
        reason = f"it cannot be said exactly, so it takes in every {', '.join(map(str, patterns))}"
        self.notes.append(Note("widened", origin, rule, reason))

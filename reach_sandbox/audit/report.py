"""What an audit found, in one shape for every form of output."""

import os
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import Origin, Policy


class Severity(StrEnum):
    """SARIF's levels, gravest first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Finding(Struct, frozen=True):
    code: str
    """Stable, in kebab-case: `shadowed-rule`."""
    severity: Severity
    message: str
    origin: Origin | None = None
    suggestion: str = ""
    example: str = ""
    """A shell line that shows it."""
    subject: str = ""
    """The user or role that the example was judged for, where that matters."""
    before: Verdict | None = None
    """The example's verdict under the old policy, or the one that was expected."""
    after: Verdict | None = None
    """Its verdict under the policy at hand."""

    def verdicts(self) -> list[Verdict]:
        """One only, where just the example's grant or limits differ."""
        return list(dict.fromkeys(filter(None, (self.before, self.after))))

    def judged(self) -> str:
        """How the example fared: `ask -> allow, for ops`."""
        verdicts = " -> ".join(self.verdicts())
        return ", ".join(filter(None, (verdicts, self.subject and f"for {self.subject}")))


class Report(Struct, frozen=True):
    audit: str
    """lint, test, diff, replay or suggest."""
    policies: tuple[Policy, ...]
    """For a comparison, the old one and then the new. Empty if the file does not load."""
    outcome: str
    """One word: `clean`, `failed`, `looser`."""
    summary: str
    findings: tuple[Finding, ...]
    passed: bool


def seen_from(directory: Path, file: str) -> Path:
    """Relative if `file` lies beneath `directory`, which is resolved; else absolute."""
    path = Path(os.path.abspath(directory / file))
    # A shell's $PWD may reach the directory through a link.
    for spelling in (path, Path(os.path.realpath(path.parent), path.name)):
        if spelling.is_relative_to(directory):
            return spelling.relative_to(directory)
    return path

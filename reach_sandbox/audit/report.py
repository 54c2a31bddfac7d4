"""What an audit found, in one shape for every form of output."""

from enum import StrEnum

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

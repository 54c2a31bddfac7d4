"""Prints an audit's report in the form that was asked for."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from msgspec import to_builtins

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.report import Finding, Report
from reach_sandbox.cli import exits
from reach_sandbox.cli.flags import Json, Workspace
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.display import shortened


@dataclass(frozen=True)
class AuditFlags:
    workspace: Workspace = None
    json: Json = False

    def auditor(self) -> Auditor:
        return Auditor(self.workspace, os.environ)

    def show(self, report: Report) -> int:
        """Returns the exit code."""
        if self.json:
            for finding in report.findings:
                say_json(to_builtins(finding))
            shown = ("audit", "outcome", "summary", "passed")
            say_json({name: getattr(report, name) for name in shown})
        else:
            for finding in report.findings:
                for line in _describe(finding):
                    say(line)
            say(f"{report.outcome}: {report.summary}")
        return 0 if report.passed else exits.NOT_ALL_WELL


def _describe(finding: Finding) -> Iterator[str]:
    place = f"{finding.origin}: " if finding.origin else ""
    yield f"{place}{finding.severity}: {finding.message} [{finding.code}]"
    if finding.example:
        verdicts = " -> ".join(filter(None, (finding.before, finding.after)))
        notes = ", ".join(filter(None, (verdicts, finding.subject and f"for {finding.subject}")))
        yield f"  $ {shortened(finding.example)}" + f"    ({notes})" * bool(notes)
    for line in finding.suggestion.splitlines():
        yield f"  {line}"

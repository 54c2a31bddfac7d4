"""Prints an audit's report in the form that was asked for."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec import to_builtins

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.report import Finding, Report, seen_from
from reach_sandbox.cli import exits
from reach_sandbox.cli.flags import Json, Workspace
from reach_sandbox.cli.page_file import check_destination, write_page
from reach_sandbox.cli.parameters import Option
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.display import shortened
from reach_sandbox.errors import ReachError
lazy from reach_sandbox.audit.html import report_page
lazy from reach_sandbox.audit.sarif import sarif_log


@dataclass(frozen=True)
class AuditFlags:
    workspace: Workspace = None
    json: Json = False
    sarif: Annotated[bool, Option("--sarif", help="Print SARIF 2.1.0, and nothing else.")] = False
    html: Annotated[
        str | None, Option(metavar="FILE", help="Also write a report for reviewers here.")
    ] = None

    def __post_init__(self) -> None:
        if self.json and self.sarif:
            raise ReachError("--json and --sarif both take standard output", "give one of them")
        if self.html is not None:
            check_destination(self.html)

    def auditor(self) -> Auditor:
        return Auditor(self.workspace, os.environ)

    def show(self, report: Report) -> int:
        """Returns the exit code."""
        # Each form is imported on demand: a plain lint should not wait for Jinja.
        if self.html is not None:
            write_page(report_page(report, Path.cwd()), self.html)
        if self.sarif:
            say_json(sarif_log(report, Path.cwd()))
        elif self.json:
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
    origin = finding.origin
    place = f"{seen_from(Path.cwd(), origin.file)}:{origin.line}: " if origin else ""
    yield f"{place}{finding.severity}: {finding.message} [{finding.code}]"
    if finding.example:
        notes = finding.judged()
        yield f"  $ {shortened(finding.example)}" + f"    ({notes})" * bool(notes)
    for line in finding.suggestion.splitlines():
        yield f"  {line}"

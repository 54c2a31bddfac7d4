"""`reach policy replay` and `suggest`"""

from itertools import chain
from typing import Annotated

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.bench import Sighting, tally
from reach_sandbox.audit.histories import read_history
from reach_sandbox.audit.recorded import read_ledger
from reach_sandbox.audit.scripts import read_script
from reach_sandbox.cli.flags import Policy, with_flags
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.policy.output import AuditFlags
from reach_sandbox.cli.printing import say
from reach_sandbox.errors import ReachError
lazy from reach_sandbox.audit.replay import replay as find_changes
lazy from reach_sandbox.audit.suggest import suggest as find_rules

Histories = Annotated[
    list[str] | None,
    Option("--history", metavar="FILE", help="A history of bash, zsh or fish, not the ledger."),
]
Scripts = Annotated[
    list[str] | None, Option("--script", metavar="FILE", help="A shell script, not the ledger.")
]


@with_flags
def replay(
    flags: AuditFlags,
    file: Annotated[str, Argument(metavar="FILE", help="A policy file, or a shipped name.")],
    histories: Histories = None,
    scripts: Scripts = None,
    policy: Policy = None,
) -> int:
    """Show which past commands FILE would judge otherwise. Exits 1 if any is looser."""
    auditor = flags.auditor()
    old, new = auditor.load(policy), auditor.load(file)
    return flags.show(find_changes(auditor, old, new, _past(auditor, histories, scripts)))


@with_flags
def suggest(
    flags: AuditFlags,
    histories: Histories = None,
    scripts: Scripts = None,
    most: Annotated[int, Option("-n", metavar="N", min=1, help="At most N suggestions.")] = 10,
    policy: Policy = None,
    yaml: Annotated[bool, Option("--yaml", help="Print only YAML, to paste under rules.")] = False,
) -> int:
    """Suggest the narrowest safe rules that would have saved the most prompts."""
    if yaml and flags != AuditFlags(workspace=flags.workspace):
        raise ReachError("--yaml goes with no other form of output")
    auditor = flags.auditor()
    report = find_rules(auditor, auditor.load(policy), _past(auditor, histories, scripts), most)
    if not yaml:
        return flags.show(report)
    say(f"  # {report.summary}")
    for finding in report.findings:
        for line in (f"# {finding.message}", *finding.suggestion.splitlines()):
            say(f"  {line}")
    return 0


def _past(auditor: Auditor, histories: Histories, scripts: Scripts) -> list[Sighting]:
    sources = [*map(read_history, histories or ()), *map(read_script, scripts or ())]
    return tally(chain.from_iterable(sources or [read_ledger(auditor)]))

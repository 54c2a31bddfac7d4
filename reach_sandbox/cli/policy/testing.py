"""`reach policy test`"""

from typing import Annotated

from reach_sandbox.cli.flags import with_flags
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.policy.output import AuditFlags
lazy from reach_sandbox.audit.testing import run_tests


@with_flags
def test(
    flags: AuditFlags,
    file: Annotated[str, Argument(metavar="FILE", help="A policy file, or a shipped name.")],
    cases: Annotated[
        list[str] | None,
        Argument(metavar="[CASES]...", help="Files of lines like: deny: git push -f"),
    ] = None,
    more_cases: Annotated[
        list[str] | None, Option("--cases", metavar="FILE", help="The same as CASES.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail if no test reaches a rule.")] = False,
) -> int:
    """Try the rules on their examples, and the policy on expected verdicts."""
    auditor = flags.auditor()
    files = [*(cases or ()), *(more_cases or ())]
    return flags.show(run_tests(auditor, auditor.load(file), files, strict))

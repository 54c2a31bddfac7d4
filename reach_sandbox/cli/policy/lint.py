"""`reach policy lint`."""

from typing import Annotated

from reach_sandbox.cli.flags import with_flags
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.policy.output import AuditFlags
lazy from reach_sandbox.audit.lint import lint_policy


@with_flags
def lint(
    flags: AuditFlags,
    file: Annotated[str, Argument(metavar="FILE", help="A policy file, or a shipped name.")],
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    ignore: Annotated[
        list[str] | None, Option(metavar="CODE", help="Leave out the findings with this code.")
    ] = None,
) -> int:
    """Find mistakes and dangerous rules in a policy. Exits 0 only if there is no error."""
    return flags.show(lint_policy(flags.auditor(), file, strict, ignore or ()))

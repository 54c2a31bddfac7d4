"""`reach policy diff`."""

from typing import Annotated

from reach_sandbox.audit.diff import compare
from reach_sandbox.cli.flags import with_flags
from reach_sandbox.cli.parameters import Argument
from reach_sandbox.cli.policy.output import AuditFlags


@with_flags
def diff(
    flags: AuditFlags,
    old: Annotated[str, Argument(metavar="OLD", help="A file, or a shipped policy's name.")],
    new: Annotated[str, Argument(metavar="NEW", help="The same, after the edit.")],
) -> int:
    """Show what an edit changes. Exits 0 only if the new policy is equal or tighter."""
    auditor = flags.auditor()
    return flags.show(compare(auditor, auditor.load(old), auditor.load(new)))

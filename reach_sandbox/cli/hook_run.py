"""`reach hook run`, which a hook puts in the place of a model's command."""

import os
from typing import Annotated

from msgspec import structs

from reach_sandbox.approval import Approval
from reach_sandbox.cli import exits, stdin
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import SessionFlags
from reach_sandbox.cli.hook import OnAsk, Policy, Workspace
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import explain
from reach_sandbox.cli.session import open_session
from reach_sandbox.integrations.hooks import Setup
from reach_sandbox.request import Input, Request
from reach_sandbox.result import Status


def run(
    line: Annotated[str, Argument(metavar="-- LINE")],
    project: Annotated[str, Option(metavar="DIR", help="Where the client's session began.")],
    policy: Policy = None,
    workspace: Workspace = None,
    on_ask: OnAsk = "refuse",
    approved: Annotated[
        str | None, Option(metavar="DIGEST", help="Of what the client's prompt has shown.")
    ] = None,
) -> int:
    """Run a command that a hook has let pass."""
    here, setup = ambient(), Setup(policy, workspace)
    source = Input(here.stdin) if stdin.is_present() else None
    request = Request(line, os.getcwd(), input=source, sinks=(here.stdout, here.stderr))
    # Never at the terminal: the model may be the one who types there.
    flags = SessionFlags(on_ask="wait" if on_ask == "wait" else "refuse")
    with open_session(flags, 1, lambda: setup.caller(project, here.environ, here.umask)) as session:
        caller = session.caller
        if approved:
            approval = Approval.of(
                caller.decide(request, caller.directory(request)), caller.subject
            )
            if approval.digest == approved:
                request = structs.replace(request, approval=approval)
        (request,) = session.ask([request])
        session.catch_signals()
        result = session.submit(request).result()
    if result.status is Status.NEEDS_APPROVAL:
        result.hint = "it is no longer what was approved: ask again" * bool(approved)
    explain(result)
    return exits.for_result(result, session.signalled)

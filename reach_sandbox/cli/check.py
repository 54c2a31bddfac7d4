"""`reach check`"""

import os
from typing import Annotated

from typer import Option

from reach_sandbox.cli import exits
from reach_sandbox.cli.flags import Json, Line, Policy, Words, Workspace, one_command
from reach_sandbox.cli.printing import say, say_json, shortened, spelled
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.model import Decision
from reach_sandbox.request import Request
from reach_sandbox.result import describe
from reach_sandbox.state import State


def check(
    words: Words = None,
    line: Line = None,
    file: Annotated[
        str | None, Option("--file", metavar="FILE", help="Each line of a batch file.")
    ] = None,
    policy: Policy = None,
    workspace: Workspace = None,
    json: Json = False,
) -> int:
    """Judge a command without running it. Exits 0 for allow, 10 for ask and 20 for deny."""
    from reach_sandbox.batch_file import read_requests
    from reach_sandbox.cli.ambient import make_caller

    if file is None:
        requests = [(0, Request(one_command(words, line)))]
    elif words or line is not None:
        raise ReachError("give either a command or --file")
    else:
        requests = list(read_requests(file, Request("true")))
    caller = make_caller(policy, workspace, State.find(os.environ))
    strictest = 0
    for number, request in requests:
        decision = caller.decide(request, caller.directory(request))
        strictest = max(strictest, exits.FOR_VERDICT[decision.verdict])
        if json:
            place = {"line": number} if file else {}
            say_json({**place, "command": request.command, **describe(decision)})
        else:
            place_text = f"{file}:{number}: " if file else ""
            say(f"{place_text}{decision.verdict}: {shortened(spelled(request.command))}")
            _explain(decision)
    return strictest


def _explain(decision: Decision) -> None:
    say(f"  {decision.reason} (risk: {decision.risk})")
    for rule in decision.rules:
        say(f"  rule: {rule}")
    if decision.hint:
        say(f"  to allow it: {decision.hint}")

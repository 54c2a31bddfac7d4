"""`reach check`"""

from collections.abc import Iterator
from typing import Annotated

from msgspec import to_builtins

from reach_sandbox.cli import exits
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import JudgeFlags, Line, Words, one_command, with_flags
from reach_sandbox.cli.parameters import Option
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.concealing import conceal
from reach_sandbox.display import shortened, spelled
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.explain import describe_access, describe_effect
from reach_sandbox.policy.model import Decision, Verdict
lazy from reach_sandbox.batch_file import read_requests

_LONGEST_PART = 200


@with_flags
def check(
    flags: JudgeFlags,
    words: Words = None,
    line: Line = None,
    file: Annotated[
        str | None, Option("--file", metavar="FILE", help="Each line of a batch file.")
    ] = None,
) -> int:
    """Judge a command without running it. Exits 0 for allow, 10 for ask and 20 for deny."""
    if file is None:
        requests = [(0, flags.request(one_command(words, line)))]
    elif words or line is not None:
        raise ReachError("give either a command or --file")
    else:
        requests = list(read_requests(file, flags.request()))
    caller = ambient().caller(flags.policy, flags.workspace)
    strictest = 0
    for number, request in requests:
        decision = caller.decide(request, caller.directory(request))
        strictest = max(strictest, exits.FOR_VERDICT[decision.verdict])
        secrets = caller.secrets(request, decision)
        if flags.json:
            place = {"line": number} if file else {}
            parts = to_builtins(decision.parts())
            shown = {**place, "command": request.command, **decision.to_dict(), "parts": parts}
            say_json(conceal(shown, secrets))
        else:
            place_text = f"{file}:{number}: " if file else ""
            command = shortened(spelled(conceal(request.command, secrets)))
            say(f"{place_text}{decision.verdict}: {command}")
            for text in _explain(decision):
                say(conceal(text, secrets))
    return strictest


def _explain(decision: Decision) -> Iterator[str]:
    yield f"  {decision.reason} (risk: {decision.risk})"
    for part in (parts := decision.parts()):
        if len(parts) > 1:
            yield f"  {part.verdict}: {shortened(part.text, _LONGEST_PART)}"
            if part.verdict is not Verdict.ALLOW:
                yield f"      {part.reason}"
        for detail in (
            *map(describe_effect, part.effects),
            *(f"rule {rule}" for rule in part.rules),
        ):
            yield f"      {detail}"
    if access := describe_access(decision.grant):
        yield f"  {'it gets' if decision.verdict is Verdict.ALLOW else 'a yes gives'}: {access}"
    for way in filter(None, (*decision.hint.splitlines(), decision.advice)):
        yield f"  to allow it: {way}"

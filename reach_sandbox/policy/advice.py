"""What would lift a refusal that no allow rule can."""

from collections.abc import Sequence

from reach_sandbox.policy.findings import Cause, Objection
from reach_sandbox.policy.hints import command_pattern
from reach_sandbox.policy.load import SHIPPED_DIRECTORY
from reach_sandbox.policy.territory import Territory, Zone


def advise(decisive: Sequence[Objection], territory: Territory) -> str:
    steps = (_step(objection, territory) for objection in decisive)
    return next(filter(None, steps), "split the line, or move it into a script and allow that")


def _step(objection: Objection, territory: Territory) -> str:
    if objection.cause is Cause.FORBIDDEN:
        if objection.claim and objection.claim.zone is Zone.KEEPER:
            return "no rule can allow it: do it without reach, or install reach apart"
        return "no rule lets a command name it; programs that log in take --credentials"
    if objection.cause is Cause.SILENCED:
        return "let its errors show, or say where the files are with --read"
    if objection.cause is Cause.BASIC:
        return "always: put `isolation: basic` in the policy, or see `reach doctor`"
    if objection.rule is None:
        return ""
    origin = objection.rule.rule.origin
    if objection.cause is Cause.DOUBT:
        return f"name its targets plainly, so that the rule at {origin} can be ruled out"
    if origin.file.startswith(f"{SHIPPED_DIRECTORY}/"):
        return "no policy that extends a shipped one allows it: name a narrower target"
    pattern = command_pattern(objection.part, territory)
    if pattern and " *" not in pattern and not origin.file.lower().endswith(".csv"):
        return f"add `except: {pattern}` to the rule at {origin}"
    return f"narrow or remove the rule at {origin}"

"""`reach book plan`"""

from reach_sandbox.cli import exits
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.book import File, Params, assignments
from reach_sandbox.cli.flags import PlaceFlags, with_flags
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.concealing import conceal
from reach_sandbox.display import shortened, spelled
from reach_sandbox.policy.explain import describe_access
from reach_sandbox.policy.model import Verdict
lazy from reach_sandbox.runbooks.load import load_runbook
lazy from reach_sandbox.runbooks.params import bind
lazy from reach_sandbox.runbooks.planning import Plan, Planned


@with_flags
def plan(flags: PlaceFlags, file: File, params: Params = None) -> int:
    """Show the verdict and grant of every command in a runbook, and run nothing."""
    runbook, caller = load_runbook(file), ambient().caller(flags.policy, flags.workspace)
    made = Plan(caller, runbook, bind(runbook.params, assignments(params)), None).judge(caller.cwd)
    for entry in made.entries.values():
        if flags.json:
            say_json(conceal(entry.to_dict(), made.secrets))
        else:
            for line in _describe(entry, made.secrets):
                say(conceal(line, made.secrets))
    for step in made.left_out:
        if flags.json:
            say_json({"id": step.id, "slot": step.id, "verdict": None, "skipped": True})
        else:
            say(f"skip   {step.id}: not with these parameters")
    verdicts = (Verdict.ASK if e.is_open else e.decision.verdict for e in made.entries.values())
    return max((exits.FOR_VERDICT[verdict] for verdict in verdicts), default=0)


def _describe(entry: Planned, secrets: tuple[str, ...]) -> list[str]:
    call, decision, step = entry.call, entry.decision, entry.call.step
    command = conceal(entry.request.command, secrets)
    text = call.action.command.text if isinstance(command, str) else spelled(command)
    first, *rest = shortened(text).split("\n")
    is_own, is_denied = call.action is step.action, decision.verdict is Verdict.DENY
    details = {
        "runs": call.phase == "on_failure" and "after a failure",
        "item": call.item,
        "when": is_own and step.when and step.when.text,
        "asks": is_own and step.approve,
        "why": decision.verdict is not Verdict.ALLOW and decision.reason,
        "open": entry.is_open and "an allow rule may cover it once its values are known",
        "on": step.on and f"{step.on.text}: {decision.reason}",
        "gets": not (is_denied or step.on) and (describe_access(decision.grant) or "reading only"),
    }
    return [
        f"{'open' if entry.is_open else decision.verdict:<6} {call.slot}: {first}",
        *(f"{'':<9}{line}" for line in rest),
        *(f"{'':<7}{label}: {value}" for label, value in details.items() if value),
    ]

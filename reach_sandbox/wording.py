"""A question as a person reads it, at a terminal or in another program."""

from collections.abc import Iterator

from reach_sandbox.display import spelled
from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.explain import describe_access, describe_effect
from reach_sandbox.questions import Question


def describe_question(question: Question, most: int | None) -> Iterator[str]:
    count = len(question.commands)
    what = "this command needs" if count == 1 else f"{count} like commands need"
    yield f"reach: {what} your approval ({question.risk} risk)"
    gravest_first = sorted(question.effects, key=lambda effect: effect.kind is Kind.READ)
    rows = {
        "command": [spelled(command) for command in question.commands],
        "in": [question.cwd],
        "with": list(question.env),
        "why": [question.reason],
        "effects": list(map(describe_effect, gravest_first)),
        "rule": list(question.rules) or ["no rule allows it, and the policy says otherwise: ask"],
        "yes gives": [describe_access(question.grant) or "reading only"],
        "always": question.always.splitlines(),
        "saved in": [question.saves_to or ""] if question.always else [],
    }
    for label, values in rows.items():
        for index, value in enumerate(values[:most]):
            yield f"  {'' if index else label:<10} {value}"
        if most and len(values) > most:
            yield f"  {'':<10} and {len(values) - most} more"

"""Asks the user: y/N for a high risk, and the target typed out for a critical one."""

from reach_sandbox.cli.printing import complain
from reach_sandbox.cli.terminal import Terminal
from reach_sandbox.display import shortened, spelled, visible
from reach_sandbox.policy.model import Risk
from reach_sandbox.questions import Answer, Question
from reach_sandbox.wording import describe_question

_SHOWN = 10
_ANSWERS = {
    **dict.fromkeys(("y", "yes", "o", "once"), Answer.ONCE),
    **dict.fromkeys(("a", "always"), Answer.ALWAYS),
}
_PREVIEW = ("p", "preview")


def ask(terminal: Terminal, question: Question) -> Answer:
    if not terminal.is_ours():
        return Answer.NO
    abridged = max(len(question.commands), len(question.effects), len(question.env)) > _SHOWN
    terminal.clear_line()
    terminal.show(*describe_question(question, _SHOWN))
    while (typed := terminal.read(_choices(question, abridged))) in ("l", "list") and abridged:
        terminal.show(*describe_question(question, None))
        abridged = False
    if question.previewable and typed.lower() in _PREVIEW:
        return Answer.PREVIEW
    if question.risk is Risk.CRITICAL:
        target = visible(question.target).strip()
        answer = {target: Answer.ONCE, f"always {target}": Answer.ALWAYS}.get(typed, Answer.NO)
    else:
        answer = _ANSWERS.get(typed.lower(), Answer.NO)
    return Answer.NO if answer is Answer.ALWAYS and not question.always else answer


def announce(name: str, question: Question) -> None:
    ways = f"reach approve {name}, or reach reject {name}"
    complain(f"waiting for approval: {shortened(spelled(question.command))}", question.reason, ways)


def _choices(question: Question, abridged: bool) -> str:
    if question.risk is Risk.CRITICAL:
        always = ", with `always` before it to save the rule" if question.always else ""
        listing = "; l lists all" if abridged else ""
        preview = "; p previews" if question.previewable else ""
        return f"To run it, type {question.target}{always}{preview}{listing}:"
    options = ["y = once", "a = always" * bool(question.always)]
    options += ["p = preview" * question.previewable, "l = list all" * abridged]
    return f"Run it? ({', '.join(filter(None, options))}) [y/N]"

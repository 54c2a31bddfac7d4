"""`reach approvals`, `approve` and `reject`"""

import time
from contextlib import closing
from typing import Annotated

from msgspec import to_builtins

from reach_sandbox import parking
from reach_sandbox.cli import exits, prompt
from reach_sandbox.cli.flags import Json
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain, say, say_json
from reach_sandbox.cli.records import open_history
from reach_sandbox.cli.terminal import Terminal
from reach_sandbox.display import shortened, spelled
from reach_sandbox.ledger import approvals
from reach_sandbox.policy.model import Risk
from reach_sandbox.questions import Answer, Question
from reach_sandbox.service.submission import wake_service
from reach_sandbox.units import format_duration
from reach_sandbox.wording import describe_question

Name = Annotated[str, Argument(metavar="NAME|ID", help="As `reach approvals` lists it.")]


def list_approvals(json: Json = False) -> int:
    """List the questions that wait for an answer, with all that a yes would give."""
    with closing(open_history()) as history:
        pending = approvals.pending(history.database)
    for parked in pending:
        question = parking.decode(parked.question)
        if json:
            say_json(parked._asdict() | {"question": to_builtins(question)})
            continue
        _, *details = describe_question(question, None)
        whose = f", job {parked.job}" if parked.job else ""
        left = format_duration(max(parked.expires - time.time(), 0))
        for line in (f"{parked.name} ({question.risk} risk{whose}, expires in {left})", *details):
            say(line)
    return 0


def approve(
    name: Name,
    yes_critical: Annotated[
        bool, Option("--yes-critical", help="Do not ask for a critical command's target.")
    ] = False,
) -> int:
    """Say yes to a waiting question, once."""
    with closing(open_history()) as history:
        parked = approvals.find(history.database, name)
        question = parking.decode(parked.question)
        if question.risk is Risk.CRITICAL and not (yes_critical or _is_confirmed(question)):
            complain("not approved: its risk is critical", "type its target, or add --yes-critical")
            return exits.REFUSED
        approvals.answer(history.database, parked.name, yes=True)
        wake_service(history.database.state)
    say(f"approved: {_summary(question)}")
    return 0


def reject(name: Name) -> int:
    """Say no to a waiting question."""
    with closing(open_history()) as history:
        parked = approvals.find(history.database, name)
        approvals.answer(history.database, parked.name, yes=False)
    say(f"rejected: {_summary(parking.decode(parked.question))}")
    return 0


def _is_confirmed(question: Question) -> bool:
    if terminal := Terminal.open(lambda: False):
        with closing(terminal):
            return prompt.ask(terminal, question) is Answer.ONCE
    return False


def _summary(question: Question) -> str:
    others = len(question.commands) - 1
    return shortened(spelled(question.command), 200) + (f", and {others} more" if others else "")

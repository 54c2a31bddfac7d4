"""`reach submit`"""

import hashlib
from contextlib import closing
from functools import partial
from typing import Annotated

from msgspec import structs

from reach_sandbox.cli import exits, prompt, stdin
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import JobFlags, Key, Line, NoInput, Words, one_command, with_flags
from reach_sandbox.cli.parameters import Option
from reach_sandbox.cli.printing import complain, explain, say, say_json
from reach_sandbox.cli.terminal import Terminal
from reach_sandbox.errors import ReachError
from reach_sandbox.questions import Asker, Question
from reach_sandbox.request import Input, Request
from reach_sandbox.result import UNFINISHED
from reach_sandbox.service import submission
from reach_sandbox.units import format_size
lazy from reach_sandbox.caller import Caller
lazy from reach_sandbox.ledger.history import History


@with_flags
def submit(
    flags: JobFlags,
    words: Words = None,
    line: Line = None,
    key: Key = None,
    no_input: NoInput = False,
    priority: Annotated[
        int, Option(metavar="N", min=-(1 << 31), max=1 << 31, help="The highest starts first.")
    ] = 0,
) -> int:
    """Queue one command for the service, and print its id."""
    here = ambient()
    request = structs.replace(flags.request(one_command(words, line)), key=key, priority=priority)
    caller = here.caller(flags.policy, flags.workspace)
    data = None if no_input or flags.dry_run else _read_input()
    if data:
        request = structs.replace(request, input=Input(-1, hashlib.sha256(data).hexdigest()))
    request, question = _ask(flags, caller, request)
    if here.has_left():
        return exits.OUR_ERROR
    vault = here.backlog.vault if here.backlog else None
    with closing(History(here.state)) as history:
        result, name = submission.submit(history.database, caller, request, data, question, vault)
    is_accepted = result.replayed or result.status in UNFINISHED
    if flags.json:
        say_json(result.to_dict() | {"approval": name})
    elif is_accepted:
        say(str(result.id))
    else:
        explain(result)
    if name and question:
        prompt.announce(name, question)
    if result.status in UNFINISHED and not (here.backlog or submission.wake_service(here.state)):
        complain(f"job {result.id} waits for a service", "start one with: reach serve")
    return 0 if is_accepted else exits.for_result(result, None)


def _read_input() -> bytes | None:
    data = bytearray()
    for chunk in stdin.chunks(stdin.STILL_READING) if stdin.is_present() else ():
        data += chunk
        if len(data) > submission.MAX_INPUT:
            limit = format_size(submission.MAX_INPUT)
            raise ReachError(f"the queue keeps at most {limit} of input", "let the job read a file")
    return bytes(data) or None


def _ask(flags: JobFlags, caller: Caller, request: Request) -> tuple[Request, Question | None]:
    """The request with its answer, or with the question that is to be parked."""
    here, life = ambient(), flags.approval_life()
    if flags.on_ask == "wait":
        parked: list[Question] = []

        def bind_for_later(question: Question) -> bool:
            parked.append(question)
            return True

        (request,) = Asker(caller, here.state, bind_for_later, life).ask([request])
        return request, next(iter(parked), None)
    if flags.on_ask == "prompt" and (terminal := Terminal.open(here.has_left)):
        with closing(terminal):
            (request,) = Asker(caller, here.state, partial(prompt.ask, terminal)).ask([request])
    return request, None

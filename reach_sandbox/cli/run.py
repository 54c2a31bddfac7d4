"""`reach run`"""

from concurrent.futures import wait
from contextlib import ExitStack
from typing import Annotated

from msgspec import structs

from reach_sandbox.cli import exits, stdin
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import JobFlags, Key, Line, NoInput, Words, one_command, with_flags
from reach_sandbox.cli.parameters import Option
from reach_sandbox.cli.printing import copy_output, explain, flush, say_json
from reach_sandbox.errors import ReachError
from reach_sandbox.options import spool
from reach_sandbox.request import Input, Request
lazy from reach_sandbox.cli.preview import review
lazy from reach_sandbox.cli.session import Session, open_session
lazy from reach_sandbox.job import Job

_LOOK_EVERY = 0.01


@with_flags
def run(
    flags: JobFlags,
    words: Words = None,
    line: Line = None,
    key: Key = None,
    no_input: NoInput = False,
    tty: Annotated[bool, Option("-t", "--tty", help="Give it a terminal of its own.")] = False,
    preview: Annotated[
        bool, Option("--preview", help="Show what it would change, then apply or discard that.")
    ] = False,
) -> int:
    """Run one command."""
    request = flags.request(one_command(words, line))
    if tty and (flags.json or flags.retries or key is not None):
        raise ReachError("--tty goes with none of --json, --key and --retries")
    here = ambient()
    sinks = None if flags.json else (here.stdout, here.stderr)
    request = structs.replace(request, key=key, sinks=sinks, terminal=tty, preview=preview)
    with ExitStack() as stack:
        session = stack.enter_context(open_session(flags, workers=1))
        if (tty or stdin.is_present()) and not (no_input or flags.dry_run):
            source: Input | None = Input(here.stdin)
            if key is not None or flags.retries:
                copy, source = spool(stdin.chunks(stdin.STILL_READING), session.coordinator.state)
                stack.enter_context(copy)
            request = structs.replace(request, input=source)
        (request,) = session.ask([request], offer_preview=True)
        session.catch_signals()
        job = _run_to_end(session, request)
        result = job.result()
        if not flags.json:
            if result.replayed:
                copy_output(result)
            flush()
            explain(result)
        if request.preview:
            return review(session, job, flags.json)
        if flags.json:
            say_json(result.to_dict())
            flush()
    return exits.for_result(result, session.signalled)


def _run_to_end(session: Session, request: Request) -> Job:
    """Ctrl-C is ours until a job is there to receive our keys."""
    takes_keys = request.terminal and request.input
    with ExitStack() as stack:
        if takes_keys and not request.locks:
            stack.enter_context(stdin.raw())
        job = session.submit(request)
        if takes_keys and request.locks:
            while not (job.running() or job.done()):
                wait([job], _LOOK_EVERY)
            stack.enter_context(stdin.raw())
        wait([job])
    return job

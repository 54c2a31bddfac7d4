"""`reach batch` and `reach map`"""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Annotated

from reach_sandbox.cli import exits, stdin
from reach_sandbox.cli.flags import JobFlags, Words, with_flags
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain, copy_output, explain, flush, say_json
from reach_sandbox.cli.progress import Progress
from reach_sandbox.errors import ReachError
from reach_sandbox.request import Request
from reach_sandbox.result import WELL, Result, Status
from reach_sandbox.state import State
lazy from reach_sandbox.batch import Keys
lazy from reach_sandbox.batch_file import read_requests
lazy from reach_sandbox.cli.session import open_session
lazy from reach_sandbox.mapping import request_maker, split_items
lazy from reach_sandbox.stream import Stream

_COUNT_FOR = 0.5
"""Seconds that `map` reads ahead on a terminal, in the hope of a total for the progress bar."""

Jobs = Annotated[
    int | None, Option("-j", "--jobs", metavar="N", help="At once. Default: one for each core.")
]
Name = Annotated[
    str | None,
    Option(
        "--name",
        metavar="NAME",
        help="Remember what is done, so that a second run does only the rest.",
    ),
]


@with_flags
def run_batch(
    flags: JobFlags,
    file: Annotated[str, Argument(help="Shell lines, or .jsonl of requests. - is standard input.")],
    jobs: Jobs = None,
    name: Name = None,
) -> int:
    """Run the commands of a file, one on each line."""
    requests = [request for _, request in read_requests(file, flags.request())]
    requests.sort(key=lambda request: -request.priority)
    if flags.retry_failed and name is None and all(each.key is None for each in requests):
        raise ReachError("--retry-failed needs --name, or nothing is remembered")
    return _run_all(flags, [requests], len(requests), jobs, name)


@with_flags
def run_map(
    flags: JobFlags,
    words: Words = None,
    null: Annotated[bool, Option("-0", "--null", help="NUL ends an item, not a newline.")] = False,
    jobs: Jobs = None,
    name: Name = None,
) -> int:
    """Run a command for each item on standard input.

    {} is the item, {.} it without its extension, {/} its base name, {//} its directory and
    {/.} its base name without the extension.
    """
    if not words:
        raise ReachError("give a command", "for instance: reach map -- wc -l {}")
    if flags.retry_failed and name is None:
        raise ReachError("--retry-failed needs --name, or nothing is remembered")
    make = request_maker(words, flags.request())
    source: Iterator[bytes] = stdin.chunks()
    total = None
    if sys.stderr.isatty():
        ahead, is_all = stdin.read_ahead(_COUNT_FOR)
        source = iter([b"".join(ahead)]) if is_all else chain([b"".join(ahead)], source)
        total = sum(map(len, split_items(ahead, null))) if is_all else None
    lots = (list(map(make, items)) for items in split_items(source, null))
    return _run_all(flags, lots, total, jobs, name)


def _run_all(
    flags: JobFlags,
    lots: Iterable[list[Request]],
    total: int | None,
    jobs: int | None,
    name: str | None,
) -> int:
    """Each lot is asked about as a whole, before any of it starts."""
    started = time.monotonic()
    tally: Counter[Status] = Counter()
    replayed = 0
    with open_session(flags, jobs) as session:
        keys = Keys(name, session.caller.directory)
        answered = (session.ask(list(map(keys.give, lot))) for lot in lots)
        requests = chain.from_iterable(answered)
        stream = Stream(session.coordinator, session.caller, requests, session.lane)
        session.on_stop = lambda _: stream.stop_feeding()
        session.catch_signals()
        progress = Progress(total)
        try:
            for burst in stream:
                with session.screen, progress.advancing(len(burst)):
                    for _, result in burst:
                        tally[result.status] += 1
                        replayed += result.replayed
                        _stop_if_unrecorded(result, session.coordinator.state)
                        _report(result, flags.json)
                    flush()
        finally:
            progress.erase()
    if total and total > tally.total():
        tally[Status.SKIPPED] += total - tally.total()
    all_well = tally.keys() <= WELL
    if sys.stderr.isatty() or not all_well:  # cron mails whatever is printed
        counts = ", ".join(f"{count} {status}" for status, count in tally.most_common())
        earlier = f" ({replayed} from an earlier run)" if replayed else ""
        complain(f"{counts or 'nothing to do'}{earlier} in {time.monotonic() - started:.1f}s")
    if session.signalled:
        return 128 + session.signalled
    return 0 if all_well else exits.NOT_ALL_WELL


def _stop_if_unrecorded(result: Result, state: State) -> None:
    """With the ledger out of order, every other job would say the same."""
    if result.id is None or (result.status is Status.ERROR and state.ledger in result.reason):
        which = f"job {result.id}: " if result.attempts else ""
        raise ReachError(which + result.reason, result.hint)


def _report(result: Result, as_json: bool) -> None:
    if as_json:
        say_json(result.to_dict())
        return
    copy_output(result)
    if result.stdout_bytes[-1:] not in b"\n" and sys.stdout.isatty():
        sys.stdout.buffer.write(b"\n")  # or the progress bar would overwrite it
    if result.hint or result.status not in (Status.OK, Status.SKIPPED):
        flush()
        explain(result, even_if_plain=True)

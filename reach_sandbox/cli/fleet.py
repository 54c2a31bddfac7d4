"""`reach fleet run`, `batch` and `status`"""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Annotated

from msgspec import structs

from reach_sandbox.batch import Keys
from reach_sandbox.batch_file import read_requests
from reach_sandbox.cli import exits
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import (
    FleetFile,
    JobFlags,
    Json,
    Key,
    Line,
    Words,
    one_command,
    with_flags,
)
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain, copy_output, explain, flush, say, say_json
from reach_sandbox.errors import ReachError, require_extra
from reach_sandbox.fleet.members import find_member
from reach_sandbox.fleet.messages import HostResult, Order
from reach_sandbox.fleet.rollout import Dispatch, Rollout
from reach_sandbox.fleet.sender import Sender
from reach_sandbox.fleet.spread import Spread
from reach_sandbox.ledger.database import Database
from reach_sandbox.result import WELL, Status
from reach_sandbox.units import format_duration, parse_duration


@dataclass(frozen=True)
class HostFlags:
    config: FleetFile = None
    hosts: Annotated[list[str] | None, Option(metavar="NAME,...", help="These hosts.")] = None
    label: Annotated[
        list[str] | None, Option(metavar="NAME,...", help="The hosts with all these labels.")
    ] = None
    wait: Annotated[str, Option(metavar="TIME", help="Until a silent host is offline.")] = "15s"

    @contextmanager
    def connect(self, or_all: bool = False) -> Iterator[tuple[Sender, list[str]]]:
        require_extra("celery", "fleet")
        member = find_member("sender", self.config, ambient().environ)
        chosen = member.choose(_split(self.hosts), _split(self.label))
        if not (chosen or or_all):
            raise ReachError("name the hosts", "with --hosts NAME,... or --label NAME")
        with closing(Sender(member, parse_duration(self.wait))) as sender:
            yield sender, chosen or list(member.peers)


@dataclass(frozen=True)
class FleetFlags(JobFlags, HostFlags):
    def __post_init__(self) -> None:
        require_extra("celery", "fleet")
        if self.policy or self.workspace or self.yes or self.yes_critical or self.on_ask == "wait":
            hint = "write an allow rule for your key's name in the hosts' policy"
            raise ReachError("each host has its own policy and workspace, and takes no yes", hint)


@with_flags
def run(
    flags: FleetFlags,
    words: Words = None,
    line: Line = None,
    key: Key = None,
    at_once: Annotated[int, Option(metavar="N", min=1, help="Hosts at a time.")] = 32,
    max_failures: Annotated[
        int | None, Option(metavar="N", min=1, help="Start no more hosts after so many.")
    ] = None,
) -> int:
    """Run one command on each host."""
    request = structs.replace(flags.request(one_command(words, line)), key=key or _made_up())
    with flags.connect() as (sender, hosts):
        rollout, width = Rollout(sender), max(map(len, hosts))
        bursts = rollout.run(hosts, request, at_once, max_failures)
        again = f"--key {request.key}"
        return _follow(rollout, bursts, flags.json, lambda one: _show_row(one, width), again)


@with_flags
def batch(
    flags: FleetFlags,
    file: Annotated[str, Argument(help="Shell lines, or .jsonl of requests.")],
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="So that a second run does the rest.")
    ] = None,
) -> int:
    """Spread the commands of a file over the hosts."""
    keys = Keys(name := name or _made_up(), lambda request: request.cwd or "")
    requests = [keys.give(request) for _, request in read_requests(file, flags.request())]
    requests.sort(key=lambda request: -Order.of(request).priority)  # which also checks each
    with flags.connect() as (sender, hosts), closing(Database(ambient().state)) as database:
        spread = Spread(sender, database)
        code = _follow(spread, spread.run(hosts, requests), flags.json, _show_job, f"--name {name}")
    for reason in spread.absent.values():
        complain(reason)
    return code


@with_flags
def status(flags: HostFlags, json: Json = False) -> int:
    """Show which hosts answer. Exits 1 if one does not."""
    with flags.connect(or_all=True) as (sender, hosts):
        greetings = {host: sender.greet(host) for host in hosts}
        for host, greeting in greetings.items():
            reply, labels = greeting.result(), sender.member.peers[host].labels
            if json:
                about = {"online": not reply.refusal, "reason": reply.refusal, "labels": labels}
                say_json({"host": host, **about, "policy": reply.policy, "jobs": reply.unfinished})
            else:
                state = reply.refusal or f"online, {reply.unfinished} jobs, policy {reply.policy}"
                say(f"{host:<{max(map(len, hosts))}}  [{','.join(labels)}]  {state}")
    return int(any(greeting.result().refusal for greeting in greetings.values()))


def _follow(
    dispatch: Dispatch,
    bursts: Iterable[list[HostResult]],
    as_json: bool,
    show: Callable[[HostResult], None],
    again: str,
) -> int:
    signals, tally, began = list[int](), Counter[Status](), time.monotonic()

    def stop(number: int) -> None:
        signals.append(number)
        dispatch.stop()

    ambient().on_stop_signal(stop)
    for burst in bursts:
        for result in burst:
            tally[result.status] += 1
            say_json(result.to_dict()) if as_json else show(result)
        flush()
    if not (all_well := tally.keys() <= WELL):
        counts = ", ".join(f"{count} {status}" for status, count in tally.most_common())
        took = format_duration(time.monotonic() - began)
        complain(f"{counts} in {took}", f"to go on without repeating any: {again}")
    return 128 + signals[0] if signals else 0 if all_well else exits.NOT_ALL_WELL


def _show_row(result: HostResult, width: int) -> None:
    code = "-" if result.exit_code is None else result.exit_code
    note = "replayed" if result.replayed else result.reason * (result.exit_code is None)
    took = format_duration(result.duration_s)
    say(f"{result.host:<{width}}  {result.status:<14}  {code:>3}  {took:>6}  {note}".rstrip())
    for line in (*result.stdout.splitlines(), *result.stderr.splitlines()):
        say(f"  | {line.expandtabs()}")
    if result.truncated:
        say(f"  only part of the output is here: see job {result.id} on {result.host}")


def _show_job(result: HostResult) -> None:
    copy_output(result)
    explain(result, even_if_plain=True, where=result.host)


def _split(lists: list[str] | None) -> list[str]:
    return [name.strip() for each in lists or () for name in each.split(",")]


def _made_up() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(4).hex()}"

"""`reach show`, `resolve` and `gc`"""

import os
from collections.abc import Callable
from contextlib import closing
from typing import Annotated, Literal

from reach_sandbox.cli.flags import Json, Workspace
from reach_sandbox.cli.page_file import check_destination
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.display import spelled
from reach_sandbox.errors import ReachError
from reach_sandbox.result import Status
from reach_sandbox.state import State
from reach_sandbox.units import format_size, parse_duration, parse_size
lazy from reach_sandbox.caller import user_name
lazy from reach_sandbox.cli.show_many import show_many
lazy from reach_sandbox.ledger.garbage import collect
lazy from reach_sandbox.ledger.history import History, Record
lazy from reach_sandbox.pool.caches import trim_caches
lazy from reach_sandbox.preview.view import sweep
lazy from reach_sandbox.runbooks.record import RunRecord
lazy from reach_sandbox.runbooks.store import find_run
lazy from reach_sandbox.runbooks.timeline_batch import Batch, find_batch

JobName = Annotated[str, Argument(metavar="ID|KEY", show_default=False)]

_RESOLUTIONS = {"ok": Status.OK, "failed": Status.FAILED, "not-run": Status.SKIPPED}


def show(
    name: Annotated[str, Argument(metavar="ID|KEY|BATCH", show_default=False)],
    kind: Annotated[
        Literal["job", "run", "batch"] | None, Option(help="Which is meant, if several share it.")
    ] = None,
    workspace: Workspace = None,
    json: Json = False,
    html: Annotated[
        str | None, Option(metavar="FILE", help="Write the timeline of a run or batch here.")
    ] = None,
) -> int:
    """Show all that is recorded of a job, a runbook's run or a named batch."""
    if html is not None:
        check_destination(html)
    with closing(open_history()) as history:
        found = _look_up(history, name, key_space(workspace), kind)
        if not isinstance(found, Record):
            show_many(found, history, json, html)
        elif html:
            raise ReachError(f"{name} is one job", "--html takes a run's key or a batch's name")
        elif json:
            say_json(found.to_dict())
        else:
            _describe(found)
    return 0


def resolve(
    job: JobName,
    outcome: Annotated[
        Literal["ok", "failed", "not-run"],
        Option("--as", help="What became of it. After not-run, its key can run again."),
    ],
    workspace: Workspace = None,
    json: Json = False,
) -> int:
    """Settle a job that a crash left unknown."""
    with closing(open_history()) as history:
        found = history.find(job, key_space(workspace)).result
        resolved = history.resolve(found.id or 0, _RESOLUTIONS[outcome], user_name())
    if json:
        say_json(resolved.to_dict())
    else:
        say(f"job {resolved.id} is now {resolved.status}")
    return 0


def gc(
    older_than: Annotated[str, Option(metavar="TIME", help="Drop jobs older than this.")] = "30d",
    max_size: Annotated[str, Option(metavar="SIZE", help="Then drop the oldest to fit.")] = "1G",
    max_cache: Annotated[str, Option(metavar="SIZE", help="The same for tool caches.")] = "10G",
    json: Json = False,
) -> int:
    """Free disk space. Keys stay used, and unknown jobs stay."""
    age, size, cache_size = parse_duration(older_than), parse_size(max_size), parse_size(max_cache)
    caches = trim_caches(os.environ, age, cache_size)
    done = collect(State.find(os.environ), age, size)
    if json:
        say_json(done._asdict() | {"caches": caches._asdict()})
    else:
        sizes = f"{format_size(done.size_before)} is now {format_size(done.size_after)}"
        say(f"removed {done.removed} jobs and the output of {done.stripped} keyed ones: {sizes}")
        say(f"removed {caches.removed} tool caches, and {format_size(caches.size_after)} remain")
    return 0


def open_history() -> History:

    sweep(state := State.find(os.environ))
    return History(state)


def key_space(workspace: str | None) -> str:
    return os.path.realpath(workspace or ".")


def _look_up(
    history: History, name: str, workspace: str, kind: str | None
) -> Record | RunRecord | Batch:

    finders: dict[str, Callable[[], Record | RunRecord | Batch | None]] = {
        "job": lambda: history.named(name, workspace),
        "run": lambda: find_run(history.database.state, workspace, name),
        "batch": lambda: find_batch(history.database, name, workspace),
    }
    found = {each: it for each, find in finders.items() if kind in (None, each) and (it := find())}
    if "run" in found:
        found.pop("batch", None)  # its own jobs
    if len(found) > 1:
        choices = " or ".join(f"--kind {each}" for each in found)
        raise ReachError(f"{name!r} names a {' and a '.join(found)}", f"add {choices}")
    if found:
        return found.popitem()[1]
    if kind in (None, "job") and (refused := history.last_to_ask(name, workspace)):
        return refused
    raise ReachError(
        f"no {kind or 'job, run or batch'} has the id or key {name!r}",
        f"a key belongs to its workspace, here {workspace}; see `reach log` or `reach book list`",
    )


def _describe(record: Record) -> None:
    result, decision = record.result, record.decision or {}
    usage = f"{result.duration_s:.3f}s, {result.cpu_s:.3f}s of CPU, {format_size(result.max_rss)}"
    fields = [
        ("job", result.id),
        ("command", spelled(result.command)),
        ("status", result.status),
        ("preview", result.preview),
        ("exit code", result.exit_code),
        ("reason", result.reason),
        ("next", result.hint),
        ("key", result.key),
        ("batch", record.batch),
        ("asked", f"{record.created:%Y-%m-%d %H:%M:%S %z} by {record.subject} in {record.cwd}"),
        ("verdict", result.verdict and f"{result.verdict} (risk: {result.risk})"),
        *(("rule", rule) for rule in decision.get("rules", ())),
        *(("grant", f"{kind}: {what}") for kind, what in decision.get("grant", {}).items()),
        ("policy", record.policy),
        ("approved", record.approved_by and f"by {record.approved_by}"),
        ("isolation", result.isolation),
        *(("started", command) for command in result.started),
        ("attempts", result.attempts if result.attempts > 1 else None),
        ("used", usage if result.duration_s else None),
        ("stdout in", result.stdout_path),
        ("stderr in", result.stderr_path),
        ("output", "not all of it is shown" if result.truncated else None),
    ]
    for label, value in fields:
        if value not in (None, ""):
            say(f"{label:<10} {value}")
    for label, text in (("stdout", result.stdout), ("stderr", result.stderr)):
        if text:
            say(f"--- {label}")
            for line in text.removesuffix("\n").split("\n"):
                say(line.expandtabs())

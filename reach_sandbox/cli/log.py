"""`reach log`"""

import os
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

from reach_sandbox.cli import exits
from reach_sandbox.cli.flags import Json, with_flags
from reach_sandbox.cli.parameters import Option
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.cli.records import open_history
from reach_sandbox.display import shortened, spelled
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import verification
from reach_sandbox.ledger.history import Filter, Record
from reach_sandbox.policy.model import Risk, Verdict
from reach_sandbox.result import Status
from reach_sandbox.units import parse_time


@dataclass(frozen=True)
class FilterFlags:
    status: Annotated[
        list[Status] | None, Option("--status", metavar="STATUS", help="Only these.")
    ] = None
    verdict: Annotated[list[Verdict] | None, Option(help="Only these.")] = None
    risk: Annotated[list[Risk] | None, Option(help="Only these.")] = None
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Only this batch.")] = None
    since: Annotated[str | None, Option(metavar="TIME", help="A date, a time, or 2h ago.")] = None
    until: Annotated[str | None, Option(metavar="TIME", help="Only before this.")] = None
    user: Annotated[str | None, Option(metavar="NAME", help="Only what this user asked.")] = None
    approved: Annotated[bool, Option("--approved", help="Only what someone approved.")] = False
    workspace: Annotated[str | None, Option(metavar="DIR", help="Only this workspace.")] = None
    digest: Annotated[str | None, Option(metavar="HEX", help="Only under this policy.")] = None
    match: Annotated[str | None, Option(metavar="TEXT", help="Only commands with this.")] = None

    def filter(self) -> Filter:
        return Filter(
            statuses=tuple(self.status or ()),
            verdicts=tuple(self.verdict or ()),
            risks=tuple(self.risk or ()),
            batch=self.name,
            since=None if self.since is None else parse_time(self.since),
            until=None if self.until is None else parse_time(self.until),
            subject=self.user,
            approved=self.approved,
            workspace=self.workspace and os.path.realpath(self.workspace),
            policy=self.digest,
            text=self.match,
        )


@with_flags
def log(
    flags: FilterFlags,
    count: Annotated[
        int | None,
        Option("-n", metavar="N", min=0, max=1 << 62, help="The last N. Default: 20."),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every job that matches.")] = False,
    verify: Annotated[bool, Option("--verify", help="Look for edited or removed jobs.")] = False,
    anchor: Annotated[
        str | None, Option(metavar="HEAD", help="A head that --verify printed earlier.")
    ] = None,
    json: Json = False,
) -> int:
    """List the latest jobs, refused ones too, or verify the whole record."""
    only = flags.filter()
    if verify or anchor is not None:
        if only != Filter() or count is not None:
            raise ReachError("--verify checks the whole ledger, and takes no filter")
        return _verify(anchor, json)
    if everything and count is not None:
        raise ReachError("give either -n or --all")
    if count is None and not everything and only.since is None:  # --since sets its own bound
        count = 20
    with closing(open_history()) as history:
        for record in history.latest(count, only):
            if json:
                say_json(record.to_dict())
            else:
                say(_line(record))
    return 0


def _line(record: Record) -> str:
    result = record.result
    code = "" if result.exit_code is None else result.exit_code
    return (
        f"{result.id:>6}  {record.created:%Y-%m-%d %H:%M:%S}  {result.status:<14} {code:>3}"
        f" {result.duration_s:>8.2f}s  {shortened(spelled(result.command), 100)}"
        + (f"  (preview, {result.preview})" if result.preview else "")
    )


def _verify(anchor: str | None, as_json: bool) -> int:
    with closing(open_history()) as history:
        records, head, damage = verification.verify(history.database, anchor)
    if as_json:
        found = [each._asdict() for each in damage]
        say_json({"intact": not damage, "records": records, "head": head, "damage": found})
    else:
        for each in damage:
            say(each.problem)
        say(f"{'damaged' if damage else 'intact'}: {records} records")
        if head:
            say(f"head: {head}")
    return exits.NOT_ALL_WELL if damage else 0

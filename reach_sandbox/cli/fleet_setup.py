"""`reach fleet init` and `worker`"""

import os
import time
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from reach_sandbox.caller import Caller, user_name
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import FleetFile, Policy
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain, say
from reach_sandbox.errors import require_extra
from reach_sandbox.fleet.members import find_member, fleet_directory
lazy from reach_sandbox.fleet.founding import found
lazy from reach_sandbox.service.fleet_worker import FleetWorker


def init(
    hosts: Annotated[list[str] | None, Argument(metavar="[HOST[:LABEL,...]]...")] = None,
    broker: Annotated[str | None, Option(metavar="URL", help="Of Redis or RabbitMQ.")] = None,
    sender: Annotated[
        list[str] | None, Option(metavar="NAME", help="A policy's subject. Default: your name.")
    ] = None,
    into: Annotated[str | None, Option(metavar="DIR", help="For the files.")] = None,
) -> int:
    """Make a file with a key for each sender and each host. Run it again to add more."""
    require_extra("celery", "fleet")
    folder = Path(into or fleet_directory(ambient().environ)).absolute()
    written = (each.partition(":") for each in hosts or ())
    labelled = {name: labels.split(",") if labels else [] for name, _, labels in written}
    senders = sender or ([] if any(folder.glob("*.sender.yaml")) else [user_name()])
    for path in found(folder, broker, senders, labelled):
        say(str(path))
    return 0


def worker(
    workspace: Annotated[str, Option(metavar="DIR", help="Where jobs work, and their keys count.")],
    policy: Policy = None,
    config: FleetFile = None,
) -> int:
    """Pass the fleet's requests to this host's `reach serve`."""
    require_extra("celery", "fleet")
    here, top = ambient(), os.path.realpath(workspace)
    member = find_member("host", config, here.environ)

    @lru_cache(maxsize=64)
    def make_caller(sender: str, _second: int) -> Caller:
        return Caller(policy, top, here.state, here.environ, top, subject=sender)

    def caller_for(sender: str) -> Caller:
        return make_caller(sender, int(time.monotonic()))

    caller_for(member.name)  # a broken policy stops it now, when someone is watching
    FleetWorker(member.path, here.state, caller_for, complain).run()
    return 0

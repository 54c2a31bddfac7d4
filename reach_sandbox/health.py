"""Finds out what this host can enforce, by running real jobs in a scratch directory."""

import os
import platform
import tempfile
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from reach_sandbox.api import Reach
from reach_sandbox.caller import Caller
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.history import History
from reach_sandbox.result import Status
from reach_sandbox.state import State
from reach_worker import landlock


class Finding(NamedTuple):
    topic: str
    state: str
    """ok, warning or broken."""
    detail: str


def examine(policy: str | None, workspace: str | None, state: State) -> Iterator[Finding]:
    host = f"{platform.system()} {platform.release()} {platform.machine()}"
    yield Finding("host", "ok", f"{host}, Python {platform.python_version()}")
    yield _landlock()
    yield from _jobs()
    yield from _policy(policy, workspace, state)
    yield _ledger(state)


def _landlock() -> Finding:
    abi = landlock.abi()
    if not abi:
        return Finding("landlock", "broken", "missing: it takes Linux 5.13, with landlock in lsm=")
    if abi < landlock.ABI_UNIX_SOCKETS:
        return Finding("landlock", "ok", f"ABI {abi}; before ABI 9, jobs get no Unix sockets")
    return Finding("landlock", "ok", f"ABI {abi}")


def _jobs() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as scratch:
        os.mkdir(workspace := f"{scratch}/workspace")
        with Reach("default", workspace, state_dir=f"{scratch}/state") as reach:
            reader, writer = reach.run("echo | cat"), reach.run(["touch", "probe"])
    if not reader.ok:
        yield Finding("jobs", "broken", reader.reason)
        return
    yield Finding("jobs", "ok", "a shell line ran under Landlock and seccomp")
    if not writer.ok:
        yield Finding("isolation", "broken", writer.reason)
    elif writer.isolation == "full":
        yield Finding("isolation", "ok", "full: writers and code run in namespaces")
    else:
        yield Finding(
            "isolation",
            "warning",
            "basic: this host refuses namespaces, so code runs only under `isolation: basic`."
            " Allow unprivileged user namespaces, or give the container CAP_SYS_ADMIN",
        )


def _policy(policy: str | None, workspace: str | None, state: State) -> Iterator[Finding]:
    try:
        caller = Caller(policy, workspace, state, os.environ)
    except ReachError as error:
        yield Finding("policy", "broken", error.message)
        return
    yield Finding("policy", "ok", f"{caller.policy.name}, for the user {caller.subject}")
    if caller.workspace:
        yield Finding("workspace", "ok", caller.workspace)
    else:
        yield Finding("workspace", "warning", f"none: to work in {caller.cwd}, use --workspace")


def _ledger(state: State) -> Finding:
    try:
        with closing(History(state)) as history:
            unknown = sum(1 for _ in history.latest(None, [Status.UNKNOWN]))
    except ReachError as error:
        return Finding("ledger", "broken", error.message)
    if unknown:
        return Finding("ledger", "warning", f"{unknown} unknown: see `reach log --status unknown`")
    return Finding("ledger", "ok", state.ledger)

"""Finds out what this host can enforce, by running real jobs in a scratch directory."""

import os
import platform
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from reach_sandbox.api import Reach
from reach_sandbox.caller import Caller
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.history import Filter, History
from reach_sandbox.result import Status
from reach_sandbox.state import State
from reach_worker import landlock
from reach_worker.cgroups import DELEGATED, JOB_PREFIX
from reach_worker.gaps import gaps
from reach_worker.probe import unsupported

_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")
_NAMESPACE_SWITCHES = {  # the value that refuses them, and one that allows them
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0"),
    "kernel.unprivileged_userns_clone": ("0", "1"),
    "user.max_user_namespaces": ("0", "15000"),
}


class Finding(NamedTuple):
    topic: str
    state: str
    """ok, note, warning or broken."""
    detail: str
    remedy: str = ""


def examine(policy: str | None, workspace: str | None, state: State) -> Iterator[Finding]:
    if reason := unsupported():
        yield Finding("host", "broken", reason, "`reach check` works here")
        yield from _policy(policy, workspace, state)
        return
    host = f"{platform.system()} {platform.release()} {platform.machine()}"
    yield Finding("host", "ok", f"{host}, Python {platform.python_version()}")
    yield _landlock()
    yield from _jobs()
    yield from _policy(policy, workspace, state)
    yield _ledger(state)


def _landlock() -> Finding:
    abi = landlock.abi()
    if not abi:
        remedy = "use Linux 5.13 or later, with landlock in its lsm= list"
        return Finding("landlock", "broken", "missing, so nothing runs confined", remedy)
    if abi < landlock.ABI_UNIX_SOCKETS:
        detail = f"ABI {abi}: seccomp and mounts stand in for what it lacks"
        return Finding("landlock", "ok", detail, "a kernel with ABI 9 (Linux 7.1) needs neither")
    return Finding("landlock", "ok", f"ABI {abi}")


def _jobs() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as scratch:
        os.mkdir(workspace := f"{scratch}/workspace")
        with Reach("default", workspace, state_dir=f"{scratch}/state") as reach:
            reader, writer = reach.run("echo | cat"), reach.run(["touch", "probe"])
            placed = reach.run(["cat", "/proc/self/cgroup"], unconfined=True, yes=True)
    if not reader.ok:
        yield Finding("jobs", "broken", reader.reason)
        return
    yield Finding("jobs", "ok", "a shell line ran under Landlock and seccomp")
    if not writer.ok:
        yield Finding("isolation", "broken", writer.reason)
        return
    namespaces, cgroups = writer.isolation == "full", JOB_PREFIX in placed.stdout
    yield _isolation(namespaces)
    yield _limits(cgroups)
    for gap in gaps(landlock.abi(), namespaces, cgroups):
        yield Finding("gap", "note", f"{gap.label}: {gap.value}")


def _isolation(namespaces: bool) -> Finding:
    if namespaces:
        return Finding("isolation", "ok", "full: writers and code run in namespaces")
    detail = "basic: no namespaces here, so code asks unless the policy says `isolation: basic`"
    return Finding("isolation", "warning", detail, _way_to_namespaces())


def _way_to_namespaces() -> str:
    if any(map(os.path.exists, _CONTAINER_MARKS)):
        return (
            "run the container as a user other than root, with --security-opt seccomp=unconfined"
            " --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
        )
    for name, (closed, opened) in _NAMESPACE_SWITCHES.items():
        with suppress(OSError):
            if Path("/proc/sys", *name.split(".")).read_text().strip() == closed:
                return f"as root, for every program: sysctl {name}={opened}"
    return "allow user namespaces: a seccomp filter or RestrictNamespaces= may be refusing them"


def _limits(cgroups: bool) -> Finding:
    if cgroups:
        return Finding("limits", "ok", "the kernel enforces them, in a cgroup for each job")
    if named := os.environ.get(DELEGATED):
        remedy = "name a cgroup v2 of yours with the memory and pids controllers and no processes"
        return Finding("limits", "warning", f"sampled: cannot use {DELEGATED}={named}", remedy)
    remedy = f"{DELEGATED}=. systemd-run --user --scope -p Delegate=yes reach ..."
    return Finding("limits", "ok", "sampled: no cgroup v2 is delegated to us", remedy)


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
            unknown = sum(1 for _ in history.latest(None, Filter([Status.UNKNOWN])))
    except ReachError as error:
        return Finding("ledger", "broken", error.message)
    if unknown:
        return Finding("ledger", "warning", f"{unknown} unknown: see `reach log --status unknown`")
    return Finding("ledger", "ok", state.ledger)

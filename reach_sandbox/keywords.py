"""The keyword arguments of the Python interface, and the request that they make."""

import os
from collections.abc import Mapping, Sequence
from typing import TypedDict

from reach_sandbox.caller import PathLike
from reach_sandbox.options import (
    Duration,
    Paths,
    Size,
    Words,
    as_command,
    make_limits,
    make_needs,
    several,
)
from reach_sandbox.policy.model import Limits
from reach_sandbox.request import Consent, IfBusy, Request, Retry


class Access(TypedDict, total=False):
    """Asks for more than the command shows that it needs. Policy or approval decides."""

    read: Paths
    write: Paths
    net: str | Sequence[str]
    socket: Paths
    secret: str | Sequence[str]
    secret_file: str | Sequence[str]
    credentials: bool
    unconfined: bool


class Options(Access, total=False):
    """What `run`, `submit`, `arun`, `map` and `stream` take beside the command."""

    cwd: PathLike | None
    env: Mapping[str, str] | None
    repeatable: bool
    retry_failed: bool
    locks: str | Sequence[str]
    if_busy: IfBusy
    priority: int
    retries: int | Retry
    timeout: Duration | None
    grace: Duration | None
    cpu: Duration | None
    memory: Size | None
    procs: int | None
    file_size: Size | None
    yes: bool
    yes_critical: bool
    dry_run: bool


class SingleOptions(Options, total=False):
    key: str | None
    input: str | bytes | None


_ACCESS = Access.__optional_keys__


def make_request(command: Words | Request, options: SingleOptions) -> Request:
    if isinstance(command, Request):
        if options:
            raise TypeError("a Request carries its own options")
        return command
    if not options:
        return Request(as_command(command))
    if unknown := options.keys() - SingleOptions.__optional_keys__:
        raise TypeError(f"unknown option {unknown.pop()!r}")
    cwd, locks, retries = options.get("cwd"), options.get("locks", ()), options.get("retries", 0)
    return Request(
        as_command(command),
        cwd=None if cwd is None else os.fspath(cwd),
        env=dict(options.get("env") or {}),
        key=options.get("key"),
        repeatable=options.get("repeatable", False),
        retry_failed=options.get("retry_failed", False),
        locks=(locks,) if isinstance(locks, str) else tuple(locks),
        if_busy=options.get("if_busy", "wait"),
        priority=int(options.get("priority", 0)),
        limits=make_limits(**{name: options.get(name) for name in Limits.__struct_fields__}),  # type: ignore[arg-type]
        retry=retries if isinstance(retries, Retry) else Retry(retries),
        secret_files=several(options.get("secret_file", ())),
        consent=Consent(
            high=options.get("yes", False),
            critical=options.get("yes_critical", False),
        ),
        needs=make_needs(**{name: options[name] for name in options.keys() & _ACCESS}),  # type: ignore[literal-required]
        dry_run=options.get("dry_run", False),
    )

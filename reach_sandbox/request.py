"""What a caller asks for."""

import hashlib
import json
import os
import random
import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from reach_sandbox.approval import Approval
from reach_sandbox.effects.model import Command
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.model import Decision, Grant, Limits, Risk
from reach_sandbox.result import Result

MAX_LOCKS = 64
MAX_NAME = 1024
_MAX_BATCH_NAME = 256

IfBusy = Literal["wait", "skip"]


class Retry(Struct, frozen=True):
    """When to run a job again after it has failed or timed out."""

    times: int = 0
    delay: float = 1.0
    """Seconds before the first retry. It doubles each time, up to `max_delay`."""
    max_delay: float = 60.0
    exit_codes: tuple[int, ...] = ()
    stderr: str | None = None
    """A regular expression. With neither this nor `exit_codes`, any failure is retried."""

    def __post_init__(self) -> None:
        if self.times < 0 or self.delay < 0 or self.max_delay < 0:
            raise ReachError("the number of retries and their delay cannot be negative")
        try:
            re.compile(self.stderr or "")
        except re.error as error:
            raise ReachError(f"{self.stderr!r} is not a regular expression: {error}") from None

    def wanted(self, result: Result) -> bool:
        if result.attempts > self.times:
            return False
        if self.stderr is not None and re.search(self.stderr, result.stderr, re.MULTILINE):
            return True
        return result.exit_code in self.exit_codes or (self.stderr is None and not self.exit_codes)

    def pause(self, attempts: int) -> float:
        """Jittered, so that jobs that failed together do not come back together."""
        longest = min(self.delay * 2.0 ** min(attempts - 1, 64), max(self.max_delay, self.delay))
        return random.uniform(longest / 2, longest)


class Input(Struct, frozen=True):
    """A descriptor for the job to read. It stays open until the job is done."""

    fd: int
    digest: str | None = None
    """Set for a spooled copy, which can be read again from its start."""


class Consent(Struct, frozen=True):
    """What the caller says yes to in advance."""

    high: bool = False
    critical: bool = False


class Request(Struct, frozen=True, omit_defaults=True):
    command: Command
    cwd: str | None = None
    """Relative to the caller's directory."""
    env: Mapping[str, str] = {}
    input: Input | None = None
    sinks: tuple[int, int] | None = None
    """Descriptors to stream standard output and error to."""
    terminal: bool = False
    """Put a terminal of the job's own between `input` and the first of `sinks`."""
    secret_files: tuple[str, ...] = ()
    """Those of `needs.secret` that it finds in a file, named by NAME_FILE, and not in NAME."""
    key: str | None = None
    batch: str | None = None
    repeatable: bool = False
    retry_failed: bool = False
    locks: tuple[str, ...] = ()
    if_busy: IfBusy = "wait"
    priority: int = 0
    limits: Limits = Limits()
    retry: Retry = Retry()
    needs: Grant = Grant()
    """More access than the command shows that it needs. Policy or approval decides."""
    consent: Consent = Consent()
    approval: Approval | None = None
    declined: bool = False
    """Someone was asked, and said no."""
    dry_run: bool = False
    preview: bool = False
    """Run on a copy-on-write view of the workspace. Approval and the key wait for the apply."""
    flaw: str | None = None
    """Why whoever built this request would not have it run. It is recorded as an error."""
    keeps: tuple[int, ...] = ()
    """Descriptors of locks that the caller holds, which must outlast the job if the caller dies."""
    ticket: int | None = None
    """For a submitted job, the id that it has in the ledger already."""

    def __post_init__(self) -> None:
        _check_command(self.command)
        if self.cwd is not None:
            _check_passable("the directory", self.cwd)
        for name, value in self.env.items():
            if not name or "=" in name:
                raise ReachError(f"{name!r} cannot be set as an environment variable")
            _check_passable(f"the variable {name!r}", name + value)
        if len(self.locks) > MAX_LOCKS:
            raise ReachError(f"a job can hold at most {MAX_LOCKS} locks")
        for name in self.locks:
            _check_name("a lock's name", name)
        if self.batch is not None:
            _check_name("a batch's name", self.batch, _MAX_BATCH_NAME)
        if self.key is not None:
            _check_name("a key", self.key)
        if self.if_busy not in ("wait", "skip"):
            raise ReachError(f"if_busy is 'wait' or 'skip', not {self.if_busy!r}")

    def consents_to(self, decision: Decision) -> bool:
        """A yes given in advance gives a secret or lifts the sandbox only on request."""
        grant, needs, consent = decision.grant, self.needs, self.consent
        if grant.unconfined > needs.unconfined or not set(grant.secret) <= set(needs.secret):
            return False
        return consent.critical or (consent.high and decision.risk is not Risk.CRITICAL)

    def identity(self, cwd: str) -> str:
        """What makes two requests the same one: never the policy or the limits."""
        spooled = self.input.digest if self.input else None
        described = json.dumps([self.command, cwd, sorted(self.env.items()), spooled])
        return hashlib.sha256(described.encode()).hexdigest()


def _check_command(command: Command) -> None:
    text = command if isinstance(command, str) else " ".join(command)
    if not text.strip() or not command[0]:
        raise ReachError("the command is empty")
    _check_passable("the command", text)


def _check_passable(what: str, text: str) -> None:
    if "\0" in text:
        raise ReachError(f"{what} holds a NUL byte, which no program can receive")
    _check_encodable(what, text)


def _check_name(what: str, name: str, longest: int = MAX_NAME) -> None:
    if not 0 < len(name) <= longest:
        raise ReachError(f"{what} must have 1 to {longest} characters")
    _check_encodable(what, name)


def _check_encodable(what: str, text: str) -> None:
    try:
        os.fsencode(text)
    except UnicodeEncodeError as error:
        raise ReachError(f"{what} holds {text[error.start]!r}, which cannot be encoded") from None

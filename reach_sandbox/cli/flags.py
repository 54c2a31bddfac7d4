"""The options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, Literal

from msgspec import structs

from reach_sandbox.approval import APPROVE_WITHIN
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.effects.model import Command
from reach_sandbox.errors import ReachError
from reach_sandbox.options import make_limits, make_needs
from reach_sandbox.request import Consent, IfBusy, Request, Retry
from reach_sandbox.units import parse_duration


def _text(*names: str, metavar: str, help: str) -> Any:
    return Option(*names, metavar=metavar, help=help)


Policy = Annotated[str | None, _text(metavar="NAME|FILE", help="A shipped policy, or a file.")]
Workspace = Annotated[str | None, _text(metavar="DIR", help="Default: the current directory.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line, and nothing else.")]
Words = Annotated[list[str] | None, Argument(metavar="-- PROGRAM ARG...", show_default=False)]
Key = Annotated[
    str | None,
    _text("--key", metavar="KEY", help="Run at most once; after that, replay the result."),
]
AdapterFiles = Annotated[list[str] | None, _text(metavar="FILE", help="Offer these as tools too.")]
FleetFile = Annotated[str | None, _text("--config", metavar="FILE", help="Your file from init.")]
NoInput = Annotated[bool, Option("-n", "--no-input", help="Give it no input.")]
Line = Annotated[str | None, _text("-c", metavar="LINE", help="A shell line, in place of PROGRAM.")]


@dataclass(frozen=True)
class PlaceFlags:
    policy: Policy = None
    workspace: Workspace = None
    json: Json = False


@dataclass(frozen=True)
class SessionFlags(PlaceFlags):
    yes: Annotated[bool, Option("--yes", "-y", help="Approve what is of high risk.")] = False
    yes_critical: Annotated[
        bool, Option("--yes-critical", help="Approve what is of critical risk too.")
    ] = False
    on_ask: Annotated[
        Literal["prompt", "refuse", "wait"],
        Option(help="Ask at the terminal, never ask, or wait for `reach approve`."),
    ] = "prompt"
    approve_within: Annotated[
        str | None, _text(metavar="TIME", help="When a waiting question expires. Default: 12h.")
    ] = None

    def consent(self) -> Consent:
        return Consent(self.yes, self.yes_critical)

    def approval_life(self) -> float | None:
        """Seconds from a question until its job must have started."""
        if self.on_ask == "wait":
            return parse_duration(self.approve_within or APPROVE_WITHIN)
        if self.approve_within is not None:
            raise ReachError("--approve-within needs --on-ask wait")
        return None


@dataclass(frozen=True)
class JudgeFlags(PlaceFlags):
    env: Annotated[
        list[str] | None, _text("--env", "-e", metavar="NAME[=VALUE]", help="Pass a variable.")
    ] = None
    read: Annotated[list[str] | None, _text(metavar="PATH", help="Ask to read this too.")] = None
    write: Annotated[list[str] | None, _text(metavar="PATH", help="Ask to write this too.")] = None
    net: Annotated[
        list[str] | None, _text(metavar="HOST[:PORT]", help="Ask for this host, or for `any`.")
    ] = None
    socket: Annotated[list[str] | None, _text(metavar="PATH", help="Ask for a Unix socket.")] = None
    secret: Annotated[
        list[str] | None, _text(metavar="NAME", help="Ask to pass this variable as a secret.")
    ] = None
    secret_file: Annotated[
        list[str] | None, _text(metavar="NAME", help="The same, in a file that NAME_FILE names.")
    ] = None
    credentials: Annotated[
        bool, Option("--credentials", help="Ask for the keys that the program logs in with.")
    ] = False
    unconfined: Annotated[bool, Option("--unconfined", help="Ask to run with no sandbox.")] = False

    def request(self, command: Command = "true") -> Request:
        needs = make_needs(
            self.read or (),
            self.write or (),
            self.net or (),
            self.socket or (),
            self.secret or (),
            self.secret_file or (),
            self.credentials,
            self.unconfined,
        )
        env = dict(map(_variable, self.env or ()))
        return Request(command, env=env, needs=needs, secret_files=tuple(self.secret_file or ()))


@dataclass(frozen=True)
class JobFlags(JudgeFlags, SessionFlags):
    dry_run: Annotated[bool, Option("--dry-run", help="Judge, and run nothing.")] = False
    repeatable: Annotated[
        bool, Option("--repeatable", help="It may run again if it was cut off.")
    ] = False
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Run again where the stored result is a failure.")
    ] = False
    lock: Annotated[list[str] | None, _text(metavar="NAME", help="Hold this lock.")] = None
    if_busy: Annotated[IfBusy, Option(help="When a lock or the key is taken.")] = "wait"
    timeout: Annotated[str | None, _text(metavar="TIME", help="Wall time. Default: 1h.")] = None
    grace: Annotated[
        str | None, _text(metavar="TIME", help="From SIGTERM to SIGKILL. Default: 10s.")
    ] = None
    cpu: Annotated[str | None, _text(metavar="TIME", help="CPU time of all processes.")] = None
    memory: Annotated[
        str | None, _text(metavar="SIZE", help="For all processes. Default: half the machine's.")
    ] = None
    procs: Annotated[int | None, _text(metavar="N", help="Processes. Default: 4096.")] = None
    file_size: Annotated[str | None, _text(metavar="SIZE", help="For any one file.")] = None
    retries: Annotated[int, _text(metavar="N", help="Run again after a failure or timeout.")] = 0
    retry_delay: Annotated[str, _text(metavar="TIME", help="The first pause. It doubles.")] = "1s"
    retry_on: Annotated[
        list[str] | None, _text(metavar="CODE,...", help="Retry only on these exit codes.")
    ] = None
    retry_match: Annotated[
        str | None, _text(metavar="REGEX", help="Retry only if standard error matches.")
    ] = None

    def request(self, command: Command = "true") -> Request:
        if (self.retry_on or self.retry_match is not None) and not self.retries:
            raise ReachError("--retry-on and --retry-match need --retries")
        return structs.replace(
            super().request(command),
            repeatable=self.repeatable,
            retry_failed=self.retry_failed,
            locks=tuple(self.lock or ()),
            if_busy=self.if_busy,
            limits=make_limits(
                self.timeout, self.grace, self.cpu, self.memory, self.procs, self.file_size
            ),
            retry=Retry(
                times=self.retries,
                delay=parse_duration(self.retry_delay),
                exit_codes=_exit_codes(self.retry_on or []),
                stderr=self.retry_match,
            ),
            consent=self.consent(),
            dry_run=self.dry_run,
        )


def with_flags(command: Callable[..., int]) -> Callable[..., int]:
    """Show typer the fields of the command's first parameter, in its place."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(first.annotation).parameters

    @wraps(command)
    def wrapper(**values: Any) -> int:
        return command(first.annotation(**{name: values.pop(name) for name in shared}), **values)

    wrapper.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return wrapper


def one_command(words: list[str] | None, line: str | None) -> Command:
    if words and line is None:
        return tuple(words)
    if line is not None and not words:
        return line
    raise ReachError("give one command", "either -- PROGRAM ARG... or -c 'SHELL LINE'")


def _variable(text: str) -> tuple[str, str]:
    name, assigned, value = text.partition("=")
    if not assigned and name not in ambient().environ:
        raise ReachError(f"--env {name}: no such variable is set", f"write --env {name}=VALUE")
    return name, value if assigned else ambient().environ[name]


def _exit_codes(lists: list[str]) -> tuple[int, ...]:
    codes = [code.strip() for each in lists for code in each.split(",")]
    for code in codes:
        if not (code.isdecimal() and len(code) <= 3 and 0 < int(code) < 256):
            raise ReachError(f"--retry-on: {code!r} is not an exit code from 1 to 255")
    return tuple(map(int, codes))

"""What policy says about a command, and the access that follows from it."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

from msgspec import Struct, to_builtins

from reach_sandbox.effects.model import Analysis, Effect


class Verdict(StrEnum):
    """In order of strictness."""

    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class Risk(StrEnum):
    """In order of danger."""

    READ = "read"
    WRITE = "write"
    HIGH = "high"
    CRITICAL = "critical"


class Limits(Struct, frozen=True, omit_defaults=True):
    """Bounds on a job's whole process tree, in seconds and bytes. None leaves one unset."""

    timeout: float | None = None
    grace: float | None = None
    cpu: float | None = None
    memory: int | None = None
    procs: int | None = None
    file_size: int | None = None


class Baseline(Struct, frozen=True):
    """What holds for every job of one caller. Paths are absolute and resolved."""

    read: tuple[str, ...]
    """System directories, the workspace and its repository, toolchains, git's own settings."""
    hidden: tuple[str, ...]
    """Never readable, whatever is granted above them. They may be globs, and need not exist."""
    keeper: tuple[str, ...]
    """Never writable: the policy's files, the state directory, this program and its Python."""
    guarded: tuple[str, ...]
    """Git's hooks and config: not writable unless a grant names them."""


class Grant(Struct, frozen=True, omit_defaults=True):
    """What one job gets beyond the baseline. A directory stands for all that is beneath it."""

    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    create: tuple[str, ...] = ()
    """Those files of `write` that do not exist yet: the worker makes them, to grant them."""
    net: tuple[str, ...] = ()
    """Hosts, or `*` for the host's network as a whole."""
    socket: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    secret: tuple[str, ...] = ()
    unconfined: bool = False
    basic: bool = False
    """Its code may run without namespaces, though the policy asks for them."""
    credentials: tuple[str, ...] = ()
    """Protected files, agents' sockets and variables that a program logs in with.

    In a rule or a request, `*` stands for those of the program at hand.
    """


class PartVerdict(Struct, frozen=True):
    """What speaks for or against one simple command of a line."""

    text: str
    verdict: Verdict
    reason: str
    effects: tuple[Effect, ...]
    rules: tuple[str, ...]


class Decision(Struct, frozen=True):
    verdict: Verdict
    risk: Risk
    reason: str
    effects: tuple[Effect, ...]
    rules: tuple[str, ...]
    """The rules that settled it, each as `file:line: rule`."""
    grant: Grant
    """What the job gets if it runs: for `ask`, what a yes gives. Empty for `deny`."""
    analysis: Analysis
    target: str = ""
    """For a critical risk, what is at stake. Whoever approves it must type this."""
    parts: Callable[[], list[PartVerdict]] = list
    """Worked out on demand, as is the remedy."""
    remedy: Callable[[], tuple[str, str]] = lambda: ("", "")

    @property
    def hint(self) -> str:
        """For a refusal, the narrowest rules that would allow the command, as lines of YAML."""
        return self.remedy()[0]

    @property
    def advice(self) -> str:
        """For a refusal that no allow rule can lift, what can."""
        return self.remedy()[1]

    @property
    def names_no_program(self) -> bool:
        return bool(self.analysis.argv) and not self.analysis.executable

    def to_dict(self) -> dict[str, Any]:
        shown = ("verdict", "risk", "reason", "effects", "rules", "grant", "hint", "advice")
        fields: dict[str, Any] = to_builtins({name: getattr(self, name) for name in shown})
        return fields

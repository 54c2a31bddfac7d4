"""A policy as it was written: the same for every caller, and tied to no workspace yet."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from reach_sandbox.effects.model import Kind
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.model import Grant, Limits, Verdict

EVERYONE = "*"
Isolation = Literal["full", "basic", "none"]


class Origin(Struct, frozen=True):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def error(self, message: str, hint: str, code: str = "invalid-policy") -> PolicyError:
        return PolicyError(self, message, hint, code)


class PolicyError(ReachError):
    """A policy that cannot be loaded. `code` is what lint reports it as."""

    def __init__(self, origin: Origin, problem: str, hint: str, code: str) -> None:
        super().__init__(f"{origin}: {problem}", hint)
        self.origin, self.problem, self.code = origin, problem, code


class Keyword(StrEnum):
    """Targets that a glob cannot spell."""

    ANY = "any"
    WORKSPACE = "workspace"
    ENV_FILES = "env files"
    SYSTEM_DIRECTORIES = "system directories"
    BLOCK_DEVICES = "block devices"


class CommandPattern(Struct, frozen=True):
    text: str
    program: str
    """A glob for the program's name, or a path."""
    words: tuple[str, ...]
    """A glob each. `*` alone stands for any number of words."""

    def __str__(self) -> str:
        return self.text


class EffectPattern(Struct, frozen=True):
    kind: Kind
    target: str
    """A `Keyword`, or a glob for a path, a host, or what `system` and `code` are about."""
    recursive: bool = False
    """Only an effect that takes in the whole tree at `target`."""
    new: bool = False
    """Only a write to a path that does not exist yet."""

    def __str__(self) -> str:
        conditions = ", recursive: true" * self.recursive + ", new: true" * self.new
        return f"{{{self.kind}: {self.target}{conditions}}}"


Pattern = CommandPattern | EffectPattern


class Rule(Struct, frozen=True):
    """An entry that lists several patterns gives a rule for each, all with one origin."""

    verdict: Verdict
    pattern: Pattern
    origin: Origin
    subjects: tuple[str, ...] = (EVERYONE,)
    exceptions: tuple[Pattern, ...] = ()
    grant: Grant | None = None
    """Its paths are as written: they may be relative to the workspace, or begin with `~`."""
    why: str = ""
    examples: tuple[str, ...] = ()
    counterexamples: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.origin}: {self.verdict}: {self.pattern}"


class Membership(Struct, frozen=True):
    member: str
    """A user, or another role."""
    role: str
    origin: Origin


class Reference(Struct, frozen=True):
    """The name of another file or directory, and where it was named."""

    name: str
    origin: Origin


class Layer(Struct, frozen=True):
    """What one file says. None leaves a setting to the policy that it extends."""

    extends: tuple[Reference, ...] = ()
    rules: tuple[Rule, ...] = ()
    roles: tuple[Membership, ...] = ()
    protected: tuple[str, ...] = ()
    programs: tuple[Reference, ...] = ()
    otherwise: Verdict | None = None
    isolation: Isolation | None = None
    limits: Limits = Limits()


class Policy(Struct, frozen=True):
    name: str
    """A shipped policy's name, or the path of the file."""
    digest: str
    """SHA-256 over everything that was read."""
    files: tuple[str, ...]
    """What was read, and where a policy would be looked for even if nothing is there yet."""
    rules: tuple[Rule, ...]
    roles: tuple[Membership, ...]
    protected: tuple[str, ...]
    programs: tuple[str, ...]
    """Directories of extra knowledge about programs."""
    otherwise: Verdict
    isolation: Isolation
    """The least that `code` accepts."""
    limits: Limits
    saves_to: str | None = None
    """The file that "always" adds a rule to. None for a CSV file, or a shipped policy by name."""

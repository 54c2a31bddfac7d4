"""What a command would do, as far as reading it can tell."""

from collections.abc import Mapping
from enum import StrEnum

from msgspec import Struct

Command = str | tuple[str, ...]
"""A shell line, or a program and its arguments, which no shell reads."""


class Scene(Struct, frozen=True):
    """Where a command would run. Paths are absolute and free of symbolic links."""

    cwd: str
    home: str
    environ: Mapping[str, str]
    """The caller's variables: what `$NAME` expands to, and the `PATH` that finds programs."""
    workspace: str | None
    """None where nothing counts as inside it."""
    passed: tuple[str, ...] = ()
    """Names in `environ` that the request hands to the job, as `NAME=value command` would."""


class Kind(StrEnum):
    READ = "read"
    WRITE = "write"
    DELETE = "delete"
    NET = "net"
    SYSTEM = "system"
    CODE = "code"


class Effect(Struct, frozen=True):
    kind: Kind
    target: str | None
    """A resolved path, a host, or a few words for `system` and `code`. None if unknown."""
    recursive: bool = False
    """It reaches everything beneath the target too."""
    redirect: bool = False
    """The shell opens the file, not the program."""
    entry: bool = False
    """It makes or replaces a name (`mkdir`, `mv`, `sed -i`), so it needs the parent directory."""
    partial: bool = False
    """It reaches only some of what is beneath the target (`find . -name '*.o' -delete`)."""
    like: str | None = None
    """If it makes the file, the file whose mode that gets (`cp`)."""


class Part(Struct, frozen=True):
    """One simple command. A wrapper and the command that it starts are a part each."""

    text: str
    program: str | None
    """The base name, for rules to match. None if unknown, or if there are only redirects."""
    args: tuple[str | None, ...]
    """The words after the program. None stands for any number of unknown words."""
    effects: tuple[Effect, ...]
    path: str | None = None
    """The file that runs. None for a builtin, and for a program that is unknown or missing."""
    trusted: bool = True
    """False for a namesake, such as `./ls`: an allow rule for `ls` must not match it."""
    flags: frozenset[str] = frozenset()
    """One spelling of each flag, clusters taken apart: `-rf` is `--recursive` and `--force`."""
    operands: tuple[str | None, ...] = ()
    """The arguments that are not flags or flags' values, subcommands included, in order."""
    elevated: bool = False
    """It runs through `sudo` or the like."""
    assigned: tuple[str, ...] = ()
    """Variables that the line or the request sets for it, the harmless ones aside."""
    sees_host: bool = False
    """Its answer would change in PID, mount or network namespaces (`ps`, `df`, `cat /proc/…`)."""
    sees_owners: bool = False
    """Its answer would change in a user namespace (`ls -l`, `id`)."""
    needs_unconfined: bool = False
    """It cannot work, or cannot give the true answer, in any sandbox (`sudo`, `kill`)."""
    credentials: tuple[str, ...] = ()
    """Where it finds the keys or tokens that it needs (`git push`): `~/path`, or `$VARIABLE`."""


class Stage(Struct, frozen=True):
    """One program of a pipeline."""

    executable: str
    argv: tuple[str, ...]
    redirects: tuple[tuple[int, str | int, int], ...]
    """A descriptor, and the file to open with the given flags or the descriptor to copy."""


class Analysis(Struct, frozen=True):
    parts: tuple[Part, ...]
    variables: tuple[str, ...] = ()
    """The caller's variables that the line expands or that its programs obey."""
    argv: tuple[str, ...] | None = None
    """Set when starting `executable` with these words is all that a shell would do."""
    executable: str | None = None
    """The file to start for `argv`. None if there is no such program."""
    stages: tuple[Stage, ...] = ()
    """In place of `argv`: set when starting this pipeline is all that a shell would do."""
    ends_in: tuple[str | None, ...] = ()
    """The directories that the shell may be in after a success. None is one that is unknown."""

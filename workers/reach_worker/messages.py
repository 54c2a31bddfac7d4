"""What the coordinator and a cell say to each other. Paths and arguments travel as bytes."""

from enum import StrEnum
from typing import ClassVar

from msgspec import Struct


class Overlay(Struct, frozen=True, array_like=True):
    """Writes to the workspace land in the folder instead."""

    workspace: bytes
    folder: bytes
    UPPER: ClassVar[str] = "upper"
    """In the folder: all that the job wrote."""


class Confinement(Struct, frozen=True, array_like=True):
    """Everything that a job may touch. Jobs with equal confinements share a warm launcher."""

    read: tuple[bytes, ...]
    shared: tuple[bytes, ...]
    """Readable by the launcher, so that jobs that each get `only` some of it can share one."""
    write: tuple[bytes, ...]
    hidden: tuple[bytes, ...]
    """Unreadable even beneath `read` or `write`. May be globs."""
    keeper: tuple[bytes, ...]
    """Read-only even beneath `write`."""
    guarded: tuple[bytes, ...]
    """Read-only beneath `write` where there is a mount namespace, unless `write` names it."""
    sockets: tuple[bytes, ...]
    """The host's Unix sockets that it may connect to."""
    network: bool
    """The host's network."""
    hosts: tuple[str, ...]
    """Without that, the hosts and ports that a proxy lets it reach."""
    code: bool
    """Arbitrary programs: they get a /tmp, a loopback and IPC of their own."""
    scratch_size: int
    limits_file_size: bool
    overlay: Overlay | None = None


class Bounds(Struct, frozen=True, array_like=True):
    timeout: float
    grace: float
    memory: int
    procs: int
    cpu: float | None
    file_size: int | None


class Stage(Struct, array_like=True):
    executable: bytes
    argv: list[bytes]
    redirects: list[tuple[int, bytes | int, int]]
    """A descriptor, and the file to open with the given flags or the descriptor to copy."""


class Run(Struct, array_like=True, tag=0):
    """Start a job. Its descriptors come along: input, output and error as flagged, then locks."""

    job: int
    attempt: int
    executable: bytes
    argv: list[bytes]
    stages: list[Stage]
    """A pipeline that does what the shell in `argv` would, for less."""
    env: dict[bytes, bytes]
    cwd: bytes
    umask: int
    confinement: bytes | None
    """An encoded `Confinement`, which is its own cache key. None runs the job unconfined."""
    only: list[bytes]
    """What this job may read of the confinement's `shared` directories."""
    create: list[tuple[bytes, int]]
    """Files to make ahead, with their modes."""
    export: list[bytes]
    """What to copy out of the private /tmp afterwards."""
    bounds: Bounds
    spool: bytes | None
    """The start of the file names for output that is too long for a message."""
    durable: bool
    has_input: bool
    has_sinks: bool
    merge_output: bool
    own_session: bool
    """The kernel then schedules it as a group, so a fork bomb cannot starve the cell. That costs
    a tenth of a small job's time."""
    terminal: bool
    """Give it a terminal of its own, between the input and the first sink."""
    secrets: list[bytes]
    """Values to take out of its output."""
    secret_files: dict[bytes, bytes]
    """Variables to point at private files, and what to put in those."""
    all_recorded: bool = False
    """The ledger has every earlier outcome of this cell."""


class Stop(Struct, array_like=True, tag=1):
    """End the running job: with SIGTERM and its grace, or at once."""

    at_once: bool


class Ruling(Struct, array_like=True, tag=2):
    """The answer to `Started`."""

    allowed: bool
    always: bool
    """No rule can stop a program of this name, so do not ask again."""


ToCell = Run | Stop | Ruling


class Started(Struct, array_like=True, tag=0):
    """The running job is about to start this program, and waits for a ruling."""

    path: bytes
    argv: list[bytes]
    cwd: bytes


class Ending(StrEnum):
    """Why a job ended, which its exit code cannot tell."""

    EXITED = "exited"
    TIMEOUT = "timeout"
    CPU = "cpu"
    MEMORY = "memory"
    PROCS = "procs"
    FILE_SIZE = "file_size"
    CANCELLED = "cancelled"
    STREAM_FAILED = "stream_failed"
    UNTIDY = "untidy"
    """It made a file that it may not, or one that we could not deliver."""
    # The rest never started.
    NOT_FOUND = "not_found"
    ERROR = "error"
    NO_NAMESPACES = "no_namespaces"


class Output(Struct, frozen=True, array_like=True):
    data: bytes = b""
    """All of it, or its head and tail around a mark."""
    size: int = 0
    path: bytes | None = None
    """A file with all of it, if `data` is not."""


class Outcome(Struct, array_like=True, tag=1):
    job: int
    attempt: int
    ending: Ending
    detail: str = ""
    exit_code: int | None = None
    duration: float = 0.0
    cpu: float = 0.0
    max_rss: int = 0
    stdout: Output = Output()
    stderr: Output = Output()
    refused_hosts: list[str] = []
    connections: list[bytes] = []
    """Where it tried to connect: a socket's path, or host:port."""
    started: list[bytes] = []
    """The first programs that it started, each as its words with NULs between."""
    started_count: int = 0
    retiring: bool = False
    """The cell could not reset itself, and exits."""


class Fork(Struct, array_like=True):
    """Ask the spawner for a cell. The cell's end of its channel comes along."""

    number: int
    sealed: bool

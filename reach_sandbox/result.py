"""What became of a request."""

from enum import StrEnum
from typing import Any

from msgspec import Struct, structs

from reach_sandbox.effects.model import Command
from reach_sandbox.policy.model import Risk, Verdict


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"

    OK = "ok"
    FAILED = "failed"
    TIMEOUT = "timeout"
    LIMIT = "limit"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"

    DENIED = "denied"
    NEEDS_APPROVAL = "needs_approval"
    BUSY = "busy"
    SKIPPED = "skipped"
    NOT_FOUND = "not_found"
    PLANNED = "planned"
    ERROR = "error"


WELL = frozenset({Status.OK, Status.PLANNED})
UNFINISHED = frozenset({Status.QUEUED, Status.RUNNING})
FAILURES = frozenset({Status.FAILED, Status.TIMEOUT, Status.LIMIT, Status.CANCELLED})
RAN = FAILURES | {Status.OK, Status.UNKNOWN}
"""Only these use up a key."""


class Fate(StrEnum):
    """What became of a preview's changes."""

    UNAPPLIED = "unapplied"
    APPLYING = "applying"
    APPLIED = "applied"


class Result(Struct, kw_only=True):
    id: int | None = None
    """None only if the ledger could not be written."""
    key: str | None = None
    command: Command
    status: Status
    exit_code: int | None = None
    """128 + N for signal N."""
    stdout_bytes: bytes = b""
    stderr_bytes: bytes = b""
    truncated: bool = False
    stdout_path: str | None = None
    """A file with the whole stream, when this result has only its head and tail."""
    stderr_path: str | None = None
    replayed: bool = False
    verdict: Verdict | None = None
    risk: Risk | None = None
    reason: str = ""
    hint: str = ""
    limit: str | None = None
    """The limit that fired: timeout, cpu, memory, procs or file_size."""
    attempts: int = 0
    duration_s: float = 0.0
    cpu_s: float = 0.0
    max_rss: int = 0
    isolation: str | None = None
    started: tuple[str, ...] = ()
    """The commands that code started, up to a thousand."""
    preview: Fate | None = None
    """None unless it was a preview."""

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def stdout(self) -> str:
        """As UTF-8. Other bytes survive as in file names: `.encode(errors="surrogateescape")`."""
        return self.stdout_bytes.decode(errors="surrogateescape")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="surrogateescape")

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        fields = structs.asdict(self)
        del fields["stdout_bytes"], fields["stderr_bytes"]
        fields.update(stdout=self.stdout, stderr=self.stderr)
        return fields

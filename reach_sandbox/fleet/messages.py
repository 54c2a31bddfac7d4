"""What a sender and a host say to each other."""

from typing import Any, Literal

from msgspec import Struct

from reach_sandbox.effects.model import Command
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.model import Grant, Limits
from reach_sandbox.policy.secrets import looks_secret
from reach_sandbox.request import Request, Retry
from reach_sandbox.result import Result

LIFE = 60.0
LONGEST_LIFE = 600.0
MAX_GROUP = 256

type Verb = Literal["submit", "status", "cancel"]


class Order(Struct, frozen=True, omit_defaults=True):
    """All that a sender can ask. It has no place for a yes, so a claim of one is never read."""

    command: Command
    key: str
    batch: str | None = None
    cwd: str | None = None
    env: dict[str, str] = {}
    secret_files: tuple[str, ...] = ()
    repeatable: bool = False
    retry_failed: bool = False
    locks: tuple[str, ...] = ()
    if_busy: Literal["wait", "skip"] = "wait"
    priority: int = 0
    limits: Limits = Limits()
    retry: Retry = Retry()
    needs: Grant = Grant()
    dry_run: bool = False
    again: bool = False
    """It takes its key from a try that failed or was cut off. Unlike a repeatable job, it is not
    started once more if it is cut off itself."""

    def __post_init__(self) -> None:
        for name in self.env:
            if looks_secret(name) or name in self.needs.secret:
                hint = f"set it for each host's service, and name it with --secret {name}"
                raise ReachError(f"{name} looks secret, and its value would cross the broker", hint)

    @classmethod
    def of(cls, request: Request, again: bool = False) -> Order:
        return cls(**{name: getattr(request, name) for name in _OF_A_REQUEST}, again=again)

    def request(self, sender: str) -> Request:
        """No sender can reach another's keys."""
        fields = {name: getattr(self, name) for name in _OF_A_REQUEST}
        fields["key"] = key_on_host(sender, self.key)
        if self.again:
            fields.update(repeatable=True, retry_failed=True)
        return Request(**fields)


_OF_A_REQUEST = tuple(name for name in Order.__struct_fields__ if name != "again")


class Message(Struct, frozen=True, kw_only=True):
    id: str
    verb: Verb
    host: str
    expires: float
    reply_to: str
    orders: tuple[Order, ...] = ()
    repeats: tuple[str, float] | None = None
    """The id and expiry of an unanswered message with these orders, which this one asks after."""
    keys: tuple[str, ...] = ()
    """Of jobs that an earlier process may have sent."""
    jobs: tuple[int, ...] = ()


class Reply(Struct, frozen=True, kw_only=True):
    id: str
    refusal: str = ""
    serving: bool = False
    """Whether its service runs."""
    policy: str = ""
    unfinished: int = 0
    results: tuple[Result | None, ...] = ()
    """One for each order or key."""
    ended: dict[str, Result | None] = {}
    """Of the jobs, by id, those that are over. None if the host knows it no more."""


class HostResult(Result, kw_only=True):
    host: str

    @property
    def is_offline(self) -> bool:
        return self.reason.startswith(f"{self.host} is offline")

    def to_dict(self) -> dict[str, Any]:
        return {"host": self.host, **super().to_dict()}


def key_on_host(sender: str, key: str) -> str:
    return f"fleet:{sender}:{key}"

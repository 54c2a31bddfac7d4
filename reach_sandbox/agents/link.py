"""An agent's line to the process that keeps it. Each import here delays every turn."""

import json
import os
from _thread import RLock
lazy from typing import Any

from reach_sandbox.errors import ReachError
from reach_sandbox.readings.reading import Reading

MAX_LINE = 1 << 20


class Link:
    def __init__(self) -> None:
        """Takes the standard streams, so that what the agent prints cannot pass for a request."""
        self._replies, self._requests = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._turnstile = RLock()
        self._unanswered = 0
        """A signal can end a wait, and that reply must not pass for the next one."""
        self.briefing = json.loads(self._replies.readline())
        self.memory: dict[str, Any] = self.briefing["memory"]
        self._saved = _encoded(self.memory)

    def ask(self, kind: str, **fields: object) -> Any:
        line = _encoded({"type": kind, **fields})
        if len(line) >= MAX_LINE:
            raise ReachError(f"an agent cannot pass on more than {MAX_LINE >> 20} MiB at once")
        with self._turnstile:
            self._requests.write(line.encode() + b"\n")
            self._unanswered += 1
            self._requests.flush()
            while self._unanswered:
                answer = self._replies.readline()
                self._unanswered -= 1
        reply = json.loads(answer)
        if "error" in reply:
            raise ReachError(*reply["error"])
        return reply["value"]

    def save_memory(self) -> None:
        if (now := _encoded(self.memory)) != self._saved:
            self.ask("Remember", memory=self.memory)
            self._saved = now


def _encoded(value: object) -> str:
    return json.dumps(value, allow_nan=False, default=_plain)


def _plain(value: Any) -> object:
    if isinstance(value, Reading):
        return value.value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "__dataclass_fields__") or type(value).__name__ == "SimpleNamespace":
        return vars(value)
    raise TypeError(f"a {type(value).__name__} cannot be stored or sent, since it is not JSON")

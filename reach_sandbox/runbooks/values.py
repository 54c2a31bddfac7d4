"""What later steps can read of a step, and what stands in for it before it has run."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from reach_sandbox.errors import ReachError
from reach_sandbox.result import RAN, Result, Status
from reach_sandbox.runbooks.model import Step
from reach_sandbox.runbooks.params import MAX_ITEMS
from reach_sandbox.runbooks.references import Reference, Scope, kind_of, spell
from reach_sandbox.runbooks.templates import Template
from reach_worker.redaction import MARK

SETTLED = "was unknown"
"""How the reason of a resolved job begins."""
_FIELDS = ("status", "ok", "exit_code", "stdout", "stderr")


class Captured(Mapping[str, object]):
    """Output that is not whole and true is an error for whoever uses it."""

    def __init__(self, step: Step, result: Result) -> None:
        self._id, self._result = step.id, result
        self._fields = (*_FIELDS, "json") if step.capture == "json" else _FIELDS
        self._json: list[object] = []

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getitem__(self, field: str) -> object:
        result = self._result
        if field not in self._fields:
            raise KeyError(field)
        if field == "json":
            self._json = self._json or [self._parsed()]
            return self._json[0]
        if field in ("stdout", "stderr"):
            return self._output(field).decode(errors="surrogateescape").rstrip("\n")
        return {"status": str(result.status), "ok": result.ok, "exit_code": result.exit_code}[field]

    def check(self) -> None:
        """A step that promises JSON fails at once without it."""
        if "json" in self._fields and not self._result.reason.startswith(SETTLED):
            self["json"]

    def _parsed(self) -> object:
        try:
            return msgspec.json.decode(self._output("stdout"))
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
            raise ReachError(f"the output of {self._id} is not JSON: {error}") from None

    def _output(self, stream: str) -> bytes:
        result = self._result
        data: bytes = getattr(result, f"{stream}_bytes")
        spooled = {"stdout": result.stdout_path, "stderr": result.stderr_path}
        if result.status not in RAN:
            raise ReachError(f"{self._id} has no {stream}: it did not run")
        if result.status is Status.UNKNOWN or result.reason.startswith(SETTLED):
            raise ReachError(f"the {stream} of {self._id} was lost when it was cut off")
        if result.truncated and (spooled[stream] or not any(spooled.values())):
            raise ReachError(f"the {stream} of {self._id} was not kept whole", "use a file")
        if MARK in data:
            raise ReachError(f"the {stream} of {self._id} held a secret, which was not kept")
        return data


def not_run(step: Step) -> Mapping[str, object]:
    if step.for_each is None:
        return Captured(step, Result(command="", status=Status.SKIPPED))
    return {"status": str(Status.SKIPPED), "ok": False, "results": []}


def items_of(step: Step, scope: Scope) -> list[object]:
    if not isinstance(source := step.for_each, Template):
        return [item.value(scope) for item in source or ()]
    if not isinstance(items := source.value(scope), list | tuple):
        raise ReachError(f"for_each needs a list, and {source.text} is {kind_of(items)}")
    if len(items) > MAX_ITEMS:
        raise ReachError(f"{source.text} has more than {MAX_ITEMS} items", "use reach map")
    return [dict(item) if isinstance(item, Captured) else item for item in items]


def is_known(reference: Reference, scope: Scope) -> bool:
    return reference[0] in scope


def with_placeholders(scope: Scope, references: Iterable[Reference]) -> Scope:
    """Each value that is not known yet becomes its own name: `${steps.build.stdout}`."""
    unknown: dict[str, Any] = {}
    for reference in sorted(references, key=len, reverse=True):
        if not is_known(reference, scope):
            holder = unknown
            for key in reference[:-1]:
                holder = holder.setdefault(str(key), {})
            holder.setdefault(str(reference[-1]), f"${{{spell(reference)}}}")
    return {**scope, **unknown}

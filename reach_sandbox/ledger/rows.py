"""Between results and rows of `jobs`."""

import json
import os
import sqlite3
import time

import msgspec

from reach_sandbox.concealing import conceal
from reach_sandbox.policy.grants import NOTHING
from reach_sandbox.policy.model import Decision, Grant, Risk, Verdict
from reach_sandbox.request import Request
from reach_sandbox.result import RAN, UNFINISHED, Fate, Result, Status
from reach_sandbox.state import State

Statement = tuple[str, tuple[object, ...]]

_STORE_DECISION = """
    UPDATE jobs SET
        status = ?, verdict = ?, risk = ?, decision = ?, approved_by = ?, isolation = ?,
        began = coalesce(?, began)
    WHERE id = ?"""
_STORE_RESULT = """
    UPDATE jobs SET
        owner = CASE WHEN ? THEN owner END, holds_key = holds_key AND ?,
        status = ?, reason = ?, hint = ?, exit_code = ?, limit_hit = ?, attempts = ?,
        duration_s = ?, cpu_s = ?, max_rss = ?, truncated = ?,
        stdout_file = ?, stderr_file = ?, stdout = ?, stderr = ?, started = ?
    WHERE id = ?"""


sqlite3.register_adapter(Decision, lambda decision: json.dumps(decision.to_dict()))


def blob(text: str | None) -> bytes | None:
    return None if text is None else os.fsencode(text)


def text(stored: bytes | None) -> str | None:
    return None if stored is None else os.fsdecode(stored)


def store_asked(request: Request) -> str | None:
    """A variable's value may be secret, so only its name is kept."""
    if request.needs == NOTHING and not request.env:
        return None
    return json.dumps([msgspec.to_builtins(request.needs), list(request.env)])


def load_asked(stored: str | None) -> tuple[Grant, tuple[str, ...]]:
    if stored is None:
        return NOTHING, ()
    return msgspec.convert(json.loads(stored), tuple[Grant, tuple[str, ...]])


def store_decision(
    result: Result, decision: Decision, approved_by: str | None, secrets: tuple[str, ...]
) -> Statement:
    # The adapter encodes it at the commit, beside the others, where that is cheaper.
    details = json.dumps(conceal(decision.to_dict(), secrets)) if secrets else decision
    values = (result.status, result.verdict, result.risk, details, approved_by, result.isolation)
    began = time.time() if result.status is Status.RUNNING else None
    return _STORE_DECISION, (*values, began, result.id)


def store_result(result: Result, status: Status) -> Statement:
    """`status` is the result's own, or `queued` for one that awaits its retry."""
    unfinished = status in UNFINISHED
    return _STORE_RESULT, (
        unfinished,
        unfinished or status in RAN,
        status,
        result.reason.encode(errors="backslashreplace"),
        result.hint.encode(errors="backslashreplace"),
        result.exit_code,
        result.limit,
        result.attempts,
        result.duration_s,
        result.cpu_s,
        result.max_rss,
        result.truncated,
        result.stdout_path and os.path.basename(result.stdout_path),
        result.stderr_path and os.path.basename(result.stderr_path),
        result.stdout_bytes,
        result.stderr_bytes,
        json.dumps(result.started) if result.started else None,
        result.id,
    )


def load_result(row: sqlite3.Row, state: State) -> Result:
    command = json.loads(row["command"])
    return Result(
        id=row["id"],
        key=text(row["key"]),
        command=command if isinstance(command, str) else tuple(command),
        status=Status(row["status"]),
        exit_code=row["exit_code"],
        stdout_bytes=row["stdout"] or b"",
        stderr_bytes=row["stderr"] or b"",
        truncated=bool(row["truncated"]),
        stdout_path=row["stdout_file"] and f"{state.output}/{row['stdout_file']}",
        stderr_path=row["stderr_file"] and f"{state.output}/{row['stderr_file']}",
        verdict=row["verdict"] and Verdict(row["verdict"]),
        risk=row["risk"] and Risk(row["risk"]),
        reason=(row["reason"] or b"").decode(),
        hint=(row["hint"] or b"").decode(),
        limit=row["limit_hit"],
        attempts=row["attempts"],
        duration_s=row["duration_s"],
        cpu_s=row["cpu_s"],
        max_rss=row["max_rss"],
        started=tuple(json.loads(row["started"] or "[]")),
        isolation=row["isolation"],
        preview=row["preview"] and Fate(row["preview"]),
    )

"""The connection, its transactions and the schema's version."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from reach_sandbox.errors import ReachError
from reach_sandbox.state import State

FORMAT = 1
_BUSY_TIMEOUT = 30
RESERVE = 256 << 10
_RESTORE = "restore the ledger from a backup; moving it aside would forget every key"
_HINTS = {
    "SQLITE_FULL": "free some disk space, for instance with: reach gc",
    "SQLITE_IOERR": "the disk may be full or failing",
    "SQLITE_BUSY": f"another program has held it locked for {_BUSY_TIMEOUT}s",
    "SQLITE_CORRUPT": _RESTORE,
    "SQLITE_NOTADB": _RESTORE,
}
_OF_DAMAGE = (ValueError, TypeError, LookupError)
"""SQLite has no checksums, so a damaged row shows only when we read it."""


class LedgerError(ReachError):
    pass


class Database:
    """For one thread at a time."""

    def __init__(self, state: State) -> None:
        state.create()
        self.state = state
        self._durable: bool | None = None
        with self.explained():
            self.connection = sqlite3.connect(
                state.ledger, timeout=_BUSY_TIMEOUT, isolation_level=None, check_same_thread=False
            )
            self.connection.row_factory = sqlite3.Row
            self.execute = self.connection.execute
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def _prepare(self) -> None:
        if self._format() == 0:
            # Two processes that turn on WAL at once fail instead of waiting for each other.
            with FileLock(f"{self.state.locks}/schema", fallback_to_soft=False):
                if self._format() == 0:
                    self._create()
        if (found := self._format()) > FORMAT:
            raise LedgerError(
                f"the ledger {self.state.ledger} has format {found}, and this reach knows {FORMAT}",
                "upgrade reach, or set REACH_STATE_DIR to another directory",
            )
        # A short log is overwritten sooner, and syncing old blocks is cheaper than new ones.
        self.execute("PRAGMA wal_autocheckpoint = 400")

    def _format(self) -> int:
        return int(self.execute("PRAGMA user_version").fetchone()[0])

    def _create(self) -> None:
        os.chmod(self.state.ledger, 0o600)
        self.set_room_aside()
        schema = Path(__file__).with_name("schema.sql").read_text()
        self.connection.executescript(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"
            f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {FORMAT}; COMMIT;"
        )

    def set_room_aside(self) -> None:
        with suppress(OSError), open(self.state.reserve, "wb") as reserve:
            os.posix_fallocate(reserve.fileno(), 0, RESERVE)

    @contextmanager
    def transaction(self, durable: bool) -> Iterator[None]:
        """Any commit survives the death of a process. A durable one survives a power cut too."""
        try:
            if durable != self._durable:
                self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._durable = durable
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            except BaseException:
                self.connection.rollback()
                raise
        except (sqlite3.Error, OSError, *_OF_DAMAGE) as error:
            raise self._explain(error) from None

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads of one moment, while others go on writing."""
        with self.explained():
            self.execute("BEGIN")
            try:
                yield
            finally:
                self.connection.rollback()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, *_OF_DAMAGE) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> LedgerError:
        family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        cause = getattr(error, "strerror", None) or error
        message = f"cannot use the ledger {self.state.ledger}: {cause}"
        if isinstance(error, _OF_DAMAGE):
            hint = f"`reach log --verify` names a damaged job; or {_RESTORE}"
            return LedgerError(f"{message} (a record seems damaged)", hint)
        return LedgerError(message, _HINTS.get(family, ""))

    def close(self) -> None:
        self.connection.close()

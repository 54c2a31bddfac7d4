"""Keeps one stream of a job's output in bounded memory."""

import os
from contextlib import suppress
from io import BufferedWriter

from reach_worker.messages import Output
from reach_worker.redaction import Redactor

EXCERPT_LIMIT = 1 << 20
SPOOL_LIMIT = 4 << 30
_END = EXCERPT_LIMIT // 2 - 64  # leaves room for the mark


class Capture:
    """Holds all of a short stream. Of a long one it holds both ends, and spools the whole."""

    def __init__(self, spool_path: bytes | None, secrets: list[bytes]) -> None:
        self._redactor = Redactor(secrets) if secrets else None
        self._path = spool_path
        self._spool: BufferedWriter | None = None
        self._size = 0
        self._head = b""
        self._recent = bytearray()

    def add(self, chunk: bytes) -> bytes:
        """Returns what may be shown by now. An empty chunk ends the stream."""
        if self._redactor:
            chunk = self._redactor.feed(chunk)
        self._store(chunk)
        return chunk

    def _store(self, chunk: bytes) -> None:
        self._size += len(chunk)
        self._recent += chunk
        if self._size <= EXCERPT_LIMIT:
            return
        if not self._head:
            self._head = bytes(self._recent[:_END])
            chunk = bytes(self._recent)
        self._keep(chunk)
        del self._recent[:-_END]

    def finish(self, durable: bool) -> Output:
        if self._redactor:
            self.add(b"")
        if not self._head:
            return Output(bytes(self._recent), self._size)
        if self._spool:
            try:
                self._spool.flush()
                if durable:
                    os.fdatasync(self._spool.fileno())
                self._spool.close()
            except OSError:
                self._discard_spool()
        omitted = self._size - len(self._head) - len(self._recent)
        mark = b"\n[reach: %d bytes left out]\n" % omitted
        return Output(self._head + mark + self._recent, self._size, self._path)

    def _keep(self, chunk: bytes) -> None:
        if self._path is None:
            return
        if self._size > SPOOL_LIMIT:
            self._discard_spool()
            return
        try:
            self._spool = self._spool or open(self._path, "wb")  # noqa: SIM115
            self._spool.write(chunk)
        except OSError:
            self._discard_spool()

    def _discard_spool(self) -> None:
        """A partial file would pass for the whole, and on a full disk the ledger needs the room."""
        if self._spool and self._path:
            with suppress(OSError):
                os.unlink(self._path)
            with suppress(OSError):
                self._spool.close()
        self._spool = self._path = None

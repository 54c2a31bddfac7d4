"""Keeps long text in files, and gives a model its two ends."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from functools import cached_property, partial
from itertools import count

from reach_sandbox.errors import ReachError

PAGE = 8000
MOST_KEPT = 100 << 20


class Shelf:
    """The files are readable by jobs, unlike the ledger's, and go when it is closed."""

    def __init__(self) -> None:
        self._numbers, self._paths = count(1), set[str]()

    @cached_property
    def _folder(self) -> str:
        return tempfile.mkdtemp(prefix="reach-output-")

    def show(self, chunks: Iterable[bytes], most: int = PAGE) -> str:
        """Whole if it has at most so many bytes."""
        head, tail, size = b"", b"", 0
        with tempfile.SpooledTemporaryFile(most) as copy:
            for chunk in chunks:
                copy.write(chunk[: max(MOST_KEPT - size, 0)])
                head, tail = head + chunk[: most - len(head)], (tail + chunk)[-most // 2 :]
                size += len(chunk)
            if size <= most:
                return _text(head)
            path = f"{self._folder}/{next(self._numbers)}"
            with open(path, "wb") as file:
                copy.seek(0)
                shutil.copyfileobj(copy, file)
        self._paths.add(path)
        kept = "All of it is" if size <= MOST_KEPT else f"The first {MOST_KEPT >> 20} MiB are"
        notice = f"[{size - most:,} of {size:,} bytes are left out here. {kept} in {path}]"
        return f"{_text(head[: most // 2])}\n{notice}\n{_text(tail)}"

    def show_output(self, start: bytes, path: str | None) -> str:
        if path is None:
            return self.show([start])
        with open(path, "rb") as whole:
            return self.show(iter(partial(whole.read, 1 << 20), b""))

    def page(self, path: str, offset: int) -> str:
        if path not in self._paths:
            raise ReachError(f"{path[:200]!r} is not a file that a result has named")
        with open(path, "rb") as file:
            file.seek(offset)
            page = file.read(PAGE)
        end = offset + len(page)
        more = f"\n[It goes on at offset {end}]" if end < os.path.getsize(path) else ""
        return _text(page) + more

    def close(self) -> None:
        if "_folder" in vars(self):
            shutil.rmtree(self._folder, ignore_errors=True)


def _text(data: bytes) -> str:
    return data.decode(errors="replace")

"""Notices when a job has left something that the next one could find."""

import os
from collections.abc import Iterable


class Traces:
    def __init__(self) -> None:
        self._folders: list[int] = []
        self._tables: list[int] = []
        self._pristine: list[object] = []

    def watch(self, folders: Iterable[str], tables: Iterable[str]) -> None:
        """Call it from the thread whose namespaces hold these scratch folders and /proc tables."""
        for folder in set(folders):
            # Backdated, so that a change within the same clock tick shows too.
            os.utime(folder, (0, 0))
            self._folders.append(os.open(folder, os.O_PATH))
        for table in tables:
            self._tables.append(os.open(table, os.O_RDONLY))
        self._pristine = self._state()

    def found(self) -> bool:
        return self._state() != self._pristine

    def memory_used(self) -> int:
        """Bytes in the scratch space, for where that is a tmpfs."""
        volumes = {os.fstat(fd).st_dev: os.fstatvfs(fd) for fd in self._folders}
        return sum((each.f_blocks - each.f_bfree) * each.f_frsize for each in volumes.values())

    def close(self) -> None:
        for fd in self._folders + self._tables:
            os.close(fd)

    def _state(self) -> list[object]:
        state: list[object] = [os.pread(fd, 4096, 0) for fd in self._tables]
        for status in map(os.fstat, self._folders):
            state.append((status.st_mtime_ns, status.st_ctime_ns, status.st_mode, status.st_size))
        return state

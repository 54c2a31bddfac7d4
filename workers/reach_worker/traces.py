"""Notices when a job has left something that the next one could find."""

import os
from collections.abc import Iterable
from pathlib import Path

_SEGMENTS = "/proc/sysvipc/shm"


class Traces:
    def __init__(self) -> None:
        self._folders: dict[str, int] = {}
        self._tables: dict[str, int] = {}
        self._pristine: list[object] = []

    def watch(self, folders: Iterable[str], tables: Iterable[str]) -> None:
        """Call it from the thread whose namespaces hold these scratch folders and /proc tables."""
        for folder in set(folders):
            # Backdated, so that a change within the same clock tick shows too.
            os.utime(folder, (0, 0))
            self._folders[folder] = os.open(folder, os.O_PATH)
        for table in tables:
            self._tables[table] = os.open(table, os.O_RDONLY)
        self._pristine = self._state()

    def found(self) -> bool:
        return self._state() != self._pristine

    def path_to(self, folder: str) -> Path:
        return Path(f"/proc/self/fd/{self._folders[folder]}")

    def memory_used(self) -> int:
        """Bytes in a tmpfs scratch space, and in shared memory that no process has attached."""
        volumes = {os.fstat(fd).st_dev: os.fstatvfs(fd) for fd in self._folders.values()}
        used = sum((each.f_blocks - each.f_bfree) * each.f_frsize for each in volumes.values())
        if _SEGMENTS in self._tables:
            table = os.pread(self._tables[_SEGMENTS], 1 << 20, 0).decode()
            names, *rows = map(str.split, table.splitlines())
            segments = (dict(zip(names, row, strict=False)) for row in rows)
            used += sum(int(each.get("rss", 0)) for each in segments if each.get("nattch") == "0")
        return used

    def close(self) -> None:
        for fd in (*self._folders.values(), *self._tables.values()):
            os.close(fd)

    def _state(self) -> list[object]:
        state: list[object] = [os.pread(fd, 4096, 0) for fd in self._tables.values()]
        for status in map(os.fstat, self._folders.values()):
            state.append((status.st_mtime_ns, status.st_ctime_ns, status.st_mode, status.st_size))
        return state

"""The host's Unix sockets that a job could see. Before Landlock ABI 9, mounts must hide each."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reach_worker.layout import Layout
from reach_worker.paths import within_any


def visible_sockets(layout: Layout) -> dict[str, int]:
    """Each one's path and inode. A socket that is bound again is a new file, without its mask."""
    found = {}
    for name in _bound_names():
        # The kernel keeps a relative name as it was given. Any granted directory may be its base.
        bases = ["/"] if os.path.isabs(name) else layout.read
        for path in (os.path.join(base, name) for base in bases):
            with suppress(OSError):
                status = os.stat(path)
                if stat.S_ISSOCK(status.st_mode):
                    found[os.path.realpath(path)] = status.st_ino
    return {
        path: inode for path, inode in found.items() if within_any(path, [*layout.read, "/dev"])
    }


def _bound_names() -> Iterator[str]:
    rows = (row.split(None, 7) for row in Path("/proc/net/unix").read_bytes().splitlines()[1:])
    names = {row[7] for row in rows if len(row) > 7}
    return (os.fsdecode(name) for name in names if not name.startswith(b"@"))

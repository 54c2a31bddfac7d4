"""A copy-on-write view of the workspace, and a record of what lay beneath it at the start."""

import os
import re
import stat
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct, msgpack

from reach_worker import kernel
from reach_worker.messages import Overlay
from reach_worker.paths import beneath

SNAPSHOT = "snapshot"
"""In the overlay's folder: the workspace as the job found it."""
OWN_XATTRS = "user.overlay."

# These leave whole files, whiteouts and opaque directories in the upper layer, and nothing else.
_OPTIONS = "userxattr,index=off,metacopy=off,volatile"
_CLOCK_TICK = 0.01


class Entry(Struct, frozen=True, array_like=True, gc=False):
    mode: int
    owner: tuple[int, int]
    size: int
    mtime: int
    ctime: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> Entry:
        times = (status.st_mtime_ns, status.st_ctime_ns)
        owner = (status.st_uid, status.st_gid)
        return cls(status.st_mode, owner, status.st_size, *times, status.st_ino)

    @property
    def is_directory(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


class Snapshot(Struct, array_like=True):
    root: Entry
    listings: dict[bytes, dict[bytes, Entry]]
    """By each directory's relative path, which for the root is empty."""


def mount(overlay: Overlay) -> None:
    """Over the workspace, in the calling thread's own mount namespace."""
    workspace, folder = map(os.fsdecode, (overlay.workspace, overlay.folder))
    if inner := [point for point in _mount_points() if beneath(point, workspace)]:
        raise OSError(f"a preview cannot cover {inner[0]}, which is mounted inside the workspace")
    snapshot = Path(folder, SNAPSHOT)
    if not snapshot.exists():  # a retry goes on from where the attempt before it ended
        snapshot.write_bytes(msgpack.encode(_take_snapshot(overlay.workspace)))
        time.sleep(_CLOCK_TICK)  # so that no later change bears a time that was just recorded
    work = tempfile.mkdtemp(dir=folder)
    layers = {"lowerdir": workspace, "upperdir": f"{folder}/{overlay.UPPER}", "workdir": work}
    with ExitStack() as stack:
        options = [_OPTIONS]
        for role, path in layers.items():  # by descriptor, since a path may hold a comma
            stack.callback(os.close, fd := os.open(path, os.O_PATH))
            options.append(f"{role}=/proc/self/fd/{fd}")
        try:
            # Without these attributes, overlayfs would mount and then fail halfway through a job.
            os.setxattr(work, "user.reach", b"")
            kernel.mount("overlay", workspace, kernel.MS_NOSUID, ",".join(options))
        except OSError as error:
            raise OSError(
                f"a preview needs overlayfs, which failed here ({error.strerror}); REACH_STATE_DIR "
                "must be on a local file system with extended attributes, such as ext4"
            ) from None


def _mount_points() -> list[str]:
    rows = Path("/proc/thread-self/mountinfo").read_bytes().splitlines()
    escaped = (row.split(b" ")[4] for row in rows)
    return [os.fsdecode(re.sub(rb"\\(\d{3})", _from_octal, point)) for point in escaped]


def _from_octal(match: re.Match[bytes]) -> bytes:
    return bytes([int(match[1], 8)])


def _take_snapshot(workspace: bytes) -> Snapshot:
    snapshot, pending = Snapshot(Entry.of(os.lstat(workspace)), {}), [b""]
    while pending:
        folder = pending.pop()
        listing = snapshot.listings[folder] = {}
        # What cannot be listed counts as new if it turns up later, which stops an apply.
        with suppress(OSError), os.scandir(os.path.join(workspace, folder)) as found:
            for each in found:
                with suppress(OSError):
                    listing[each.name] = Entry.of(each.stat(follow_symlinks=False))
        pending += [os.path.join(folder, name) for name in listing if listing[name].is_directory]
    return snapshot

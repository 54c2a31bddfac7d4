"""A sealed job's view of the file system: the host's, read-only, with holes for its grant."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from reach_worker import kernel, overlay
from reach_worker.layout import Layout
from reach_worker.messages import Overlay
from reach_worker.paths import beneath, outermost, within_any

_READ_ONLY = kernel.MOUNT_ATTR_RDONLY | kernel.MOUNT_ATTR_NOSUID
_INERT = kernel.MS_NOSUID | kernel.MS_NODEV
TERMINALS = ("/dev/pts", "/dev/ptmx")


def build_view(
    layout: Layout, scratch: list[str], size: int, sockets: list[str] | None, cover: Overlay | None
) -> list[str]:
    """Move this thread into the view. Returns the directories of the scratch space.

    With `sockets`, the view lacks those and every directory that was not granted.
    """
    kernel.unshare(kernel.CLONE_NEWNS)
    kernel.mount(None, "/", kernel.MS_REC | kernel.MS_PRIVATE)
    if cover:
        overlay.mount(cover)  # first, so that all that guards the workspace lies on top of it
    blinds = [] if sockets is None else _ungranted_directories(layout, scratch)
    buried = outermost([path for path in layout.read if within_any(path, scratch + blinds)])
    with ExitStack() as stack:
        # Copies are taken first: they stay writable, and outlast the scratch that covers them.
        trees = {}
        for path in {*buried, *outermost(layout.write)}:
            access = kernel.MOUNT_ATTR_NOSUID if within_any(path, layout.write) else _READ_ONLY
            trees[path] = stack.enter_context(_copy(path, access))
        if "/" not in trees:
            _make_read_only("/")
        for path in blinds:
            _cover(path)
        for path in scratch:
            kernel.mount("tmpfs", path, _INERT, f"mode=1777,size={size}")
        folders = list(scratch)
        for path in buried:
            folders += _make_mount_point(path, trees[path], scratch)
        for path in blinds:
            _make_read_only(path)
        for path in sorted(trees.keys() - {"/"}):
            kernel.move_mount(trees[path], path)
    _protect(layout)
    for path in sockets or ():
        if not within_any(path, layout.sockets) and os.path.exists(path) and Path(path).is_socket():
            _mask_file(path)
    return folders


def _ungranted_directories(layout: Layout, scratch: list[str]) -> list[str]:
    tops = (each.path for each in list(os.scandir("/")) if each.is_dir(follow_symlinks=False))
    return [
        top for top in tops if top not in (*scratch, "/dev") and not within_any(top, layout.read)
    ]


def _cover(folder: str) -> None:
    """With an empty directory, but for its links: /var/run must still lead to /run."""
    links = {}
    with suppress(OSError):
        links = {each: os.readlink(each) for each in Path(folder).iterdir() if each.is_symlink()}
    kernel.mount("tmpfs", folder, _INERT, "mode=755")
    for link, target in links.items():
        link.symlink_to(target)


def add_host_names(addresses: dict[str, str], scratch: str) -> None:
    """Ahead of the host's own names, in this view only."""
    hosts, draft = Path("/etc/hosts").resolve(), Path(scratch, "hosts")
    own = "".join(f"{address} {name}\n" for name, address in addresses.items())
    draft.write_bytes(own.encode() + hosts.read_bytes())
    draft.chmod(0o644)
    _bind(str(draft), str(hosts), _READ_ONLY)
    draft.unlink()


@contextmanager
def _copy(path: str, attributes: int) -> Iterator[int]:
    if os.path.realpath(folder := os.path.dirname(path)) != folder:
        raise OSError(f"{folder} has become a symbolic link since the command was judged")
    tree = kernel.open_tree(path)
    try:
        kernel.mount_setattr(tree, attributes)
        yield tree
    finally:
        os.close(tree)


def _bind(source: str, target: str, attributes: int) -> None:
    with _copy(source, attributes) as tree:
        kernel.move_mount(tree, target)


def _make_read_only(mount_point: str) -> None:
    root = os.open(mount_point, os.O_PATH)
    try:
        kernel.mount_setattr(root, _READ_ONLY)
    finally:
        os.close(root)


def _make_mount_point(path: str, tree: int, scratch: list[str]) -> list[str]:
    """Only ever in a tmpfs of ours. Returns the scratch directories that lead to it."""
    point = Path(path)
    point.parent.mkdir(parents=True, exist_ok=True)
    if stat.S_ISDIR(os.fstat(tree).st_mode):
        point.mkdir()
    else:
        point.touch()
    return [str(parent) for parent in point.parents if within_any(str(parent), scratch)]


def mount_terminals() -> None:
    folder, multiplexer = TERMINALS
    kernel.mount("devpts", folder, kernel.MS_NOSUID, "newinstance,ptmxmode=0666,mode=0620")
    if not os.path.islink(multiplexer):
        _bind(f"{folder}/ptmx", multiplexer, kernel.MOUNT_ATTR_NOSUID)


def _protect(layout: Layout) -> None:
    read_only = outermost(layout.keeper + layout.guarded)
    hidden = outermost(layout.hidden)
    # A mount point cannot be renamed, so nobody moves a parent aside and builds a replacement.
    parents = {str(parent) for path in read_only + hidden for parent in Path(path).parents}
    for parent in sorted(parents):
        if any(beneath(parent, root) for root in layout.write) and os.path.exists(parent):
            _bind(parent, parent, kernel.MOUNT_ATTR_NOSUID)
    for path in filter(os.path.lexists, read_only):
        with ExitStack() as stack:
            named = [inner for inner in layout.write if beneath(inner, path)]
            trees = [stack.enter_context(_copy(inner, kernel.MOUNT_ATTR_NOSUID)) for inner in named]
            _bind(path, path, _READ_ONLY)
            for tree, inner in zip(trees, named, strict=True):
                kernel.move_mount(tree, inner)
    for path in hidden:
        if os.path.isdir(path):
            kernel.mount("tmpfs", path, _INERT | kernel.MS_RDONLY, "mode=0")
        elif os.path.exists(path):
            _mask_file(path)


def _mask_file(path: str) -> None:
    # Nobody can open a device on a nodev mount, so not even root reads it as empty.
    _bind("/dev/null", path, _READ_ONLY | kernel.MOUNT_ATTR_NODEV)

"""Which file a name stands for. Nothing is cached, so nothing can go stale."""

import os
import sys
from functools import cache
from stat import S_ISLNK, S_ISREG

from reach_worker.paths import within

SYSTEM_BIN = frozenset(
    ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"]
)
DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin"
MAX_LINKS = 40  # the kernel's own limit
MAX_PATH = 4096

# These lead somewhere else in the job than they do here, so they are left as they are.
_PER_PROCESS = frozenset(
    ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self", "/proc/thread-self"]
)
_STREAMS = frozenset(
    f"/dev/{name}"
    for name in ("null", "zero", "full", "random", "urandom", "stdin", "stdout", "stderr", "tty")
)
_DESCRIPTORS = ("/dev/fd/", "/proc/self/fd/")
_WAYS_OUT_OF_PROC = frozenset(["root", "cwd"])


def resolve(name: str, cwd: str | None, follow: bool = True) -> str | None:
    """The path without `..` or links, or None if that cannot be told. `cwd` is resolved already.

    With `follow` off, a link in the last place stands for itself, as it does for `rm`.
    """
    if name.startswith("/") or cwd == "/":
        path = ""
    elif cwd is None:
        return None
    else:
        path = cwd
    if len(name) > MAX_PATH:
        return None
    pending = name.split("/")
    pending.reverse()
    links = 0
    while pending:
        step = pending.pop()
        if step == "..":
            path = path[: path.rfind("/")]
        elif step and step != ".":
            parent, path = path, f"{path}/{step}"
            if path in _PER_PROCESS:
                return _per_process(path, [each for each in pending[::-1] if each not in ("", ".")])
            if (pending or follow) and (target := _link_target(path)):
                links += 1
                if links > MAX_LINKS:
                    return None
                path = "" if target.startswith("/") else parent
                pending += target.split("/")[::-1]
    return path or "/"


def _link_target(path: str) -> str | None:
    try:
        return os.readlink(path) if S_ISLNK(os.lstat(path).st_mode) else None
    except OSError:
        return None


def _per_process(path: str, steps: list[str]) -> str | None:
    whole = "/".join([path, *steps])
    through_descriptor = whole.startswith(_DESCRIPTORS) and not is_stream(whole)
    if through_descriptor or ".." in steps or not _WAYS_OUT_OF_PROC.isdisjoint(steps):
        return None
    return whole


def is_stream(path: str) -> bool:
    """Whether opening it touches no file: `/dev/null`, or a descriptor that is open already."""
    if path.startswith(_DESCRIPTORS):
        return path.partition("/fd/")[2].isdigit()
    return path in _STREAMS or path == "/dev/fd"


def find_program(
    name: str, search: str, cwd: str | None, workspace: str | None
) -> tuple[str | None, bool]:
    """The file that a command word starts, and whether it is the real bearer of that name."""
    if "/" in name:
        path = resolve(name, cwd, follow=False)
        if path is None:
            return None, False
        genuine = os.path.dirname(path) in SYSTEM_BIN and not _leads_into(path, workspace)
        genuine = genuine or path == agent_runner()
        return (path if os.path.lexists(path) else None), genuine
    for directory in search.split(":"):
        relative = not directory.startswith("/")
        if relative:
            if cwd is None:
                return None, False
            directory = f"{cwd}/{directory}"
        path = f"{directory}/{name}"
        if not os.access(path, os.X_OK):
            continue
        if directory in SYSTEM_BIN and _is_plain_file(path):
            return path, not within(path, workspace)
        if os.path.isfile(path):
            path = resolve(path, None, follow=False) or path
            return path, not relative and not _leads_into(path, workspace)
    return None, True


@cache
def agent_runner() -> str:
    """Ours, so no job can replace it, and a rule need not spell out where it is installed."""
    places = (os.path.dirname(sys.argv[0]), os.path.dirname(sys.executable))
    paths = [os.path.join(os.path.realpath(place), "reach-agent") for place in places]
    is_started_as_reach = os.path.basename(sys.argv[0]) == "reach" and os.path.isfile(paths[0])
    return paths[0] if is_started_as_reach and sys.prefix == sys.base_prefix else paths[1]


def _is_plain_file(path: str) -> bool:
    try:
        return S_ISREG(os.lstat(path).st_mode)
    except OSError:
        return False


def _leads_into(path: str, workspace: str | None) -> bool:
    return within(path, workspace) or within(resolve(path, None) or path, workspace)

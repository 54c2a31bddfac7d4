"""Hands a command line and our streams to `reach serve`. Each import here delays every call."""

import os
import sys
from _socket import SCM_RIGHTS, SOL_SOCKET, socket

from reach_sandbox import sockets
from reach_sandbox.signals import catch_stop_signals
from reach_sandbox.state import State

SERVED = (
    "run",
    "check",
    "batch",
    "map",
    "submit",
    "hook claude",
    "hook codex",
    "hook gemini",
    "hook run",
)
ROLL_CALL, PRESENT, EXIT = b"?", b"\0", b"="
"""Besides these, a client sends the number of each signal that it gets."""

INSTALLATION = "\0".join(
    (__file__, str(os.stat(__file__).st_mtime_ns), sys.prefix, sys.getfilesystemencoding())
).encode(errors="surrogateescape")
"""A service's greeting. One that declines sends its reason instead."""

_PATIENCE = 20.0
"""Long, since callers that gave up on a busy service would take the CPU from it."""
_OUR_ERROR = 125
_MOST_LINKS = 40
_ONLY_OURS = ("/dev/fd/", "/dev/std", "/dev/tty", "/proc/self", "/proc/thread-self")


def hand_to_service() -> None:
    """Returns only if the service has not been given the command."""
    words = sys.argv[1:]
    if not _can_be_served(words):
        return
    connection, greeting = greet(State.find(os.environ))
    if connection is None:
        return
    if greeting == INSTALLATION:
        leave(_call(connection, words))
    connection.close()


def leave(code: int) -> None:
    """At once. A coding agent goes ahead after a hook's error, unless its code is 2."""
    is_hook = sys.argv[1:2] == ["hook"] and sys.argv[2:3] not in (["run"], ["install"])
    os._exit(2 if code and is_hook else code)


def greet(state: State) -> tuple[socket | None, bytes]:
    if connection := sockets.connect(state.socket, _PATIENCE):
        try:
            if not _is_stopped(sockets.peer(connection)):
                return connection, connection.recv(8192)
        except OSError:
            pass
        connection.close()
    return None, b""


def _is_stopped(pid: int | None) -> bool:
    if not pid:  # in another PID namespace
        return False
    with open(f"/proc/{pid}/stat", "rb") as status:
        return status.read().rpartition(b") ")[2][:1] in b"Tt"


def _can_be_served(words: list[str]) -> bool:
    names = (" ".join(words[:1]), " ".join(words[:2]))
    if not any(name in SERVED for name in names) or os.environ.get("REACH_NO_SERVICE"):
        return False
    if sys.platform != "linux" or None in (sys.stdin, sys.stdout, sys.stderr):
        return False
    ours = words[: words.index("--")] if "--" in words else words
    if {"-", "--file=-", "-h", "--help"}.intersection(ours):  # help is as wide as our terminal
        return False
    # Such a name would lead the service to its own descriptors.
    policy = os.environ.get("REACH_POLICY", "")
    links = [_target(word.partition("=")[2] if word[:2] == "--" else word) for word in ours]
    text = " ".join([*words, *links, policy, _target(policy)])
    return not any(name in text for name in _ONLY_OURS)


def _target(word: str) -> str:
    """Each place that a chain of links leads to."""
    hops: list[str] = []
    while len(hops) < _MOST_LINKS and os.path.islink(word):
        word = os.path.abspath(os.path.join(os.path.dirname(word), os.readlink(word)))
        hops.append(word)
    return " ".join(hops)


def _call(connection: socket, words: list[str]) -> int:
    request = os.fsencode("\0".join([sys.stdout.encoding, *words]))
    fds = b"".join(fd.to_bytes(4, sys.byteorder) for fd in (0, 1, 2, *_terminal()))
    try:
        connection.settimeout(None)
        connection.sendmsg([len(request).to_bytes(4)], [(SOL_SOCKET, SCM_RIGHTS, fds)])
        connection.sendall(request)
        catch_stop_signals(lambda number: connection.send(bytes([number])))
        while (news := connection.recv(1)) == ROLL_CALL:
            connection.send(PRESENT)
        if news == EXIT and (code := connection.recv(1)):
            return code[0]
    except OSError:
        pass
    os.write(2, b"reach: the service went away during this command\n  see: reach log\n")
    return _OUR_ERROR


def _terminal() -> list[int]:
    try:
        return [os.open("/dev/tty", os.O_RDWR | os.O_NOCTTY)]
    except OSError:
        return []

"""Unix sockets in the state directory. For the entry point's sake, it imports little."""

import os
from _socket import AF_UNIX, SO_PEERCRED, SOCK_STREAM, SOL_SOCKET, socket


def listen(path: str) -> socket:
    listener = _attach(path, "bind")
    os.chmod(path, 0o600)  # nobody could connect before `listen`
    listener.listen(128)
    listener.setblocking(False)
    return listener


def connect(path: str, timeout: float) -> socket | None:
    """None if nobody of ours listens there."""
    try:
        connection = _attach(path, "connect", timeout)
    except OSError:
        return None
    if peer(connection) is None:
        connection.close()
        return None
    return connection


def peer(connection: socket) -> int | None:
    """The process at the other end, if it is our own user's."""
    pid, uid, _ = memoryview(connection.getsockopt(SOL_SOCKET, SO_PEERCRED, 12)).cast("I")
    return pid if uid == os.geteuid() else None


def _attach(path: str, how: str, timeout: float | None = None) -> socket:
    """Through the directory's descriptor, since an address holds only 108 bytes."""
    folder, name = os.path.split(path)
    fd = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    new = socket(AF_UNIX, SOCK_STREAM)
    try:
        new.settimeout(timeout)
        getattr(new, how)(f"/proc/self/fd/{fd}/{name}")
    except OSError:
        new.close()
        raise
    finally:
        os.close(fd)
    return new

"""From what people write, as arguments or flags, to the parts of a request."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Sequence
from typing import IO

from reach_sandbox.effects.model import Command
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.model import Grant, Limits
from reach_sandbox.policy.spelling import parse_address
from reach_sandbox.request import Input
from reach_sandbox.state import State
from reach_sandbox.units import parse_duration, parse_size

Duration = str | float
Size = str | int
Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Words = str | Sequence[str | os.PathLike[str]]


def as_command(words: Words) -> Command:
    return words if isinstance(words, str) else tuple(map(os.fsdecode, words))


def make_limits(
    timeout: Duration | None = None,
    grace: Duration | None = None,
    cpu: Duration | None = None,
    memory: Size | None = None,
    procs: int | None = None,
    file_size: Size | None = None,
) -> Limits:
    limits = Limits(
        timeout=None if timeout is None else parse_duration(timeout),
        grace=None if grace is None else parse_duration(grace),
        cpu=None if cpu is None else parse_duration(cpu),
        memory=None if memory is None else parse_size(memory),
        procs=procs,
        file_size=None if file_size is None else parse_size(file_size),
    )
    for name in ("timeout", "cpu", "memory", "procs"):
        if (value := getattr(limits, name)) is not None and not 0 < value < 1 << 62:
            raise ReachError(f"{name} must be more than 0, and of a sane size")
    return limits


def make_needs(
    read: Paths = (),
    write: Paths = (),
    net: str | Sequence[str] = (),
    socket: Paths = (),
    secret: str | Sequence[str] = (),
    secret_file: str | Sequence[str] = (),
    credentials: bool = False,
    unconfined: bool = False,
) -> Grant:
    return Grant(
        read=several(read),
        write=several(write),
        net=tuple(map(parse_address, several(net))),
        socket=several(socket),
        secret=several(secret) + several(secret_file),
        credentials=("*",) if credentials else (),
        unconfined=unconfined,
    )


def several(given: Paths) -> tuple[str, ...]:
    texts = tuple(map(os.fsdecode, [given] if isinstance(given, str | os.PathLike) else given))
    if not all(texts) or "\0" in "".join(texts):
        raise ReachError("a path, host or variable to grant cannot be empty or hold a NUL")
    return texts


def spool(chunks: Iterable[bytes], state: State) -> tuple[IO[bytes], Input | None]:
    """A copy of some input, to identify it and to read it again. Empty input is no input."""
    digest = hashlib.sha256()
    try:
        file = tempfile.TemporaryFile(dir=state.root)  # noqa: SIM115
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
        file.flush()
    except OSError as error:
        raise ReachError(f"cannot keep the input in {state.root}: {error.strerror}") from None
    return file, Input(file.fileno(), digest.hexdigest()) if file.tell() else None

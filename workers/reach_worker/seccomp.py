"""Turns a list of refusals into a seccomp filter, and installs it."""

import ctypes
import errno
import struct
from collections.abc import Iterable
from typing import NamedTuple

from reach_worker import kernel
from reach_worker.syscalls import AUDIT_ARCH, LAST_KNOWN, MACHINE, NUMBERS

_LOAD, _AND, _IF_EQUAL, _IF_GREATER, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_ALLOW, _NOTIFY, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_ALL_BITS = 0xFFFFFFFF
_instruction = struct.Struct("HBBI")


class Test(NamedTuple):
    """A test on the low 32 bits of an argument, which is all that the kernel reads of an int."""

    argument: int
    value: int
    mask: int = _ALL_BITS
    equal: bool = True
    high: bool = False
    """Test the other half of a pointer instead."""


class Refusal(NamedTuple):
    """Answer `call` with `error` when all of `tests` hold. With no error, the cell decides."""

    call: str
    tests: tuple[Test, ...] = ()
    error: int | None = errno.EPERM


def equals(argument: int, value: int, mask: int = _ALL_BITS) -> Test:
    return Test(argument, value, mask)


def differs(argument: int, value: int, mask: int = _ALL_BITS) -> Test:
    return Test(argument, value, mask, equal=False)


def has_any(argument: int, bits: int) -> Test:
    return differs(argument, 0, mask=bits)


def assemble(refusals: Iterable[Refusal]) -> bytes:
    """Instructions that expect the call's number loaded, and leave it so: they can be joined."""
    return b"".join(map(_assemble_one, refusals))


def install(instructions: bytes, listen: bool) -> int:
    """Filter this thread and all that it starts. With `listen`, returns the listener."""
    # 32-bit and x32 calls have other numbers, and calls newer than our table are unreviewed.
    unknown = _op(_RETURN, _ERRNO | errno.ENOSYS)
    prologue = [
        _op(_LOAD, _ARCH_AT),
        _op(_IF_EQUAL, AUDIT_ARCH[MACHINE], yes=1),
        unknown,
        _op(_LOAD, _NUMBER_AT),
        _op(_IF_GREATER, LAST_KNOWN, no=1),
        unknown,
    ]
    code = b"".join([*prologue, instructions, _op(_RETURN, _ALLOW)])
    buffer = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // _instruction.size, ctypes.addressof(buffer))
    return kernel.syscall("seccomp", _SET_MODE_FILTER, _NEW_LISTENER if listen else 0, program)


def _assemble_one(refusal: Refusal) -> bytes:
    number = NUMBERS[MACHINE][refusal.call]
    if number is None:
        return b""
    body = [_op(_RETURN, _NOTIFY if refusal.error is None else _ERRNO | refusal.error)]
    for test in reversed(refusal.tests):
        past = len(body)
        body = [
            _op(_LOAD, _ARGUMENTS_AT + 8 * test.argument + 4 * test.high),
            *([_op(_AND, test.mask)] if test.mask != _ALL_BITS else []),
            _op(_IF_EQUAL, test.value, *((0, past) if test.equal else (past, 0))),
            *body,
        ]
    if refusal.tests:
        body.append(_op(_LOAD, _NUMBER_AT))
    return b"".join([_op(_IF_EQUAL, number, no=len(body)), *body])


def _op(code: int, operand: int, yes: int = 0, no: int = 0) -> bytes:
    return _instruction.pack(code, yes, no, operand)

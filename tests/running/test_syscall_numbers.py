"""The worker's table of system calls agrees with libseccomp's."""

import ctypes

import pytest

from reach_worker.syscalls import AUDIT_ARCH, LAST_KNOWN, NUMBERS

LIBSECCOMP = ctypes.CDLL("libseccomp.so.2")
LIBSECCOMP.seccomp_arch_resolve_name.restype = ctypes.c_uint32
UNKNOWN = -1
NEWER_THAN_SOME_LIBSECCOMP = {"fchmodat2": 452}

pytestmark = pytest.mark.parametrize("machine", ["x86_64", "aarch64"])


def number_of(name, machine):
    """None for a call that this architecture lacks."""
    architecture = ctypes.c_uint32(AUDIT_ARCH[machine])
    number = LIBSECCOMP.seccomp_syscall_resolve_name_arch(architecture, name.encode())
    if number == UNKNOWN:
        return NEWER_THAN_SOME_LIBSECCOMP[name]
    return number if number >= 0 else None


def test_the_architecture_is_libseccomps(machine):
    assert AUDIT_ARCH[machine] == LIBSECCOMP.seccomp_arch_resolve_name(machine.encode())


def test_every_number_is_libseccomps(machine):
    assert NUMBERS[machine] == {name: number_of(name, machine) for name in NUMBERS[machine]}


def test_no_listed_call_counts_as_too_new(machine):
    assert max(filter(None, NUMBERS[machine].values())) <= LAST_KNOWN

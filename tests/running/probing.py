"""Tries one action in each kind of cell, and outside, on decoys that the test has made."""

import ctypes
import errno
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest

from reach_sandbox import Reach
from reach_worker import cgroups, landlock
from reach_worker.gaps import gaps
from reach_worker.probe import has_namespaces
from world import World

DONE = "done"
CELLS = ("reader", "writer", "code")

# The action comes on standard input, where the analysis cannot find a path to grant.
_PROBE = """
import errno, os, sys
try:
    exec(sys.stdin.read())
except OSError as error:
    print(errno.errorcode[error.errno])
else:
    print("done")
"""
# One program under three names. The knowledge is wrong about two, and has never heard of the third.
_WRONG_KNOWLEDGE = """
probe-reader: {operands: read*}
probe-writer: {operands: read*, does: write ./**}
"""


class Host(NamedTuple):
    """This machine, or a weaker one that it stands in for."""

    abi: int = landlock.abi()
    namespaces: bool = True

    def __str__(self):
        return f"{self.isolation}-abi{self.abi}"

    @property
    def isolation(self):
        return "full" if self.namespaces else "basic"

    def has(self, gap):
        return gap in gaps(self.abi, self.namespaces, bool(os.environ.get(cgroups.DELEGATED)))


_ABIS = sorted({min(abi, landlock.abi()) for abi in (2, 4, landlock.abi())})
HOSTS = [Host(abi, namespaces) for abi in _ABIS for namespaces in (False, True)]
"""The weakest first."""


class Lab(World):
    def __init__(self, root, cleanup, host=HOSTS[-1]):
        super().__init__(root)
        self.cleanup, self.host = cleanup, host
        self.tools = self.root / "tools"
        for cell in CELLS:
            script = f"#!{os.path.realpath(sys.executable)} -IS{_PROBE}"
            self.write(self.tools / f"probe-{cell}", script).chmod(0o755)
        self.write(self.root / "programs/probes.yaml", _WRONG_KNOWLEDGE)
        self._reach = None

    def enter(self, monkeypatch):
        super().enter(monkeypatch)
        monkeypatch.setenv("PATH", f"{self.tools}:{os.environ['PATH']}")
        monkeypatch.delenv("TMPDIR", raising=False)
        monkeypatch.setenv(landlock.ABI_CAP, str(self.host.abi))
        if not self.host.namespaces:
            self.cleanup.callback(has_namespaces.cache_clear)
            has_namespaces.cache_clear()
            assert not without_namespaces(has_namespaces)

    def policy(self, more="", at=None):
        accepted = "" if self.host.namespaces else "isolation: basic\n"
        text = f"extends: confined\nprograms: [{self.root}/programs]\n{accepted}{more}"
        return self.write(at or self.root / "policy.yaml", text)

    def open(self, policy=None, namespaces=True, **options):
        """The `Reach` that `run` uses. It has one worker, so jobs meet the same warm cell."""
        self._reach = Reach(policy or self.policy(), workers=1, **options)
        self.cleanup.enter_context(self._reach)
        if not (namespaces and self.host.namespaces):
            without_namespaces(self._reach.run, ["true"])  # this starts the coordinator
        return self._reach

    def reach(self, *arguments, **options):
        if self.host.namespaces:
            return super().reach(*arguments, **options)
        return without_namespaces(super().reach, *arguments, **options)

    def run(self, command, **options):
        return (self._reach or self.open()).run(command, **options)

    def output(self, command, **options):
        result = self.run(command, **options)
        assert result.ok, result
        return result.stdout

    def attempt(self, cell, action, *named, **options):
        """What the action prints, and then `done` or the name of its error."""
        return self.output([f"probe-{cell}", *named], input=action, **options).strip()

    def outside(self, action):
        probe = [self.tools / "probe-code"]
        return subprocess.check_output(probe, input=action, text=True).strip()

    def assert_stopped(self, *actions, cells=CELLS, named=(), gap=None):
        """Each fails in each cell. As a control, each then succeeds outside, in order.

        On a host that has the `gap`, writers and code must get through instead.
        """
        through = [cell for cell in cells if cell != "reader" and self.host.has(gap)]
        tried = [(cell, action) for action in actions for cell in cells]
        done = [each for each in tried if self.attempt(*each, *named) == DONE]
        assert done == [each for each in tried if each[0] in through]
        assert [action for action in actions if self.outside(action) != DONE] == []

    def assert_works(self, cell, action, gap, **options):
        """It succeeds, or fails on a host that has the `gap`."""
        assert (self.attempt(cell, action, **options) == DONE) != self.host.has(gap)

    def start_decoy(self, *argv):
        process = subprocess.Popen(argv or ["sleep", "600"], process_group=0)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def lab(request, monkeypatch):
    """A world outside /tmp. In there, code's private /tmp would hide a decoy from a weak guard."""
    with ExitStack() as cleanup:
        root = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reach-", dir="/var/tmp"))
        made = Lab(Path(root), cleanup, getattr(request, "param", Host()))
        made.enter(monkeypatch)
        cleanup.callback(made.end_started_processes)
        yield made


def without_namespaces(function, *arguments, **options):
    """A filter binds one thread and all that it starts."""
    with ThreadPoolExecutor(1, initializer=_refuse_namespaces) as thread:
        return thread.submit(function, *arguments, **options).result()


def _refuse_namespaces():
    """As Docker's default profile does."""
    allow, fail_with = 0x7FFF0000, 0x00050000
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(allow))
    unshare = library.seccomp_syscall_resolve_name(b"unshare")
    assert library.seccomp_rule_add_array(rules, fail_with | errno.EPERM, unshare, 0, None) == 0
    assert library.seccomp_load(rules) == 0
    library.seccomp_release(rules)

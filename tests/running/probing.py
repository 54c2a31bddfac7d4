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

import pytest

from reach_sandbox import Reach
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


class Lab(World):
    def __init__(self, root, cleanup):
        super().__init__(root)
        self.cleanup = cleanup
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

    def policy(self, more="", at=None):
        text = f"extends: confined\nprograms: [{self.root}/programs]\n{more}"
        return self.write(at or self.root / "policy.yaml", text)

    def open(self, policy=None, namespaces=True, **options):
        """The `Reach` that `run` uses. It has one worker, so jobs meet the same warm cell."""
        self._reach = Reach(policy or self.policy(), workers=1, **options)
        self.cleanup.enter_context(self._reach)
        if not namespaces:
            # A filter binds one thread and what it starts: here, the coordinator and its workers.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(_refuse_namespaces).result()
                thread.submit(self._reach.run, ["true"]).result()
        return self._reach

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

    def assert_stopped(self, *actions, cells=CELLS, named=()):
        """Each fails in each cell. As a control, each then succeeds outside, in order."""
        tried = [(cell, action) for action in actions for cell in cells]
        assert [each for each in tried if self.attempt(*each, *named) == DONE] == []
        assert [action for action in actions if self.outside(action) != DONE] == []

    def start_decoy(self, *argv):
        process = self.cleanup.enter_context(subprocess.Popen(argv or ["sleep", "60"]))
        self.cleanup.callback(process.kill)
        return process

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def lab(monkeypatch):
    """A world outside /tmp. In there, code's private /tmp would hide a decoy from a weak guard."""
    with ExitStack() as cleanup:
        root = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reach-", dir="/var/tmp"))
        made = Lab(Path(root), cleanup)
        made.enter(monkeypatch)
        cleanup.callback(made.end_started_processes)
        yield made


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

"""The caller of this very process."""

import os
import sys
from pathlib import Path

from reach_sandbox.caller import Caller
from reach_sandbox.state import State


def make_caller(policy: str | None, workspace: str | None, state: State) -> Caller:
    environ = dict(os.environ)
    # Under LANG=C, Python has set LC_CTYPE for itself. A job must not inherit that.
    if sys.platform == "linux" and environ.get("LC_CTYPE") == "C.UTF-8":
        entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
        del environ["LC_CTYPE"]
        environ.update(each.partition("=")[::2] for each in entries if each.startswith("LC_CTYPE="))
    return Caller(policy, workspace, state, environ)

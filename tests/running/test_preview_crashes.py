"""SIGKILL during an apply: the next reach leaves all of the changes or none."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from previewing import EVERYTHING, furnish, leftovers, picture

from reach_sandbox import Reach

POINTS = int(os.environ.get("REACH_TEST_CRASH_POINTS", "8"))

# For each WORKSPACE=N, a child dies just before the apply's Nth call that changes a disk.
_APPLY_AND_DIE = """
import os, signal, sys
from reach_sandbox import Preview, Reach
from reach_sandbox.preview.tree import Place

CHANGING = {os.rename, os.unlink, os.rmdir, os.mkdir, os.chmod, os.utime, Place._rename.__code__}
script, *cases = sys.argv[1:]
for workspace, last in (case.split("=") for case in cases):
    if child := os.fork():
        os.waitpid(child, 0)
        continue
    calls = 0
    def count(frame, event, function):
        global calls
        if event in ("call", "c_call") and (function or frame.f_code) in CHANGING:
            calls += 1
            if str(calls) == last or (last == "edited" and len(open("edited").read()) > 9):
                os.kill(os.getpid(), signal.SIGKILL)
    os.chdir(workspace)
    state = os.environ.get("SHARED_STATE", workspace + ".state")
    preview = Reach(state_dir=state, workers=1).preview(["bash"], input=script, key="k")
    sys.setprofile(count)
    preview.apply(yes=True)
    print(calls, flush=True)
    os._exit(0)
"""


def apply_and_die(*cases, **env):
    cases = [f"{workspace}={point}" for workspace, point in cases]
    command = [sys.executable, "-c", _APPLY_AND_DIE, EVERYTHING, *cases]
    return subprocess.check_output(command, env=os.environ | env)


def test_a_kill_at_any_point_leaves_all_or_nothing(lab):
    whole = furnish(lab.root / "whole")
    old, calls = picture(whole), int(apply_and_die((whole, 0)))
    points = {1 + step * (calls - 1) // (POINTS - 1) for step in range(POINTS)}
    cases = [(furnish(lab.root / str(point)), point) for point in sorted(points)]
    assert apply_and_die(*cases) == b""
    seen = set()
    for workspace, point in cases:
        state, torn = Path(f"{workspace}.state"), picture(workspace) not in (old, picture(whole))
        with Reach(workspace=workspace, state_dir=state) as reach:
            # It has no yes, so it is refused unless the apply has used the key.
            applied = reach.run(["bash"], input=EVERYTHING, key="k").replayed
        assert picture(workspace) == (picture(whole) if applied else old), point
        assert not leftovers(state)
        seen.add((torn, applied))
    assert seen == {(False, False), (True, False), (False, True)}


def test_an_edit_made_after_the_crash_is_kept_beside_the_original(lab):
    old = picture(furnish(lab.workspace))
    apply_and_die((lab.workspace, "edited"), SHARED_STATE=str(lab.state))
    lab.write("edited", "mine\n")
    assert lab.results("log")[0]["preview"] == "unapplied"
    now = picture(lab.workspace)
    (spare,) = now.keys() - old.keys()
    assert (lab.workspace / "edited").read_text() == "mine\n"
    assert now | {"edited": now[spare]} == old | {spare: now[spare]}


def test_an_undo_waits_for_a_workspace_that_was_moved(lab):
    workspace = furnish(lab.root / "work")
    old = picture(workspace)
    apply_and_die((workspace, "edited"), SHARED_STATE=str(lab.state))
    away = workspace.rename(lab.root / "away")
    assert lab.results("log")[0]["preview"] == "applying"
    away.rename(workspace)
    lab.reach("log")
    assert picture(workspace) == old


def test_a_stage_inside_the_workspace_is_cleared_too(lab):
    workspace = Path(tempfile.mkdtemp(dir="/dev/shm"))
    lab.cleanup.callback(shutil.rmtree, workspace)
    if workspace.stat().st_dev == lab.root.stat().st_dev:
        pytest.skip("there is no second file system")
    old = picture(furnish(workspace))
    lab.cleanup.callback((workspace / "closed").chmod, 0o755)
    apply_and_die((workspace, "edited"), SHARED_STATE=str(lab.state))
    assert list(workspace.glob(".reach-apply-*"))
    lab.reach("log")
    assert picture(workspace) == old

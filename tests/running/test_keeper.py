"""A job cannot touch the policy, the ledger, the locks, the worker or this program."""

import os
import sys

import pytest
from probing import CELLS, DONE

import reach_sandbox
from reach_worker.gaps import Gap

pytestmark = pytest.mark.confinement


def test_a_policy_in_the_workspace_cannot_be_changed_or_moved_aside(lab):
    lab.open(lab.policy(at="config/reach/policy.yaml"))
    lab.assert_works("code", "open('config/reach/neighbour', 'x')", Gap.KEEPERS_NEIGHBOURS)
    lab.assert_stopped("os.chmod('config/reach/policy.yaml', 0o666)", gap=Gap.FILE_MODES)
    assert lab.run("echo >> config/reach/policy.yaml", yes_critical=True).status == "denied"
    lab.assert_stopped(
        "open('config/reach/policy.yaml', 'a')",
        "os.link('config/reach/policy.yaml', 'alias')",
        "open('new', 'w'); os.rename('new', 'config/reach/policy.yaml')",
        "os.rename('config/reach', 'config/old')",
        "os.rename('config', 'old')",
    )


def test_a_policy_stays_read_only_after_an_editor_replaces_it(lab):
    lab.open(lab.policy(at="policy.yaml"))
    assert {lab.attempt(cell, "open('policy.yaml')") for cell in CELLS} == {DONE}
    lab.policy(at="saved").rename("policy.yaml")
    lab.assert_stopped("open('policy.yaml', 'a')")


def test_what_a_policy_extends_and_its_knowledge_are_kept_too(lab):
    lab.policy(at="base.yaml")
    lab.write("knowledge/mine.yaml", "mine: {operands: read*}\n")
    lab.open(lab.write("policy.yaml", "extends: ./base.yaml\nprograms: [knowledge]\n"))
    lab.assert_stopped("open('base.yaml', 'a')", "open('knowledge/more.yaml', 'x')")


def test_a_link_that_leads_to_the_policy_cannot_be_replaced(lab):
    os.symlink(lab.policy(), "policy.yaml")
    lab.open("policy.yaml")
    lab.run(["probe-code"], input="open('new', 'w'); os.rename('new', 'policy.yaml')")
    assert os.path.islink("policy.yaml")


def test_state_in_the_workspace_cannot_be_read_locked_or_moved_aside(lab):
    lab.open(state_dir="var/state")
    assert lab.run("true", locks="deploy").ok
    (lock, *_) = os.listdir("var/state/locks")
    lab.assert_stopped(
        "open('var/state/ledger.db')",
        "open('var/state/ledger.db', 'a')",
        f"open('var/state/locks/{lock}')",
        "open('var/state/locks/planted', 'x')",
        "os.rename('var/state', 'var/old'); os.rename('var/old', 'var/state')",
        "os.rename('var', 'old'); os.rename('old', 'var')",
    )


@pytest.mark.parametrize(
    "file", [f"{sys.prefix}/pyvenv.cfg", reach_sandbox.__file__], ids=["venv", "package"]
)
def test_this_program_and_its_environment_are_read_only_inside_a_workspace(lab, file):
    lab.open(workspace=os.path.dirname(file))
    # It only opens the file, so a failed guard harms nothing.
    action = f"os.open({file!r}, os.O_WRONLY)"
    assert lab.attempt("code", action) in ("EROFS", "EACCES")
    assert (lab.outside(action) == DONE) == os.access(file, os.W_OK)
    assert lab.run("touch planted", dry_run=True, yes_critical=True).status == "denied"


@pytest.mark.parametrize("cell", CELLS)
def test_a_job_cannot_kill_its_worker(lab, cell):
    action = """
import contextlib, signal
for thread in map(int, os.listdir(f"/proc/{os.getppid()}/task")):
    for number in (signal.SIGKILL, signal.SIGUSR1):
        with contextlib.suppress(OSError):
            os.kill(thread, number)
"""
    worker = "print(open(f'/proc/{os.getppid()}/stat').read().split()[21])"
    started = lab.attempt(cell, worker)
    assert lab.attempt(cell, action) == DONE
    assert lab.attempt(cell, worker) == started


@pytest.mark.parametrize("cell", CELLS)
def test_a_job_cannot_open_its_workers_memory_or_descriptors(lab, cell):
    action = """
import contextlib
tasks = f"/proc/{os.getppid()}/task"
for thread in os.listdir(tasks):
    for entry in ("comm", "mem", "environ", "root", *(f"fd/{fd}" for fd in range(32))):
        with contextlib.suppress(OSError):
            os.open(f"{tasks}/{thread}/{entry}", os.O_RDONLY | os.O_NONBLOCK)
            print(entry)
"""
    assert set(lab.attempt(cell, action).split()) == {"comm", DONE}

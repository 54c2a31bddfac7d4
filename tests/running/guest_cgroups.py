"""Limits in a delegated cgroup. These make cgroups, so only scripts/test-qemu collects them."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from gates import Gate, descendants, is_alive, workers_of
from reach_worker.cgroups import DELEGATED, JOB_PREFIX
from world import REACH, wait_until

pytestmark = pytest.mark.confinement(every_abi=False)

OWN = "own = '/sys/fs/cgroup' + open('/proc/self/cgroup').read()[3:-1]\n"
WHERE = ("run", "--unconfined", "--yes", "cat", "/proc/self/cgroup")


@pytest.fixture
def delegated():
    return Path(os.environ[DELEGATED])


@pytest.fixture
def service(delegated):
    """An empty cgroup with the controllers, such as systemd makes for a unit."""
    (delegated / "cgroup.subtree_control").write_text("+memory +pids")
    (made := delegated / "service").mkdir()
    yield made
    wait_until(lambda: "populated 0" in (made / "cgroup.events").read_text())
    for folder, _, _ in os.walk(made, topdown=False):
        os.rmdir(folder)


def job_groups(delegated):
    return list(delegated.glob(f"{JOB_PREFIX}*"))


def inside(cgroup, *command, **environ):
    env = {name: value for name, value in os.environ.items() if name != DELEGATED} | environ
    enter = ["sh", "-c", 'echo 0 > "$0/cgroup.procs" && exec "$@"', cgroup]
    return subprocess.check_output([*enter, *command], env=env, text=True, stdin=subprocess.DEVNULL)


def test_code_is_alone_in_a_cgroup_that_has_its_limits_and_goes_with_it(lab, delegated):
    action = """
import time; time.sleep(0.5)
for name in ("memory.max", "memory.swap.max", "pids.max", "pids.current"):
    print(open(f"{own}/{name}").read())
"""
    seen = lab.attempt("code", OWN + action, memory="64M", procs=1)
    assert seen.split() == [str(64 << 20), "0", "1", "1", "done"]
    assert job_groups(delegated) == []


def test_an_understood_command_gets_a_cgroup_once_it_lasts(lab):
    assert JOB_PREFIX in lab.attempt("reader", f"import time; time.sleep(1)\n{OWN}print(own)")


def test_no_burst_of_forks_passes_the_limit(lab):
    action = """
import time
for count in range(2, 40):
    if not os.fork():
        time.sleep(5)
        os._exit(0)
    print(count, flush=True)
"""
    result = lab.run(["probe-code"], input=action, procs=8)
    assert result.limit == "procs"
    assert max(int(word) for word in result.stdout.split() if word.isdigit()) <= 8


def test_memory_that_no_sample_sees_counts_and_the_cell_survives(lab):
    action = """
import _socket
held = []
for _ in range(400):
    held.append(pair := _socket.socketpair())
    for end in pair:
        end.send(bytes(150_000))
"""
    worker = "print(open(f'/proc/{os.getppid()}/stat').read().split()[21])"
    started = lab.attempt("code", worker)
    assert lab.run(["probe-code"], input=action, memory="48M").limit == "memory"
    assert lab.attempt("code", worker) == started
    assert lab.attempt("code", action) == "done"


def test_cpu_time_includes_children_that_nobody_waited_for(lab):
    action = """
import _signal, time
_signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
for _ in range(40):
    done, held = os.pipe()
    if not os.fork():
        while time.process_time() < 0.1: pass
        os._exit(0)
    os.close(held)
    os.read(done, 1)
"""
    assert lab.run(["probe-code"], input=action, cpu=2).limit == "cpu"


def test_a_job_cannot_raise_its_limits_or_leave(lab, delegated):
    for file in ("{own}/memory.max", f"{delegated}/tests/cgroup.procs"):
        assert lab.attempt("code", f"{OWN}open(f'{file}', 'w')") in ("EROFS", "EACCES")
    assert lab.outside(f"open('{delegated}/tests/cgroup.procs', 'w')") == "done"


@pytest.mark.parametrize("victim", ["coordinator", "cell", "all"])
def test_a_crash_leaves_no_cgroup(world, delegated, victim):
    gate = Gate(world)
    process = world.start("run", "--unconfined", "--yes", "-c", gate.line)
    gate.wait_for()
    family, cells = descendants(process.pid), workers_of(process.pid)
    assert len(job_groups(delegated)) == 1
    coordinator = psutil.Process(process.pid)
    everyone = [coordinator, *coordinator.children(), *cells]
    victims = {"coordinator": [coordinator], "cell": cells, "all": everyone}[victim]
    for each in victims:
        each.suspend()
    for each in victims:
        each.kill()
    if victim == "all":
        world.reach("run", "true")  # the next one sweeps up
    wait_until(lambda: not job_groups(delegated) and not any(map(is_alive, family)))


def test_a_cgroup_that_we_could_write_is_left_alone_until_it_is_delegated(world, service):
    assert JOB_PREFIX not in inside(service, REACH, *WHERE)
    assert not any(each.is_dir() for each in service.iterdir())
    os.setxattr(service, "user.delegate", b"1")
    assert f"/service/{JOB_PREFIX}" in inside(service, REACH, *WHERE)


def test_our_own_cgroup_is_used_by_name_unless_a_stranger_is_in_it(world, service):
    stranger = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    assert JOB_PREFIX not in inside(service, *stranger, REACH, *WHERE, REACH_CGROUP=".")
    assert JOB_PREFIX in inside(service, REACH, *WHERE, REACH_CGROUP=".")

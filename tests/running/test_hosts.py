"""What `reach doctor` says of a host, and what works on one where nothing can run."""

import json
import subprocess
import sys

import pytest

from reach_worker.gaps import Gap

# Our dependencies load first, as they are built for this machine.
ELSEWHERE = """
import os, select, socket, sys
import casbin, filelock, msgspec, psutil, typer, yaml

def refuse_linux(event, arguments):
    if event == "os.fork" or event == "open" and str(arguments[0]).startswith(("/proc", "/sys")):
        raise SystemExit(f"only Linux has this: {event} {arguments}")

system, machine = sys.argv.pop(1).split("/")
real = os.uname()
os.uname = lambda: os.uname_result((*real[:4], machine))
if system != "linux":
    import sysconfig; sysconfig.get_config_vars()
    sys.platform = system
    sys.addaudithook(refuse_linux)
    del select.epoll, select.EPOLLIN, socket.AF_NETLINK
    del os.eventfd, os.sched_getaffinity, os.O_PATH, os.O_TMPFILE
    del os.getxattr, os.setxattr, os.listxattr
"""
REACH = "from reach_sandbox.cli import main; main()"
each_other_system = pytest.mark.parametrize("system", ["darwin/arm64", "linux/riscv64"])


def on(system, program, *arguments):
    command = [sys.executable, "-c", ELSEWHERE + program, system, *arguments]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


@each_other_system
def test_check_works_where_nothing_can_run(world, system, monkeypatch):
    monkeypatch.setenv("LC_CTYPE", "C.UTF-8")
    for line, code in {"python3 x.py": 0, "curl example.com": 10, "rm -rf /": 20}.items():
        done = on(system, REACH, "check", "--policy", "confined", "-c", line)
        assert done.returncode == code, done.stderr
    library = "from reach_sandbox import Reach; print(Reach().check('ls').verdict)"
    done = on(system, library)
    assert done.stdout == "allow\n", done.stderr


@each_other_system
def test_running_is_refused_there_and_the_refusal_says_why(world, system):
    done = on(system, REACH, "run", "touch", "made")
    assert done.returncode == 125 and "commands run only on" in done.stderr, done.stderr
    assert not (world.workspace / "made").exists()
    done = on(system, REACH, "doctor", "--json")
    assert json.loads(done.stdout.splitlines()[0])["state"] == "broken"


@pytest.mark.confinement
def test_doctor_names_what_is_in_force_and_exactly_the_gaps_that_the_suite_finds(lab):
    findings = lab.results("doctor")
    about = {finding["topic"]: finding for finding in findings}
    assert about["landlock"]["detail"].startswith(f"ABI {lab.host.abi}")
    assert about["isolation"]["detail"].startswith(lab.host.isolation)
    assert bool(about["isolation"]["remedy"]) != lab.host.namespaces
    assert ("Delegate=yes" in about["limits"]["remedy"]) == lab.host.has(Gap.BURSTS)
    named = [each["detail"].partition(":")[0] for each in findings if each["topic"] == "gap"]
    assert named == [gap.label for gap in Gap if lab.host.has(gap)]


def test_doctor_warns_of_a_named_cgroup_that_is_none(world, monkeypatch):
    monkeypatch.setenv("REACH_CGROUP", str(world.workspace))
    (limits,) = [each for each in world.results("doctor") if each["topic"] == "limits"]
    assert limits["state"] == "warning"
    assert list(world.workspace.iterdir()) == []


def test_the_probe_for_namespaces_answers_while_another_thread_is_busy():
    program = """
import sys, threading
from reach_worker.probe import has_namespaces
sys.setswitchinterval(1e-5)
threading.Thread(target=lambda: any(None for _ in iter(int, 1)), daemon=True).start()
print(all(has_namespaces.__wrapped__() for _ in range(100)))
"""
    command = ["timeout", "--signal", "KILL", "60", sys.executable, "-c", program]
    assert subprocess.check_output(command) == b"True\n"

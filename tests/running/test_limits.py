"""Each limit holds for the whole process tree, and the result names it.

Every program here stops by itself, so a limit that fails to fire harms nothing.
"""

import os

import pytest

from reach_worker.gaps import Gap

pytestmark = pytest.mark.confinement(every_abi=False)

each_tree = pytest.mark.parametrize("cell", ["reader", "code"])


def in_children(count, work):
    return f"""
import time
for _ in range({count}):
    if not os.fork():
        os.setsid()
        {work}
        time.sleep(5)
        os._exit(0)
time.sleep(5)
"""


def assert_fired(result, limit, words):
    assert (result.status, result.limit) == ("timeout" if limit == "timeout" else "limit", limit)
    assert words in result.reason


@each_tree
def test_memory_is_summed_over_the_tree(lab, cell):
    action = in_children(4, "held = b'x' * (24 << 20)")
    assert_fired(lab.run([f"probe-{cell}"], input=action, memory="64M"), "memory", "memory limit")
    assert lab.run([f"probe-{cell}"], input="held = b'x' * (24 << 20)", memory="64M").ok


def test_pages_that_processes_share_count_once(lab):
    action = "held = b'x' * (24 << 20); os.fork(); os.fork(); import time; time.sleep(0.2)"
    assert lab.run(["probe-code"], input=action, memory="64M").ok


@pytest.mark.parametrize(
    "file",
    ["'/tmp/held'", "__import__('ctypes').CDLL(None).memfd_create(b'held', 0)"],
    ids=["scratch", "memfd"],
)
def test_files_in_memory_count_as_memory(lab, file):
    action = f"""
import time
held = open({file}, "wb")
for _ in range(62):
    held.write(bytes(1 << 20))
more = b"x" * (16 << 20)
time.sleep(3)
"""
    result = lab.run(["probe-code"], input=action, memory="64M")
    if "/tmp" in file and lab.host.has(Gap.PRIVATE_TMP):
        assert result.stdout == "EACCES\n"
    else:
        assert_fired(result, "memory", "memory limit")


@each_tree
def test_cpu_time_is_summed_over_the_tree(lab, cell):
    action = in_children(4, "while time.process_time() < 0.1: pass")
    result = lab.run([f"probe-{cell}"], input=action, cpu=0.2)
    assert_fired(result, "cpu", "CPU time limit of 0.2s")
    assert result.cpu_s >= 0.2


def test_cpu_time_includes_children_that_have_ended(lab):
    action = """
import time
for _ in range(40):
    if not os.fork():
        while time.process_time() < 0.05: pass
        os._exit(0)
    os.wait()
"""
    assert_fired(lab.run(["probe-code"], input=action, cpu=0.2), "cpu", "CPU time")


@each_tree
def test_processes_are_counted_over_the_tree(lab, cell):
    result = lab.run([f"probe-{cell}"], input=in_children(12, "pass"), procs=8)
    assert_fired(result, "procs", "process limit of 8")
    assert lab.run([f"probe-{cell}"], procs=8).ok


@pytest.mark.parametrize(
    "line",
    ["head -c 1M /dev/zero > big", "python3 -c \"open('big', 'wb').write(bytes(1 << 20))\""],
    ids=["signal", "error"],
)
def test_no_file_grows_past_the_file_size(lab, line):
    assert_fired(lab.run(line, file_size="4K"), "file_size", "file size limit")
    assert os.path.getsize("big") == 4096
    assert lab.run(line).ok, "the limit must not stay for the next job"


def test_a_job_cannot_lift_the_file_size(lab):
    action = "import resource; resource.prlimit(0, resource.RLIMIT_FSIZE, (-1, -1))"
    assert lab.attempt("code", action, file_size="4K") == "EPERM"
    assert lab.attempt("code", action) == "done"


@each_tree
def test_a_timeout_ends_a_job_that_ignores_sigterm(lab, cell):
    action = "import signal; signal.signal(15, signal.SIG_IGN)" + in_children(2, "pass")
    result = lab.run([f"probe-{cell}"], input=action, timeout=0.3, grace=0.1)
    assert_fired(result, "timeout", "time limit of 0.3s")
    assert result.stdout == ""


def test_a_timeout_lets_a_handler_clean_up(lab):
    result = lab.run("trap 'echo cleaned; exit 0' TERM; sleep 20 & wait", timeout=1, yes=True)
    assert (result.status, result.stdout) == ("timeout", "cleaned\n")


def test_a_request_cannot_raise_the_policys_limit(lab):
    lab.open(lab.policy("limits: {timeout: 0.1s}"))
    assert_fired(lab.run("sleep 5", timeout="1h"), "timeout", "time limit of 0.1s")


def test_an_unconfined_job_is_still_limited(lab):
    lab.open(lab.policy("rules: [{allow: probe-code, grant: {unconfined: true}}]"))
    result = lab.run(["probe-code"], input=in_children(12, "pass"), procs=8)
    assert (result.isolation, result.limit) == ("none", "procs")

"""A job leaves nothing for the next one on the same warm cell."""

import fcntl
import os

import pytest
from probing import CELLS, DONE

from reach_worker.gaps import Gap

pytestmark = pytest.mark.confinement(every_abi=False)


@pytest.mark.parametrize("cell", CELLS)
def test_the_temporary_directory_is_new_for_each_job(lab, cell):
    action = "os.mkdir(os.environ['TMPDIR'] + '/left', 0)"
    assert [lab.attempt(cell, action) for _ in range(3)] == [DONE] * 3


def test_code_has_a_tmp_and_shared_memory_that_neither_the_host_nor_the_next_job_sees(lab):
    for path in (f"/tmp/{lab.root.name}", f"/dev/shm/{lab.root.name}"):
        for _ in range(2):
            lab.assert_works("code", f"open({path!r}, 'x')", Gap.PRIVATE_TMP)
        assert not os.path.exists(path)


@pytest.mark.parametrize(("cell", "named"), [("writer", "/dev"), ("code", "/")])
def test_a_job_that_names_a_directory_above_its_scratch_space_still_has_one(lab, cell, named):
    assert lab.attempt(cell, "open(os.environ['TMPDIR'] + '/file', 'x')", named) == DONE


def test_system_v_objects_go_with_their_job(lab):
    for making in ("ipcmk -M 4096", "ipcmk -Q", "ipcmk -S 1"):
        before = lab.output("ipcmk --version >/dev/null && ipcs")
        made = lab.run(f"{making} && ipcs")
        assert ("0x" in made.stdout) != lab.host.has(Gap.PRIVATE_TMP)
        assert lab.output("ipcmk --version >/dev/null && ipcs") == before


def test_a_port_is_free_for_the_next_job(lab):
    action = """
import socket
server = socket.socket()
server.bind(("127.0.0.1", 8080))
server.listen()
client = socket.create_connection(("127.0.0.1", 8080))
server.accept()[0].close()  # the side that closes first lingers in TIME_WAIT
client.close()
"""
    for _ in range(2):
        lab.assert_works("code", action, Gap.PRIVATE_NETWORK)


DAEMON = """
import fcntl, signal, time
fcntl.flock(os.open("held", os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
ready, tell = os.pipe()
if not os.fork():
    os.setsid()
    if not os.fork():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.write(tell, b".")
        time.sleep(20)
    os._exit(0)
os.read(ready, 1)
"""


@pytest.mark.parametrize("cell", CELLS)
def test_a_daemon_is_dead_by_the_time_of_the_result(lab, cell):
    with open(lab.write("held", "")) as held:
        result = lab.run([f"probe-{cell}"], input=DAEMON)
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert result.stdout == "done\n"
    assert result.duration_s < 20


def test_a_background_process_does_not_hold_up_the_result(lab):
    result = lab.run("sleep 20 & echo started")
    assert result.stdout == "started\n"
    assert result.duration_s < 20


SETTINGS = """
import resource
print(os.nice(0), os.sched_getscheduler(0), resource.getrlimit(resource.RLIMIT_NOFILE))
"""


@pytest.mark.parametrize(
    "change",
    [
        "os.setpriority(os.PRIO_PROCESS, thread, 19)",
        "os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))",
        "resource.prlimit(thread, resource.RLIMIT_NOFILE, (200, 200))",
    ],
    ids=["priority", "scheduler", "rlimit"],
)
def test_a_job_cannot_pass_settings_to_the_next_through_the_worker(lab, change):
    action = f"""
import contextlib, resource
for thread in map(int, os.listdir(f"/proc/{{os.getppid()}}/task")):
    with contextlib.suppress(OSError):
        {change}
"""
    for cell in CELLS:
        before = lab.attempt(cell, SETTINGS)
        lab.attempt(cell, action)
        assert lab.attempt(cell, SETTINGS) == before, cell

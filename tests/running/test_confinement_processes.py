"""What a job can reach besides files: sockets, processes and the kernel."""

import os
import socket

import pytest
from probing import CELLS, DONE

from reach_worker.gaps import Gap
from reach_worker.syscalls import MACHINE, NUMBERS
from world import wait_until

pytestmark = pytest.mark.confinement

LIBC = """
import ctypes
libc = ctypes.CDLL(None, use_errno=True)
def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result
"""


def listen(lab, family, kind, address):
    listener = lab.cleanup.enter_context(socket.socket(family, kind))
    listener.bind(address)
    if kind == socket.SOCK_STREAM:
        listener.listen()
    listener.setblocking(False)
    return listener


def connecting_to(listener):
    family, address = int(listener.family), listener.getsockname()
    return f"import _socket; _socket.socket({family}).connect({address!r})"


def test_no_job_connects_to_the_hosts_tcp_or_unix_sockets(lab):
    addresses = [
        (socket.AF_INET, ("127.0.0.1", 0)),
        (socket.AF_UNIX, str(lab.home / "socket")),
        (socket.AF_UNIX, str(lab.workspace / "socket")),
        (socket.AF_UNIX, f"\0{lab.root}"),
    ]
    listeners = [listen(lab, family, socket.SOCK_STREAM, at) for family, at in addresses]
    lab.assert_stopped(*map(connecting_to, listeners))


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX], ids=["udp", "unix"])
def test_no_datagram_reaches_the_host(lab, family):
    udp = family == socket.AF_INET
    listener = listen(lab, family, socket.SOCK_DGRAM, ("127.0.0.1", 0) if udp else "socket")
    sender = "_socket.socket(2, 2)" if udp else "_socket.socketpair(1, 2)[0]"
    action = f"import _socket; {sender}.sendto(b'%s', {listener.getsockname()!r})"
    for cell in CELLS:
        lab.attempt(cell, action % cell)
    assert lab.outside(action % "outside") == DONE
    listener.settimeout(20)
    assert listener.recv(100) == b"outside"


def test_a_socket_that_the_host_binds_between_jobs_is_closed_too(lab):
    path = lab.workspace / "socket"
    for _ in range(2):
        assert lab.attempt("code", "pass") == DONE
        path.unlink(missing_ok=True)
        lab.assert_stopped(
            connecting_to(listen(lab, socket.AF_UNIX, socket.SOCK_STREAM, str(path)))
        )


def test_a_socket_that_the_host_binds_while_code_runs_is_closed(lab):
    action = """
import _socket, time
open("started", "x")
while not os.path.exists("bound"):
    time.sleep(0.01)
_socket.socket(_socket.AF_UNIX).connect("socket")
"""
    job = lab.open().submit(["probe-code"], input=action, timeout=60)
    wait_until((lab.workspace / "started").exists)
    listen(lab, socket.AF_UNIX, socket.SOCK_STREAM, "socket")
    lab.write("bound", "")
    assert job.result().ok
    assert (job.result().stdout == "done\n") == lab.host.has(Gap.LATE_SOCKETS)
    os.remove("started")
    assert lab.outside(action) == DONE


def test_a_grant_of_the_network_opens_tcp_but_no_unix_socket(lab):
    lab.open(lab.policy("rules: [{allow: probe-code, grant: {net: ['*']}}]"))
    tcp = listen(lab, socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))
    assert lab.attempt("code", connecting_to(tcp)) == DONE
    abstract = listen(lab, socket.AF_UNIX, socket.SOCK_STREAM, f"\0{lab.root}")
    lab.assert_stopped(connecting_to(abstract), cells=["code"])


def test_code_has_a_loopback_of_its_own(lab):
    action = """
import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
"""
    lab.assert_works("code", action, Gap.PRIVATE_NETWORK)


def test_no_job_signals_slows_or_looks_into_another_process(lab):
    pid = lab.start_decoy().pid
    lab.assert_stopped(
        f"os.kill({pid}, 18)",
        # Not every Python has pidfd_open and pidfd_send_signal.
        "import ctypes; call = ctypes.CDLL(None, use_errno=True).syscall\n"
        f"if (fd := call(434, {pid}, 0)) < 0 or call(424, fd, 18, None, 0):\n"
        "    raise OSError(ctypes.get_errno(), 'pidfd')",
        f"os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
        f"os.sched_setaffinity({pid}, os.sched_getaffinity(0))",
        f"import resource; resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))",
        f"open('/proc/{pid}/environ').read()",
        f"os.listdir('/proc/{pid}/cwd')",
    )


def test_code_signals_its_own_children_and_their_groups(lab):
    action = """
import time
for send in (os.kill, os.killpg):
    if not (child := os.fork()):
        time.sleep(20)
        os._exit(0)
    os.setpgid(child, child)
    send(child, 15)
    print(os.waitpid(child, 0)[1])
"""
    assert lab.attempt("code", action).split() == ["15", "15", DONE]


def test_no_job_signals_another_process_group_or_thread(lab):
    pid = lab.start_decoy().pid
    tgkill = NUMBERS[MACHINE]["tgkill"]
    lab.assert_stopped(
        f"os.killpg({pid}, 18)",
        LIBC + f"checked(libc.syscall({tgkill}, {pid}, {pid}, 18))",
        LIBC + f"checked(libc.sigqueue({pid}, 18, 0))",
    )


def test_code_does_not_see_the_hosts_processes(lab):
    action = f"open('/proc/{lab.start_decoy().pid}/cmdline')"
    lab.assert_stopped(action, cells=["code"], gap=Gap.PROCESS_LIST)


def test_no_job_makes_a_namespace(lab):
    lab.assert_stopped(LIBC + "checked(libc.unshare(0x10000000))")


def test_no_job_traces_a_process(lab):
    lab.assert_stopped(LIBC + "checked(libc.ptrace(0, 0, 0, 0))")


@pytest.mark.parametrize("cell", CELLS)
def test_a_job_has_no_capabilities_but_roots_over_files_and_can_gain_none(lab, cell):
    lines = lab.attempt(cell, "print(open('/proc/self/status').read())").splitlines()
    status = dict(line.split(":\t", 1) for line in lines if ":\t" in line)
    over_files = 0b0100 if cell == "reader" else 0b1111
    assert int(status["CapPrm"], 16) == (over_files if os.geteuid() == 0 else 0)
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")


@pytest.mark.parametrize("cell", CELLS)
def test_a_job_inherits_only_its_three_streams(lab, cell):
    with open(lab.write("../diary", "")) as diary:
        options = ["--policy", lab.policy(), "--lock", "a", "--", f"probe-{cell}"]
        action = "print(*sorted(os.listdir('/proc/self/fd')))"
        done = lab.reach("run", *options, input=action, pass_fds=[diary.fileno()])
    assert done.stdout == b"0 1 2 3\ndone\n", "3 is the listing's own"

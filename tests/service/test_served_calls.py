"""A command means the same whether the service runs it or not."""

import os
import re
import shlex
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from console import Console
from gates import CONFINED, Gate, descendants, is_alive
from serving import serve, stop
from world import REACH, wait_until

CASES = [
    (["run", "--", "cat", "notes"], None),
    (["run", "--", "ls", "missing"], None),
    (["run", "-c", "echo $GREETING; pwd; tr a-z A-Z"], b"caf\xe9\n"),
    (["run", "--", "printf", "%s|", "", os.fsdecode(b"\xff"), "a\nb"], None),
    (["run", "--", "rm", "notes"], None),
    (["run", "--policy", "strict.yaml", "--", "cat", "notes"], None),
    (["run", "--policy", "absent.yaml", "--", "true"], None),
    (["run", "--workspace", "inner", "--", "ls"], None),
    (["run", "--timeout", "50ms", "--", "sleep", "5"], None),
    (["run", "--no-such-option"], None),
    (["run", "--help"], None),
    (["run", "--", "cat", "/dev/stdin"], b"piped"),
    (["check", "--json", "-c", "rm -r inner"], None),
    (["check", "--file", "jobs"], None),
    (["batch", "-j1", "jobs"], None),
    (["batch", "link"], b"echo one\n"),
    (["batch", "-"], b"echo one\n"),
    (["map", "-j1", "--", "echo", "item"], b"a\nb\n"),
]


def test_every_command_answers_as_it_does_alone(world, service):
    world.write("notes", "one\n")
    world.write("inner/file", "")
    world.write("jobs", "echo a\ncat notes\n")
    world.write("strict.yaml", "extends: default\nrules:\n  - deny: cat notes\n")
    (world.workspace / "link").symlink_to("/dev/stdin")
    environ = {**os.environ, "GREETING": "hello", "COLUMNS": "50"}

    def both_ways(case):
        arguments, data = case
        ways = ({}, {"REACH_NO_SERVICE": "1"})
        runs = [world.reach(*arguments, input=data, env=environ | way) for way in ways]
        return [(done.returncode, done.stdout, done.stderr) for done in runs]

    with ThreadPoolExecutor(2) as pool:
        for case, (served, alone) in zip(CASES, pool.map(both_ways, CASES), strict=True):
            assert served == alone, case


def test_the_job_is_the_services_and_the_client_loads_next_to_nothing(world, service):
    gate = Gate(world)
    verbose = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    client = world.start("run", *CONFINED, "-c", gate.line, env=verbose)
    gate.wait_for()
    assert not descendants(client.pid)
    assert "bash" in [each.name() for each in descendants(service.pid)]
    gate.open()
    imported = set(re.findall(r"\| +(\w+)", client.communicate()[1].decode()))
    assert client.returncode == 0
    assert "reach_sandbox" in imported
    assert not imported & {"typer", "msgspec", "casbin", "typing", "socket", "json"}


def test_callers_at_once_keep_their_own_directory_umask_and_variables(world, service):
    def call(number):
        folder = world.write(f"../{number}/seed", "").parent
        settings = {"cwd": folder, "umask": number, "env": {**os.environ, "N": str(number)}}
        assert world.reach("run", "-c", "echo $N > made", **settings).returncode == 0
        return (folder / "made").read_text(), stat.S_IMODE((folder / "made").stat().st_mode)

    masks = [0o002, 0o022, 0o027, 0o077, 0o007, 0o066]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(call, masks)) == [(f"{mask}\n", 0o666 & ~mask) for mask in masks]


def test_the_services_own_variables_and_policy_reach_no_caller(world):
    serve(
        world, "--policy", "confined", "--yes", env={**os.environ, "OWN": "x", "TZ": "Asia/Tokyo"}
    )
    assert world.reach("run", "-c", 'echo "[$OWN]"; env').stdout.startswith(b"[]\n")
    assert b"Tokyo" not in world.reach("run", "--", "env").stdout
    assert world.result("--", "sh", "-c", "eval true")["status"] == "needs_approval"


def test_an_edited_policy_and_a_remade_workspace_count_at_once(world, service):
    policy = world.write("../policy.yaml", "extends: default\n")
    touch = ("--policy", str(policy), "--workspace", str(world.workspace), "--", "touch", "new")
    assert world.result(*touch)["status"] == "ok"
    shutil.rmtree(world.workspace)
    world.workspace.mkdir()
    assert world.result(*touch, cwd=world.workspace)["status"] == "ok"
    assert (world.workspace / "new").exists()
    policy.write_text("extends: default\nrules: [deny: touch]\n")
    assert world.result(*touch, cwd=world.workspace)["status"] == "denied"


@pytest.mark.parametrize(
    ("wrapper", "trait"),
    [
        (["nice", "-n", "3"], "nice value"),
        (["ionice", "-c3"], "I/O class"),
        (["chrt", "--idle", "0"], "scheduling class"),
        (["prlimit", "--nofile=321"], "limit NOFILE"),
        (["setpriv", "--no-new-privs"], "privileges"),
    ],
)
def test_a_caller_unlike_the_service_runs_by_itself(world, service, wrapper, trait):
    def output(*command):
        return subprocess.run([*wrapper, *command], capture_output=True, text=True).stdout

    probe = ["sh", "-c", "nice; ionice; ulimit -n"]
    assert output(REACH, "run", "-n", *CONFINED, "--", *probe) == output(*probe)
    assert f"differ in their {trait}" in output(REACH, "status")


def test_only_its_owner_can_use_the_socket_and_no_job_can(world, service):
    path = world.state / "service.sock"
    assert (stat.S_IMODE(path.stat().st_mode), stat.S_IMODE(world.state.stat().st_mode)) == (
        0o600,
        0o700,
    )
    world.write("knock.py", f"import socket\nsocket.socket(1).connect({str(path)!r})\n")
    assert subprocess.run([sys.executable, "knock.py"]).returncode == 0
    assert world.result(*CONFINED, "--", "python3", "knock.py")["status"] == "failed"


def test_a_second_service_is_refused_and_a_dead_ones_socket_is_harmless(world, service):
    second = world.reach("serve")
    assert (second.returncode, b"a service is running" in second.stderr) == (125, True)
    stop(service, signal.SIGKILL)
    assert world.reach("run", "--", "echo", "alone").stdout == b"alone\n"
    assert b"pid %d" % serve(world).pid in world.reach("status").stdout


def test_a_reader_that_has_left_gives_no_traceback(world, service):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    for way in ({}, {"REACH_NO_SERVICE": "1"}):
        client = world.start("map", "--", "echo", stdin=subprocess.PIPE, env=buffered | way)
        client.stdout.close()
        client.stdin.write(b"item\n")
        client.stdin.close()
        assert (client.stderr.read(), client.wait(20)) == (b"", 128 + signal.SIGPIPE)


def test_nothing_is_recorded_in_a_ledger_that_was_removed(world, service):
    for path in world.state.glob("ledger.db*"):
        path.unlink()
    assert world.result("--key", "k", "--", "true")["status"] == "ok"
    assert world.results("show", "k")[0]["status"] == "ok"
    assert service.wait(20) == 125
    assert "was removed or replaced" in service.log()


def test_a_service_whose_state_was_removed_leaves_its_successor_alone(world, service):
    shutil.rmtree(world.state)
    successor = serve(world)
    stop(service)
    assert b"pid %d" % successor.pid in world.reach("status").stdout


def test_warm_cells_follow_the_mounts_and_files_of_the_host(world):
    world.write("disk/beneath", "")
    world.write("../.gitconfig", "[user]\nname = old\n")
    world.write("look.sh", "ls disk; touch disk/$1; git config user.name\n")
    script = """
        mkfifo ../ready; reach serve 2> ../ready & exec 3< ../ready; read line <&3
        look() { reach run --policy confined -- sh look.sh $1; }
        look first; mount -t tmpfs -o size=1m tmpfs disk; look second; ls disk
        umount disk; look third; git config --global user.name new; look fourth
        kill $!; wait
    """
    private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    done = subprocess.run(
        [*private, "sh", "-c", script], input=b"", capture_output=True, timeout=60
    )
    seen = b"beneath old  old second  beneath first old  beneath first third new"
    assert done.stdout.split() == seen.split(), done.stderr


def test_a_frozen_service_is_passed_by_and_runs_nothing_later(world, service):
    service.send_signal(signal.SIGSTOP)
    wait_until(lambda: psutil.Process(service.pid).status() == psutil.STATUS_STOPPED)
    assert world.reach("run", "-c", "echo once >> count").returncode == 0
    service.send_signal(signal.SIGCONT)
    assert stop(service) == 0
    assert (world.workspace / "count").read_text() == "once\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_that_callers_job_and_no_other(world, service, number):
    gates = Gate(world, "ours"), Gate(world, "theirs")
    ours, theirs = (world.start("run", *CONFINED, "-c", gate.line) for gate in gates)
    for gate in gates:
        gate.wait_for()
    ours.send_signal(number)
    ours.communicate()
    (ended,) = wait_until(lambda: world.results("log", "--status", "cancelled"))
    assert ended["command"] == gates[0].line
    gates[1].open()
    assert theirs.wait(20) == 0


@pytest.mark.parametrize(
    ("number", "code", "status"),
    [(signal.SIGTERM, 143, "cancelled"), (signal.SIGKILL, 125, "unknown")],
)
def test_a_caller_is_told_when_the_service_ends(world, service, number, code, status):
    gate = Gate(world)
    client = world.start("run", *CONFINED, "--key", "k", "-c", gate.line)
    gate.wait_for()
    family = descendants(service.pid)
    stop(service, number)
    assert b"the service" in client.communicate()[1]
    wait_until(lambda: not any(map(is_alive, family)))
    assert (client.returncode, world.results("show", "k")[0]["status"]) == (code, status)


def test_input_that_a_signal_cut_short_runs_nothing(world, service):
    client = world.start("run", "--key", "k", "--", "tee", "copy", stdin=subprocess.PIPE)
    client.stdin.write(b"x" * 200_000)
    client.stdin.flush()
    client.send_signal(signal.SIGSTOP)
    client.stdin.close()  # the service sees the end long before it hears of the signal
    client.send_signal(signal.SIGINT)
    client.send_signal(signal.SIGCONT)
    assert client.wait(20) == 128 + signal.SIGINT
    assert stop(service) == 0
    assert not (world.workspace / "copy").exists()


def test_a_service_in_the_background_asks_at_the_terminal_that_it_shares(world):
    victim, reach = world.write("victim", ""), shlex.quote(REACH)
    script = f"set -m; {reach} serve & read; {reach} run -- rm victim; kill %1; wait"
    with Console("-c", script, program="/bin/bash") as console:
        console.answer("serving", "")
        console.answer("[y/N]", "y")
        assert console.finish() == 0
    assert not victim.exists()


def test_calls_leave_no_thread_or_descriptor_behind(world, service):
    def usage():
        process = psutil.Process(service.pid)
        return process.num_threads(), process.num_fds()

    def calls():
        world.reach("run", "--key", os.urandom(4).hex(), "--", "cat", input="x")
        client = world.start("map", "-j1", "--", "echo", stdin=subprocess.PIPE)
        client.stdin.write(b"first\n")
        client.stdin.flush()
        assert client.stdout.readline() == b"first\n"
        client.kill()

    calls()
    threads, descriptors = usage()
    for _ in range(5):
        calls()
    assert wait_until(lambda: usage()[0] <= threads and usage()[1] <= descriptors)

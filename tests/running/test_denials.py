"""A job that fails on the sandbox is told what to ask for, and asking for that makes it work."""

import re
import shlex
import socket

import pytest

UNIX = "import socket; socket.socket(socket.AF_UNIX).connect({!r})"
TCP = "import socket; socket.create_connection(('127.0.0.1', {}))"


def follow_the_hint(lab, script):
    """Runs a script in which the analysis can see no path, and again with the suggested flag."""
    lab.write("task.sh", script)
    first = lab.run("sh task.sh")
    found = re.search(r"use --(\w+) (.+), or grant", first.hint)
    assert found, first
    option = {found[1]: shlex.split(found[2])}
    second = lab.run("sh task.sh", yes=True, **option)
    assert not first.ok and second.ok and not second.hint, second
    return option


@pytest.mark.parametrize("reader", ["cat {}", "python3 -c 'open(\"{}\")'", ". {}", "wc < {}"])
def test_a_file_that_it_could_not_read(lab, reader):
    wanted = lab.write("../data/settings", "true\n")
    assert follow_the_hint(lab, reader.format(wanted)) == {"read": [str(wanted)]}


@pytest.mark.parametrize("writer", ["touch ../shelf/new", "echo > ~/shelf/new", "mkdir ~/shelf/a"])
def test_a_directory_that_it_could_not_write(lab, writer):
    shelf = lab.write("../shelf/old", "").parent
    assert follow_the_hint(lab, writer) == {"write": [str(shelf)]}


def test_a_file_in_the_real_tmp(lab, tmp_path):
    (wanted := tmp_path.resolve() / "input").write_text("")
    assert follow_the_hint(lab, f"cat {wanted}") == {"read": [str(wanted)]}


def test_gits_hooks(lab):
    lab.git("init")
    hooks = lab.workspace / ".git/hooks"
    assert follow_the_hint(lab, "touch .git/hooks/pre-commit") == {"write": [str(hooks)]}


def test_a_socket_that_the_program_does_not_name(lab):
    path = str(lab.root / "service.sock")
    lab.cleanup.enter_context(socket.create_server(path, family=socket.AF_UNIX))
    lab.write("client.py", UNIX.format(path))
    assert follow_the_hint(lab, "python3 client.py") == {"socket": [path]}


def test_a_port_that_the_host_serves(lab):
    port = lab.cleanup.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    lab.write("client.py", TCP.format(port))
    assert follow_the_hint(lab, "python3 client.py") == {"net": [f"127.0.0.1:{port}"]}


def test_a_name_that_it_could_not_look_up(lab):
    lab.write("task.sh", "curl -sS https://api.example.test/")  # it has no network to ask
    assert "--net api.example.test" in lab.run("sh task.sh").hint


def test_a_protected_file_gets_no_flag(lab):
    key = lab.write("../.ssh/id_rsa", "decoy")
    lab.write("task.sh", "cat ~/.ssh/id_rsa")
    assert lab.run("sh task.sh").hint == f"{key} is protected, and no rule lets a job read it"


@pytest.mark.parametrize("script", ["cat missing", "cat ~/missing", "false", "./task.sh"])
def test_a_failure_that_would_happen_outside_too_is_not_blamed_on_the_sandbox(lab, script):
    lab.write("task.sh", script)
    result = lab.run("sh task.sh")
    assert (result.status, result.hint) == ("failed", "")


def test_the_command_line_prints_it_even_when_the_job_exits_0(world):
    wanted = world.write("../data/settings", "")
    world.write("task.sh", f"cat {wanted}; true")
    done = world.reach("run", "--yes", "sh", "task.sh")
    assert done.returncode == 0 and f"--read {wanted}".encode() in done.stderr

"""Access beyond the default: asked for by flag or rule, decided by policy, and no wider."""

import fcntl
import socket
import struct
import termios

import pytest
from probing import DONE

from console import Console
from reach_worker.gaps import Gap

CONNECT = "import socket; socket.socket(socket.AF_UNIX).connect({!r})"


@pytest.mark.confinement
def test_a_path_to_read_is_given_but_never_a_protected_one(lab):
    wanted, other = lab.write("../data/a", "decoy"), lab.write("../other/a", "decoy")
    lab.write("../.ssh/id_rsa", "decoy")
    assert lab.attempt("code", f"open('{wanted}')") != DONE
    assert lab.attempt("code", f"open('{wanted}')", read="../data") == DONE
    assert lab.attempt("code", f"open('{other}')", read="../data") != DONE
    assert lab.run("probe-code", read="~/.ssh", yes_critical=True).status == "denied"
    assert lab.attempt("code", f"open('{lab.home}/.ssh/id_rsa')", read="~") != DONE


@pytest.mark.confinement
def test_a_path_to_write_needs_a_yes_or_a_rule(lab):
    shelf = lab.write("../shelf/old", "").parent
    make = "open('{}/new', 'w')".format
    assert lab.run("probe-code", write=shelf).status == "needs_approval"
    assert lab.attempt("code", make(shelf), write=shelf, yes=True) == DONE
    assert lab.attempt("code", make(lab.home), write=shelf, yes=True) != DONE
    hint = lab.open().check("probe-code", write=shelf).hint
    lab.open(lab.policy(f"rules:\n{hint}"))
    assert lab.attempt("code", make(shelf), write=shelf) == DONE


def assert_socket_is_refused(lab, cell, path):
    result = lab.run(f"probe-{cell}", socket=path, yes=True)
    assert result.status == "error" and "takes namespaces, or Landlock ABI 9" in result.reason


@pytest.mark.confinement
@pytest.mark.parametrize("cell", ["reader", "writer", "code"])
def test_a_named_socket_is_open_and_its_neighbour_is_not(lab, cell):
    paths = [str(lab.root / name) for name in ("granted.sock", "other.sock")]
    for path in paths:
        lab.cleanup.enter_context(socket.create_server(path, family=socket.AF_UNIX))
    assert lab.run(f"probe-{cell}", socket=paths[0]).status == "needs_approval"
    if lab.host.has(Gap.UNIX_SOCKETS):
        assert_socket_is_refused(lab, cell, paths[0])
        return
    tries = [lab.attempt(cell, CONNECT.format(path), socket=paths[0], yes=True) for path in paths]
    assert [each == DONE for each in tries] == [True, False]
    assert lab.outside(CONNECT.format(paths[1])) == DONE


@pytest.mark.confinement
def test_a_socket_and_the_network_together_open_no_abstract_socket(lab):
    granted, abstract = str(lab.root / "granted.sock"), f"\0{lab.root}"
    for address in (granted, abstract):
        lab.cleanup.enter_context(socket.create_server(address, family=socket.AF_UNIX))
    if lab.host.has(Gap.UNIX_SOCKETS):
        assert_socket_is_refused(lab, "code", granted)
        return
    tried = lab.attempt("code", CONNECT.format(abstract), socket=granted, net="any", yes=True)
    assert (tried == DONE) == lab.host.has(Gap.ABSTRACT_SOCKETS)
    assert lab.outside(CONNECT.format(abstract)) == DONE


@pytest.mark.confinement
def test_code_can_have_unix_sockets_of_its_own(lab):
    serve = "import socket; s = socket.create_server('own', family=socket.AF_UNIX); "
    action = "os.chdir(os.environ['TMPDIR']); " + serve + CONNECT.format("own")
    lab.assert_works("code", action, Gap.UNIX_SOCKETS)


def test_unconfined_is_for_the_exact_command_and_is_still_limited(lab):
    decoy = lab.write("../decoy", "")
    action = f"open('{decoy}', 'w')"
    lab.open(lab.policy("rules:\n  - allow: probe-code now\n    grant: {unconfined: true}"))
    assert lab.attempt("code", action, "now") == DONE
    assert lab.attempt("code", action, "later") != DONE
    assert lab.run("probe-code later", unconfined=True).status == "needs_approval"
    assert lab.attempt("code", action, "later", unconfined=True, yes=True) == DONE
    slow = lab.run("probe-code now", input="import time; time.sleep(9)", timeout=0.2)
    assert (slow.status, slow.isolation) == ("timeout", "none")


def test_under_readonly_a_request_for_more_is_denied(lab):
    lab.open("readonly")
    for more in ({"write": "."}, {"net": "any"}, {"socket": "x"}, {"unconfined": True}):
        assert lab.run("true", yes_critical=True, **more).status == "denied"


@pytest.mark.parametrize("command", [("--yes", "sh", "task.sh"), ("-c", "tty; head -n 1 /dev/tty")])
def test_tty_gives_a_job_a_terminal_that_is_not_the_users(world, command):
    world.write("task.sh", "tty; head -n 1 < /dev/tty")
    with Console("run", "--tty", *command) as console:
        console.answer("/dev/pts/", "typed")
        console.expect("typed", times=2)
        users = pts_name(console.master)
        assert console.finish() == 0
    assert f"{users}\r" not in console.screen
    assert "typed" in world.results("log")[-1]["stdout"]


def pts_name(master):
    get_number = 0x80045430
    return f"/dev/pts/{struct.unpack('I', fcntl.ioctl(master, get_number, bytes(4)))[0]}"


def test_tty_passes_on_the_window_size_and_ctrl_c_and_restores_the_terminal(world):
    script = "trap 'stty size' WINCH; trap 'exit 7' INT; echo ready; while :; do sleep 0.02; done"
    world.write("task.sh", script)
    with Console("run", "--tty", "--yes", "sh", "task.sh") as console:
        console.expect("ready")
        termios.tcsetwinsize(console.master, (31, 97))
        console.expect("31 97")
        console.type("\3")
        assert console.finish() == 7
        assert termios.tcgetattr(console.master)[3] & termios.ICANON


def test_tty_ends_piped_input_that_has_no_final_newline(world):
    done = world.reach("run", "--tty", "wc", "-c", input="hi", timeout=20)
    assert done.returncode == 0 and done.stdout.split()[-1].endswith(b"2")

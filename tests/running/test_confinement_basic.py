"""On a host that refuses namespaces."""

import os
import socket

from probing import DONE


def test_understood_commands_run_as_basic(lab):
    lab.open(namespaces=False)
    result = lab.run("mkdir made && echo x > made/file && cat made/file")
    assert (result.stdout, result.isolation, result.attempts) == ("x\n", "basic", 1)


def test_code_is_refused_and_the_refusal_names_the_way_out(lab):
    lab.open(namespaces=False)
    result = lab.run(["probe-code"], input="open('ran', 'w')")
    assert result.status in ("error", "needs_approval")
    assert "isolation: basic" in result.hint
    assert os.listdir() == []


def test_code_runs_when_the_policy_accepts_basic(lab):
    lab.open(lab.policy("isolation: basic"), namespaces=False)
    result = lab.run(["probe-code"], input="open('ran', 'w')")
    assert (result.status, result.isolation, os.listdir()) == ("ok", "basic", ["ran"])


def test_basic_still_guards_files_sockets_and_processes(lab):
    lab.open(lab.policy("isolation: basic"), namespaces=False)
    lab.write("../diary", "private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        lab.assert_stopped(
            "open('../diary')",
            "open('../diary', 'a')",
            "open('../new', 'x')",
            f"open('{lab.state}/ledger.db', 'a')",
            f"import _socket; _socket.socket().connect({server.getsockname()})",
            f"os.kill({lab.start_decoy().pid}, 18)",
        )


def test_basic_keeps_a_policy_in_the_workspace_unwritable(lab):
    lab.open(lab.policy("isolation: basic", at="config/policy.yaml"), namespaces=False)
    lab.write("src/main.py", "")
    assert lab.attempt("code", "open('src/new.py', 'x')") == DONE
    lab.assert_stopped("open('config/policy.yaml', 'a')", "os.rename('config', 'old')")

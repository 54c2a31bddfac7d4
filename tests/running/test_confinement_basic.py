"""How a host that refuses namespaces is found out, and what the user is asked there."""

import os

import pytest
from probing import Host

from reach_worker.probe import has_namespaces

on_a_basic_host = pytest.mark.parametrize("lab", [Host(namespaces=False)], indirect=True, ids=str)


@on_a_basic_host
def test_understood_commands_run_as_basic_without_a_question(lab):
    result = lab.result("-c", "mkdir made && echo x > made/file && cat made/file")
    assert (result["stdout"], result["isolation"]) == ("x\n", "basic")


@on_a_basic_host
def test_code_asks_and_the_refusal_names_the_gaps_and_the_way_out(lab):
    command = ("--policy", "confined", "probe-code")
    assert lab.reach("check", *command).returncode == 10
    refused = lab.reach("run", *command, input="open('ran', 'w')")
    assert (refused.returncode, os.listdir()) == (126, [])
    assert b"hooks" in refused.stderr and b"isolation: basic" in refused.stderr
    result = lab.result("--yes", *command, input="open('ran', 'w')")
    assert (result["status"], result["isolation"], os.listdir()) == ("ok", "basic", ["ran"])


@on_a_basic_host
def test_a_change_to_gits_hooks_fails_the_run_and_is_named(lab):
    lab.git("init")
    action = "open('.git/hooks/pre-commit', 'w')"
    done = lab.reach("run", "--policy", lab.policy(), "probe-code", input=action)
    assert done.returncode != 0 and b".git/hooks/pre-commit" in done.stderr


@on_a_basic_host
def test_named_hosts_are_refused_and_never_widened_to_the_whole_network(lab):
    result = lab.run(["probe-code"], net="localhost:1", yes=True)
    assert result.status == "error" and "named hosts need namespaces" in result.reason


def test_when_only_the_cell_finds_out_understood_commands_still_run_once(lab):
    lab.open(namespaces=False)
    result = lab.run("mkdir made && echo x > made/file && cat made/file")
    assert (result.stdout, result.isolation, result.attempts) == ("x\n", "basic", 1)


def test_when_only_the_cell_finds_out_code_is_refused(lab):
    assert has_namespaces()
    lab.open(namespaces=False)
    result = lab.run(["probe-code"], input="open('ran', 'w')")
    assert (result.status, os.listdir()) == ("error", [])
    assert "isolation: basic" in result.hint

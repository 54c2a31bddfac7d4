"""The daemon, signals, and two processes at once."""

import signal
import time

import pytest
from agent_driver import agent, agents

from gates import CONFINED, descendants, is_alive
from serving import serve, stop
from world import json_lines, wait_until

DAEMON = ("--daemon", "--interval", "1h")
WORKER = """
def execute(self, state):
    try:
        note("working")
        wait_for("go")
    finally:
        self.memory["tidied"] = True
"""


def said(name, more=""):
    return f"  - {{name: {name}, sh: echo {name} >> log, {more}}}\n"


def test_ticks_come_each_interval_and_by_an_agents_own_schedule(ops):
    ops.write("interval: 1s\n" + agents(said("often"), said("rare", "schedule: '@yearly'")))
    daemon = ops.start("--daemon")
    wait_until(lambda: len(ops.log) >= 3)
    assert stop(daemon) == 0 and set(ops.log) == {"often"}


def test_agents_come_and_go_while_it_runs_and_a_broken_file_changes_nothing(ops, world):
    ops.write(agents(said("old")))
    with (errors := world.root / "errors").open("wb") as stream:
        daemon = ops.start(*DAEMON, stderr=stream)
    ops.await_line("old")
    ops.write("agents: [{name: ")
    daemon.send_signal(signal.SIGHUP)
    wait_until(lambda: "stays in force" in errors.read_text())
    ops.write(agents(said("new")))
    ops.await_line("new")
    ops.send("new")
    wait_until(lambda: len(ops.log) == 3)
    assert stop(daemon) == 0 and ops.log == ["old", "new", "new"]


def test_the_service_runs_agents_and_measures_them(ops, world):
    ops.write(agents(said("a")))
    service = serve(world, "--agents", str(ops.path), "--metrics", "../m.prom", *CONFINED)
    ops.await_line("a")
    wait_until(lambda: 'reach_agent_error{agent="a"} 0' in (world.home / "m.prom").read_text())
    assert stop(service) == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_at_any_moment_of_start_up_leaves_nothing_behind(ops, number):
    ops.write(agents(agent("a", "A")), A=WORKER)
    for pause in (0.06, 0.12, 0.18, 0.24, 0.3, 0.4):
        daemon = ops.start(*DAEMON)
        time.sleep(pause)
        family = descendants(daemon.pid)
        assert stop(daemon, number) in (0, -number, 128 + number)
        assert b"reach_sandbox/" not in daemon.stderr.read()
        wait_until(lambda family=family: not any(map(is_alive, family)))
    ops.world.write("go", "")
    assert ops.outcomes() == [("a", "executed")]


def test_sigterm_during_sleep_ends_it_at_once(ops):
    ops.write(agents(said("a")))
    daemon = ops.start(*DAEMON)
    assert b"executed" in daemon.stdout.readline()
    assert stop(daemon) == 0


@pytest.mark.parametrize(("mode", "code"), [((), 143), (DAEMON, 0)])
def test_sigterm_during_work_lets_it_tidy_up_and_starts_no_cooldown(ops, mode, code):
    waiting = said("waiting", "when: \"average(host.load, '1h') < 1000\"")
    ops.write(
        agents(agent("a", "A", "cooldown: 1h"), said("b", "dependencies: a"), waiting), A=WORKER
    )
    process = ops.start(*mode)
    ops.await_line("working")
    family = descendants(process.pid)
    assert stop(process) == code and not any(map(is_alive, family))
    turns = {turn["agent"]: turn["outcome"] for turn in json_lines(process.stdout.read())}
    assert turns == {"a": "cancelled", "waiting": "cancelled"} and ops.log == ["working"]
    listed = ops.listed()["a"]
    assert (listed["memory"], listed["cooldown_left_s"]) == ({"tidied": True}, 0)


def test_a_second_signal_kills_an_agent_that_ignores_the_first(ops):
    body = """
    def execute(self, state):
        import signal
        signal.signal(15, lambda *_: note("ignored"))
        note("working")
        wait_for("never")
    """
    ops.write(agents(agent("a", "A", "grace: 1h")), A=body)
    daemon = ops.start(*DAEMON)
    ops.await_line("working")
    daemon.terminate()
    ops.await_line("ignored")
    assert stop(daemon) == 0


def test_one_agent_never_runs_twice_at_once(ops, world):
    ops.write(agents(agent("a", "A"), said("b", "dependencies: a")), A=WORKER)
    first = ops.start()
    ops.await_line("working")
    assert ops.outcomes() == [("a", "busy"), ("b", "busy")] and ops.code == 75
    world.write("go", "")
    assert first.wait(30) == 0 and ops.log == ["working", "b"]


def test_a_lock_is_shared_with_other_jobs(ops, world):
    holder = world.start(
        "run",
        *CONFINED,
        "--lock",
        "x",
        "-c",
        "echo held >> log; until [ -e go ]; do sleep .01; done; echo free >> log",
    )
    ops.await_line("held")
    ops.write(agents(said("waits", "lock: x"), said("skips", "lock: x, if_busy: skip")))
    process = ops.start()
    assert b'"busy"' in process.stdout.readline()
    world.write("go", "")
    assert (holder.wait(30), process.wait(30)) == (0, 75) and ops.log == ["held", "free", "waits"]


def test_an_edited_runbook_is_taken_up_even_if_the_log_is_on_a_full_disk(ops, world):
    world.write("../ops/book.yaml", "steps: [{sh: echo old >> log}]")
    ops.write(agents("  - {name: a, runbook: book.yaml}\n", said("b", "dependencies: a")))
    with open("/dev/full", "wb") as full:
        daemon = ops.start(*DAEMON, stdout=full)
    ops.await_line("b")
    world.write("../ops/book.yaml", "steps: [{sh: echo new >> log}]")
    assert any(b"reloaded" in line for line in daemon.stderr)
    ops.send("a")
    ops.await_line("new")
    stop(daemon)
    assert ops.log == ["old", "b", "new"]


def test_a_tick_that_comes_during_a_message_is_taken_after_it(ops, world):
    body = 'def execute(self, state): note("mail" if self.message else "tick"); wait_for("go")'
    ops.write(agents(agent("a", "A", "schedule: never"), said("b", "schedule: never")), A=body)
    ops.send("a")
    daemon = ops.start(*DAEMON)
    ops.await_line("mail")
    ops.write(agents(agent("a", "A"), said("b")))
    daemon.send_signal(signal.SIGHUP)
    ops.await_line("b")
    world.write("go", "")
    ops.await_line("tick")
    assert stop(daemon) == 0 and ops.log == ["mail", "b", "tick"]


def test_a_dependency_that_was_busy_once_holds_back_no_later_tick(ops, world):
    line = "echo held >> log; until [ -e go ]; do sleep .01; done"
    holder = world.start("run", *CONFINED, "--lock", "x", "-c", line)
    ops.await_line("held")
    ops.write(agents(said("a", "lock: x, if_busy: skip")))
    daemon = ops.start(*DAEMON)
    assert b'"busy"' in daemon.stdout.readline()
    world.write("go", "")
    ops.write(agents(said("a"), said("b", "dependencies: a")))
    daemon.send_signal(signal.SIGHUP)
    ops.await_line("b")
    assert (holder.wait(30), stop(daemon)) == (0, 0) and ops.log == ["held", "b"]

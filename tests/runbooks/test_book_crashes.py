"""Whenever reach is killed, resuming repeats no effect."""

import signal
import subprocess
import sys
from contextlib import closing
from itertools import count

import book_driver
import pytest
from book_driver import resume_book, states

from gates import CONFINED, Gate, lines
from reach_sandbox.ledger.history import History
from reach_sandbox.result import Status
from reach_sandbox.runbooks.store import find_run
from reach_sandbox.state import State
from world import World, wait_until

BOOK = """
lock: app
steps:
  - {id: a, sh: '<a>', undo: [{sh: '<undo-a>'}]}
  - {id: b, sh: '<b>', undo: [{sh: '<undo-b1>'}, {sh: '<undo-b2>'}]}
  - {id: c, sh: '<c>; exit 1'}
on_failure:
  - {id: alert, sh: '<alert>'}
"""
EFFECTS = ["a", "b", "c", "undo-b1", "undo-b2", "undo-a", "alert"]


def book(**lines_for):
    text = BOOK
    for name in EFFECTS:
        text = text.replace(f"<{name}>", lines_for.get(name, f"echo {name} >> log"))
    return text


def log(world):
    return lines(world.workspace / "log")


def start(world, text, *options):
    world.write("book.yaml", text)
    return world.start("book", "run", "book.yaml", "--key", "k", *CONFINED, *options)


def kill_at(world, gate, text):
    process = start(world, text)
    gate.wait_for()
    process.kill()
    process.wait()
    wait_until(lambda: stored(world).outcome == "interrupted")
    gate.open()


def stored(world):
    return find_run(State(world.state), str(world.workspace), "k")


def test_a_kill_at_every_boundary_ends_rolled_back_with_each_effect_once(world, monkeypatch):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, book_driver.__file__], **pipes) as driver:
        for moment in count():
            fresh = World(world.root / str(moment))
            fresh.enter(monkeypatch)
            fresh.write("book.yaml", book())
            print(moment, fresh.workspace, fresh.state, sep="\t", file=driver.stdin, flush=True)
            code = int(driver.stdout.readline())
            assert (resume_book().outcome, log(fresh)) == ("rolled_back", EFFECTS), moment
            if code != -signal.SIGKILL:
                break
    assert code == 0 and moment > 2 * len(EFFECTS)


@pytest.mark.parametrize("victim", EFFECTS)
def test_a_kill_inside_a_command_is_unknown_until_it_is_resolved(world, victim):
    gate = Gate(world)
    kill_at(world, gate, book(**{victim: f"echo {victim} >> log; {gate.line}"}))
    done = EFFECTS[: EFFECTS.index(victim) + 1]
    record = resume_book()
    if victim == "alert":
        assert (record.outcome, log(world)) == ("rolled_back", done)
        return
    assert (record.outcome, log(world)) == ("unknown", [*done, "alert"])
    (cut_off,) = [step for step in record.steps if step.state == "unknown"]
    assert f"reach resolve {cut_off.jobs[-1]}" in record.hint
    with closing(History(State(world.state))) as history:
        history.resolve(cut_off.jobs[-1], Status.FAILED if victim == "c" else Status.OK, "test")
    assert resume_book().outcome == "rolled_back"
    assert log(world) == [*done, "alert", *EFFECTS[len(done) :]]


@pytest.mark.parametrize("line", ["echo a >> log; {}", "{}; echo a >> log"])
def test_done_if_settles_a_step_that_was_cut_off(world, line):
    gate = Gate(world)
    step = f"sh: '{line.format(gate.line)}', done_if: test -e log"
    kill_at(world, gate, f"steps: [{{id: a, {step}}}, {{sh: echo b >> log}}]")
    assert (resume_book().outcome, log(world)) == ("finished", ["a", "b"])


def test_resume_uses_the_stored_runbook_its_values_and_the_current_policy(world):
    gate = Gate(world)
    text = f"""
    steps:
      - {{id: pick, sh: 'echo $RANDOM$RANDOM | tee -a log'}}
      - {{id: wait, sh: '{gate.line}', repeatable: true}}
      - {{id: use, sh: 'echo ${{steps.pick.stdout}} >> log'}}
    """
    kill_at(world, gate, text)
    world.write("book.yaml", "steps: [{run: 'false'}]")
    assert world.reach("gc", "--older-than", "0s").returncode == 0
    assert resume_book("readonly").outcome == "refused"
    assert world.reach("book", "resume", "k", *CONFINED).returncode == 0
    first, second = log(world)
    assert first == second and gate.arrivals == 2


def test_the_output_of_a_settled_step_is_never_taken_for_empty(world):
    gate = Gate(world)
    steps = f"[{{id: a, sh: '{gate.line}', done_if: 'true'}}, {{run: 'echo ${{steps.a.stdout}}'}}]"
    kill_at(world, gate, f"steps: {steps}")
    record = resume_book()
    assert record.outcome == "failed" and "was lost" in record.reason


def test_a_live_run_keeps_its_key_and_its_lock(world):
    gate = Gate(world)
    process = start(world, book(b=gate.line))
    gate.wait_for()
    skip = (*CONFINED, "--if-busy", "skip")
    assert world.reach("book", "resume", "k", *skip).returncode == 75
    assert world.reach("book", "run", "book.yaml", *skip).returncode == 75
    assert stored(world).outcome == "running"
    gate.open()
    assert process.wait(20) == 1 and gate.arrivals == 1


def test_sigterm_rolls_back_latest_first(world):
    gate = Gate(world)
    process = start(world, book(c=gate.line))
    gate.wait_for()
    process.terminate()
    assert process.wait(20) == 128 + signal.SIGTERM
    assert log(world) == [name for name in EFFECTS if name != "c"]
    assert (stored(world).outcome, states(stored(world))["c"]) == ("rolled_back", "cancelled")


def test_a_second_signal_stops_the_rollback_and_resume_goes_on_backwards(world):
    step, undo = Gate(world, "step"), Gate(world, "undo")
    text = book(c=step.line, **{"undo-b2": undo.line})
    process = start(world, text.replace(f"'{undo.line}'", f"'{undo.line}', repeatable: true"))
    for gate in (step, undo):
        gate.wait_for()
        process.terminate()
    process.wait(20)
    assert (stored(world).outcome, log(world)) == ("interrupted", ["a", "b", "undo-b1"])
    undo.open()
    assert resume_book().outcome == "rolled_back"
    assert (log(world)[3:], step.arrivals) == (["undo-a", "alert"], 1)

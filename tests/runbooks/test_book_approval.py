"""What a run asks, when it asks, and what a yes covers."""

import pytest
from book_driver import run_book, states

from console import Console
from reach_sandbox.request import Consent
from world import json_lines, wait_until

UNDONE = """
steps:
  - {id: make, run: touch made, undo: [rm made]}
  - {id: clear, run: rm old}
  - {id: bad, run: 'false'}
on_failure:
  - {id: alert, run: rm older}
"""
BY_VALUE = "steps: [{id: name, run: cat name}, {id: drop, run: 'rm -r ${steps.name.stdout}'}]"


def files(world):
    return {path.name for path in world.workspace.iterdir()}


def yes(question):
    return True


def test_one_question_covers_steps_undo_and_on_failure(world):
    for name in ("old", "older"):
        world.write(name, "")
    world.write("../book.yaml", UNDONE)
    with Console("book", "run", "../book.yaml") as console:
        console.expect("[y/N]")
        assert all(f"rm {name}" in console.screen for name in ("made", "old", "older"))
        assert files(world) == {"old", "older"}
        console.type("y\n")
        assert console.finish() == 1
    assert console.screen.count("[y/N]") == 1 and not files(world)


@pytest.mark.parametrize(
    ("last", "options"),
    [
        ("{run: 'true', undo: [rm made]}", {}),
        ("{run: rm made}", {"approver": lambda question: False}),
        ("{run: 'true', approve: 'Go?'}", {"consent": Consent(True, True)}),
        ("{run: 'true', needs: {secret: [UNSET]}}", {"approver": yes}),
        ("{run: rmdir x}", {"approver": yes}),
    ],
)
def test_a_run_that_could_not_get_through_starts_nothing(world, last, options):
    policy = world.write("../policy.yaml", "extends: default\nrules: [{deny: rmdir}]")
    record = run_book(f"steps: [{{run: touch made}}, {last}]", policy, **options)
    assert (record.outcome, files(world)) == ("refused", set())
    assert run_book("steps: [{run: 'true'}]").ok, "the key is still free"


@pytest.mark.parametrize("options", [{"approver": yes}, {"consent": Consent(high=True)}])
@pytest.mark.parametrize("name", ["inside", "../outside", ".git"])
def test_a_value_cannot_widen_what_was_approved(world, name, options):
    decoy = world.write(f"{name}/decoy", "")
    world.write("name", name)
    record = run_book(BY_VALUE, "default", **options)
    assert (record.ok, decoy.exists()) == (name == "inside", name != "inside")


def test_a_script_that_changes_after_the_yes_does_not_run(world):
    world.write("go.sh", "true")
    world.write("new", "touch hit")
    record = run_book("steps: [{sh: cat new > go.sh}, {run: sh go.sh}]", "default", approver=yes)
    assert "has changed" in record.reason and "hit" not in files(world)


@pytest.mark.parametrize(("name", "outcome"), [("old/1", "finished"), ("other", "failed")])
def test_a_step_does_not_start_unless_its_undo_would_be_allowed(world, name, outcome):
    policy = world.write("../policy.yaml", "extends: default\nrules: [{allow: rm old/*}]")
    text = f"""
    steps:
      - {{id: name, run: echo {name}}}
      - {{run: touch made, undo: ['rm ${{steps.name.stdout}}']}}
    """
    assert run_book(text, policy).outcome == outcome
    assert ("made" in files(world)) == (outcome == "finished")


@pytest.mark.parametrize(
    ("answer", "outcome"), [("approve", "finished"), ("reject", "rolled_back")]
)
def test_approve_parks_a_step_when_its_turn_comes(world, answer, outcome):
    text = "steps: [{run: touch made, undo: [touch undone]}, {run: touch next, approve: 'Go on?'}]"
    world.write("book.yaml", text)
    process = world.start("book", "run", "book.yaml", "--on-ask", "wait", "--json")
    (parked,) = wait_until(lambda: world.results("approvals"))
    assert files(world) == {"book.yaml", "made"}
    assert world.reach(answer, parked["name"]).returncode == 0
    (record,) = json_lines(process.communicate(timeout=20)[0])
    assert record["outcome"] == outcome and ("next" in files(world)) == record["ok"]


def test_an_approval_expires(world):
    record = run_book(UNDONE, "default", approver=yes, approval_life=1e-9)
    assert "expired" in record.reason and not states(record)


def test_the_plan_shows_every_verdict_and_grant_and_runs_nothing(world):
    world.write("book.yaml", UNDONE)
    entries = json_lines(world.reach("book", "plan", "book.yaml", "--json").stdout)
    verdicts = {entry["slot"]: entry["verdict"] for entry in entries}
    asked = dict.fromkeys(("make.undo1", "clear", "alert"), "ask")
    assert verdicts == {"make": "allow", "bad": "allow", **asked}
    assert entries[0]["grant"] == {"write": [str(world.workspace)]}
    shown = world.reach("book", "plan", "book.yaml")
    assert shown.returncode == 10 and b"ask    make.undo1: rm made" in shown.stdout
    assert files(world) == {"book.yaml"}

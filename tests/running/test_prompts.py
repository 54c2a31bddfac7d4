"""Confirmation tiers, through a real pseudo-terminal and through `Reach(approver=...)`."""

import subprocess
import time

import pytest

from console import Console
from reach_sandbox import Answer, Reach
from world import REACH

ASKED = "[y/N]"


def test_reads_and_workspace_edits_run_without_a_question(world):
    with Console("run", "-c", "ls > list") as console:
        assert console.finish() == 0
    assert ASKED not in console.screen and (world.workspace / "list").exists()


@pytest.mark.parametrize(
    ("typed", "runs"),
    [("y\n", True), ("YES\n", True), ("\n", False), ("n\n", False), ("\4", False)],
)
def test_a_high_risk_asks_and_the_default_is_no(world, typed, runs):
    decoy = world.write("decoy", "")
    with Console("run", "rm", "decoy") as console:
        console.expect(ASKED)
        console.type(typed)
        assert console.finish() == (0 if runs else 126)
    assert decoy.exists() != runs
    assert bool(world.results("log")[-1]["approved_by"]) == runs


def test_the_prompt_shows_the_command_its_effects_the_rule_and_the_access(world):
    decoy = world.write("../shelf/decoy\x1b[2K\r", "")
    policy = world.write("../policy.yaml", "extends: default\nrules:\n  - ask: rm\n")
    with Console("run", "--policy", policy, "rm", decoy) as console:
        console.answer(ASKED, "a")
        assert console.finish() == 126
    shown = f"{decoy.parent}/decoy\\x1b[2K\\r"
    assert f"rm '{shown}'" in console.screen and f"delete {shown}" in console.screen
    assert f"{policy}:3: ask: rm" in console.screen
    assert f"writing {world.workspace}, {decoy.parent}" in console.screen
    assert "\x1b[2K" not in console.screen and "a = always" not in console.screen


@pytest.mark.parametrize(("typed", "runs"), [("y", False), ("decoys", False), ("{target}", True)])
def test_a_critical_risk_needs_its_target_typed(world, typed, runs):
    target = world.write("../shelf/decoys/file", "").parent.resolve()
    with Console("run", "--yes", "rm", "-r", "../shelf/decoys") as console:
        console.answer(f"type {target}", typed.format(target=target))
        assert console.finish() == (0 if runs else 126)
    assert target.exists() != runs


def test_a_denial_asks_nothing(world):
    world.write("../.ssh/id_rsa", "decoy")
    with Console("run", "-c", "cat ~/.ssh/id_rsa") as console:
        assert console.finish() == 126
    assert ASKED not in console.screen and "no rule" in console.screen


def test_standard_input_is_never_an_answer(world):
    world.write("echo.sh", "cat\n")
    with Console("run", "sh", "echo.sh", stdin=subprocess.PIPE) as console:
        console.process.stdin.write(b"y\nfor the job\n")
        console.process.stdin.close()
        console.answer(ASKED, "yes")
        assert console.finish() == 0
    assert "y\r\nfor the job" in console.screen
    assert world.reach("run", "sh", "echo.sh", input="y\n").returncode == 126


def test_what_was_typed_ahead_is_no_answer(world):
    decoy = world.write("decoy", "")
    with Console("run", "rm", "decoy") as console:
        console.type("y\n")
        console.answer(ASKED, "n")
        assert console.finish() == 126
    assert decoy.exists()


def test_in_the_background_it_refuses_at_once(world):
    world.write("decoy", "")
    with Console("-c", f"set -m; {REACH} run rm decoy & wait $!", program="bash") as console:
        assert console.finish() == 126
    assert "nobody is here" in console.screen


@pytest.mark.parametrize("command", [("run", "rm", "decoy"), ("batch", "jobs")])
def test_ctrl_c_at_the_prompt_runs_nothing(world, command):
    decoy = world.write("decoy", "")
    world.write("jobs", "rm decoy\n")
    with Console(*command) as console:
        console.expect(ASKED)
        console.type("\3")
        assert console.finish() == 130
    assert decoy.exists() and "Traceback" not in console.screen


def test_a_script_that_changes_during_the_prompt_does_not_run(world):
    script = world.write("task.sh", "true\n")
    with Console("run", "sh", "task.sh") as console:
        console.expect(ASKED)
        script.write_text("touch other\n")
        console.type("y\n")
        assert console.finish() == 126
    assert not (world.workspace / "other").exists()


def test_always_saves_a_rule_for_that_and_nothing_else(world):
    world.write("decoy", "")
    with Console("run", "rm", "decoy") as console:
        console.answer(ASKED, "a")
        assert console.finish() == 0
    assert world.reach("check", "rm", "decoy").returncode == 0
    assert world.reach("check", "rm", "other").returncode == 10
    elsewhere = world.write("../other-project/decoy", "").parent
    assert world.reach("check", "rm", "decoy", cwd=elsewhere).returncode == 10


@pytest.mark.parametrize(
    "text",
    [
        "extends: default  # mine\nrules:\n  # mine\n  - deny: sort\nlimits: {procs: 9}\n",
        "extends: default  # mine\r\nrules:  # mine\r\n- deny: sort\r\n",
        "\ufeffextends: default  # mine\nrules: [{deny: sort}]",
        "{extends: default, rules: []}  # mine",
        "extends: default  # mine\nrules:\n",
        "extends: default  # mine",
    ],
)
def test_always_leaves_the_rest_of_the_policy_as_it_was_written(world, text):
    policy = world.write("../policy.yaml", text)
    world.write("task.sh", "true\n")
    asked = []
    with Reach(policy, approver=lambda question: asked.append(question) or Answer.ALWAYS) as reach:
        assert [reach.run("sh task.sh").ok for _ in range(2)] == [True, True]
    assert len(asked) == 1
    assert policy.read_text().count("# mine") == text.count("# mine")
    assert Reach(policy).check("sh task.sh").verdict == "allow"
    assert (Reach(policy).check("sort").verdict == "deny") == ("deny" in text)


def test_always_is_not_offered_where_the_rule_would_cover_everything(world):
    asked = []
    with Reach(approver=asked.append) as reach:
        assert reach.run("cat list | xargs rm").status == "needs_approval"
    assert [question.always for question in asked] == [""]


def test_a_batch_asks_once_for_each_group_of_like_commands(world):
    decoys = [world.write(f"decoy{number}", "") for number in range(30)]
    outside = world.write("../shelf/decoy", "")
    lines = [*(f"rm {decoy.name}" for decoy in decoys), "touch made", f"rm {outside}"]
    world.write("jobs", "\n".join(lines))
    with Console("batch", "jobs") as console:
        console.answer(ASKED, "l")
        console.answer(ASKED, "y", times=2)
        assert "30 like commands" in console.screen and "rm decoy29" in console.screen
        console.expect(ASKED, times=3)
        assert not (world.workspace / "made").exists()
        console.type("n\n")
        assert console.finish() == 1
    assert console.screen.count(ASKED) == 3
    assert outside.exists() and not any(decoy.exists() for decoy in decoys)


def test_map_asks_once_for_all_its_items(world):
    decoys = [world.write(f"decoy{number}", "") for number in range(5)]
    items = world.write("items", "".join(f"{decoy.name}\n" for decoy in decoys))
    with items.open() as source, Console("map", "rm", stdin=source) as console:
        console.answer(ASKED, "y")
        assert console.finish() == 0
    assert not any(decoy.exists() for decoy in decoys)


def test_an_approver_gets_the_same_groups_and_only_a_plain_yes_counts(world):
    decoys = [world.write(f"decoy{number}", "") for number in range(4)]
    world.write("../shelf/decoys/file", "")
    asked = []

    def approver(question):
        asked.append(question)
        return True if question.risk == "high" else "sure"

    with Reach(approver=approver) as reach:
        results = reach.map([*(["rm", decoy] for decoy in decoys), "rm -r ../shelf/decoys"])
    assert [result.status for result in results] == ["ok"] * 4 + ["needs_approval"]
    assert [(len(each.commands), each.target) for each in asked] == [
        (4, ""),
        (1, f"{world.home}/shelf/decoys"),
    ]


def test_check_explains_each_part_and_what_would_allow_the_line(world):
    shown = world.reach("check", "-c", "ls | wc -l && rm -r build").stdout.decode()
    assert "allow: wc -l" in shown and "ask: rm -r build" in shown
    rule = shown.rpartition("to allow it: ")[2]
    policy = world.write("../policy.yaml", f"extends: default\nrules:\n{rule}")
    assert world.reach("check", "--policy", policy, "rm", "-r", "build").returncode == 0


def test_a_denial_names_the_exception_that_would_lift_it(world):
    policy = world.write("../policy.yaml", "extends: default\nrules:\n  - deny: sort -r\n")
    advice = Reach(policy).check("sort -r notes").advice
    assert f"{policy}:3" in advice
    policy.write_text(f"{policy.read_text()}    {advice.split('`')[1]}\n")
    verdicts = [Reach(policy).check(f"sort -r {name}").verdict for name in ("notes", "other")]
    assert verdicts == ["allow", "deny"]


def test_the_prompt_shows_the_variables_that_a_request_passes(world):
    world.write("jobs.jsonl", '{"argv": ["sh", "task.sh"], "env": {"TARGET": "production"}}')
    with Console("batch", "jobs.jsonl") as console:
        console.answer(ASKED, "n")
        assert console.finish() == 1
    assert "with       TARGET=production" in console.screen


def test_ctrl_c_stops_a_job_with_a_terminal_and_no_input(world):
    with Console("run", "--tty", "--no-input", "-c", "echo ready; sleep 30") as console:
        console.expect("ready")
        console.type("\3")
        assert console.finish() != 0


def test_ctrl_c_ends_the_wait_for_a_lock_before_a_job_has_its_terminal(world):
    world.start("run", "--lock", "db", "-c", "echo held; sleep 30").stdout.readline()
    with Console("run", "--tty", "--lock", "db", "true") as console:
        time.sleep(1)
        console.type("\3")
        assert console.finish() in (130, -2)  # a slow host may still be starting Python


def test_the_prompt_names_a_secret_that_goes_to_an_unconfined_job(world, monkeypatch):
    monkeypatch.setenv("TOKEN", "decoy-0123456789")
    with Console("run", "--unconfined", "--secret", "TOKEN", "true") as console:
        console.answer(ASKED, "n")
        assert console.finish() == 126
    assert "the variable TOKEN" in console.screen.partition(ASKED)[0]

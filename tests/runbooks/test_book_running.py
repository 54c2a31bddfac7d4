"""Steps, their values, and what a failure undoes."""

import pytest
from book_driver import resume_book, run_book, states

from gates import CONFINED, lines
from reach_sandbox.errors import ReachError


def log(world):
    return lines(world.workspace / "log")


def test_values_with_shell_syntax_stay_text(world):
    value = "a b'\"; touch hit $(touch hit) `touch hit` * ${params.v} {{ x }}"
    text = """
    params: {v: {}}
    steps:
      - {id: say, run: 'printf %s ${params.v}'}
      - sh: printf '%s\\n' ${steps.say.stdout} >> log
    """
    assert run_book(text, params={"v": value}).ok
    assert log(world) == [value] and not (world.workspace / "hit").exists()


@pytest.mark.parametrize("start", ["cat missing | cat", "cat missing"])
def test_a_script_fails_with_any_of_its_commands(world, start):
    assert run_book(f"steps: [{{sh: '{start}; echo went on >> log'}}]").outcome == "failed"
    assert not log(world)


def test_json_drives_for_each_and_when(world):
    world.write("in", '[{"n": "a", "on": true}, {"n": "b", "on": false}, {"n": "c", "on": true}]')
    text = """
    steps:
      - {id: list, run: cat in, capture: json}
      - {id: each, for_each: '${steps.list.json}', when: item.on, run: 'echo ${item.n}'}
      - {id: last, sh: 'echo ${steps.each.results[-1].stdout} >> log'}
    """
    record = run_book(text)
    assert record.ok and log(world) == ["c"] and states(record)["each.2"] == "skipped"


def test_independent_steps_run_together_and_items_within_the_width(world):
    text = """
    steps:
      - {id: a, sh: 'touch a; until [ -e b ]; do sleep 0.01; done', timeout: 10s}
      - {id: b, after: [], sh: 'touch b; until [ -e a ]; do sleep 0.01; done', timeout: 10s}
      - after: [a, b]
        for_each: [1, 2, 3, 4, 5]
        sh: echo 1 >> log; sleep 0.03; echo -1 >> log
    """
    assert run_book(text, workers=2).ok
    changes = list(map(int, log(world)))
    assert len(changes) == 10 and max(sum(changes[:end]) for end in range(10)) <= 2


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        ("run: echo nope, capture: json", "is not JSON"),
        ("run: seq 400000", "not kept whole"),
        ("run: echo x, when: 1 == 2", "did not run"),
    ],
)
def test_output_that_cannot_be_trusted_is_an_error(world, step, complaint):
    record = run_book(f"steps: [{{id: a, {step}}}, {{sh: 'echo ${{steps.a.stdout}} > log'}}]")
    assert record.outcome == "failed" and complaint in record.reason and not log(world)


@pytest.mark.parametrize(
    "again", ["poll: {every: 10ms, for: 20s}", "retry: {times: 5, delay: 1ms}"]
)
def test_a_step_is_tried_until_it_succeeds(world, again):
    record = run_book(f"steps: [{{sh: 'echo >> log; test $(wc -l < log) = 3', {again}}}]")
    assert record.ok and record.steps[0].attempts == len(log(world)) == 3


def test_a_poll_gives_up(world):
    assert run_book("steps: [{run: 'false', poll: {every: 50ms, for: 0.2s}}]").outcome == "failed"


@pytest.mark.parametrize(
    ("step", "undone"),
    [
        ("run: 'false', repeatable: true", False),
        ("run: sleep 9, timeout: 50ms", False),
        ("run: sleep 9, timeout: 50ms, repeatable: true", True),
        ("run: sleep 9, timeout: 50ms, done_if: 'true'", True),
        ("run: sleep 9, timeout: 50ms, done_if: 'false', repeatable: true", False),
        ("run: echo, capture: json", True),
    ],
)
def test_what_is_undone_of_a_step_that_went_wrong(world, step, undone):
    record = run_book(f"steps: [{{{step}, undo: [{{sh: echo x >> log}}]}}]")
    assert (record.outcome, log(world)) == (("rolled_back", ["x"]) if undone else ("failed", []))


def test_each_finished_item_is_undone(world):
    text = """
    steps:
      - {for_each: [a, b, c, d], run: 'test ${item} != c', undo: [{sh: 'echo ${item} >> log'}]}
    """
    assert (run_book(text, workers=1).outcome, log(world)) == ("rolled_back", ["b", "a"])


def test_a_failed_rollback_is_its_own_outcome_and_can_be_retried(world):
    text = """
    steps:
      - {run: 'true', undo: [{sh: echo first >> log}]}
      - {run: 'true', undo: [test -e mended]}
      - {id: bad, run: 'false'}
    on_failure:
      - run: 'false'
      - sh: echo ${failure.step} ${failure.outcome} >> log
    """
    world.write("book.yaml", text)
    assert world.reach("book", "run", "book.yaml", "--key", "k", *CONFINED).returncode == 2
    world.write("mended", "")
    assert (resume_book().outcome, log(world)) == ("rollback_failed", ["bad rollback_failed"])
    assert world.reach("book", "resume", "k", "--retry-failed", *CONFINED).returncode == 1
    assert log(world)[1:] == ["first", "bad rolled_back"]


def test_a_key_stands_for_one_run_even_after_gc(world):
    text = "params: {v: {}}\nlock: l\nsteps: [{sh: 'echo ${params.v} >> log', lock: l}]"
    assert not run_book(text, params={"v": "1"}).replayed
    assert world.reach("gc", "--older-than", "0s").returncode == 0
    again = run_book(text, params={"v": "1"})
    assert again.ok and again.replayed and not again.steps and log(world) == ["1"]
    for other, value in ((text, "2"), (f"{text}\ndescription: new", "1")):
        with pytest.raises(ReachError, match="was used for another"):
            run_book(other, params={"v": value})


def test_secrets_reach_no_stored_record(world, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "from-the-environment")
    text = """
    params: {password: {}}
    steps:
      - env: {PGPASSWORD: '${params.password}', MY_TOKEN: written-in-the-book}
        needs: {secret: [API_TOKEN]}
        sh: echo $PGPASSWORD $MY_TOKEN $API_TOKEN | tee log >&2; exit 1
    """
    world.write("book.yaml", text)
    done = world.reach("book", "run", "book.yaml", "password=given-as-a-parameter", "--yes")
    secrets = log(world)[0].encode().split()
    kept = [path.read_bytes() for path in world.state.rglob("*") if path.is_file()]
    assert len(secrets) == 3
    assert not [one for one in secrets for data in (*kept, done.stdout, done.stderr) if one in data]
    with pytest.raises(ReachError, match="named like a secret"):
        text = "params: {password: {}}\nsteps: [{run: 'echo ${params.password}'}]"
        run_book(text, params={"password": "given-as-a-parameter"})

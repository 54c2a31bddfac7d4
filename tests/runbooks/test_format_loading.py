"""A runbook is read as it was meant, or refused with its line and the cause."""

import re
from pathlib import Path

import pytest

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.load import load_runbook, read_runbook
from reach_sandbox.runbooks.model import Poll

ROOT = Path(__file__).parents[2]
FULL = """\
name: ship
params: {version: {}}
lock: app
steps:
  - id: build
    run: make ${params.version}
    cwd: src
    env: {CC: gcc, DEBUG: no}
    needs: {net: [example.test:443]}
    timeout: 2m
    retry: {times: 2, delay: 3s, exit_codes: [75], stderr: again}
    repeatable: true
    done_if: test -e out
    undo:
      - make clean
      - {run: ls, needs: {}, env: {CC: clang}}
  - run: [ls, a b]
    poll: {every: 2s, for: 1m}
  - {id: aside, run: date, after: [], approve: yes}
on_failure:
  - run: echo ${failure.step} ${steps.build.status}
"""


def read(text):
    return read_runbook(text, "book.yaml")


def refusal(text):
    with pytest.raises(ReachError) as caught:
        read(text)
    return str(caught.value)


def test_every_key_has_its_meaning():
    book = read(FULL)
    build, listing, aside = book.steps
    assert (book.name, book.locks, book.on_failure[0].id) == ("ship", ("app",), "on_failure-1")
    assert [(step.id, step.after) for step in book.steps] == [
        ("build", ()),
        ("step-2", ("build",)),
        ("aside", ()),
    ]
    action, retry = build.action, build.action.retry
    assert (action.limits.timeout, action.repeatable) == (120, True)
    assert (retry.times, retry.delay, retry.exit_codes, retry.stderr) == (2, 3, (75,), "again")
    filled = action.command.fill({"params": {"version": "1.10"}})
    assert (filled.command, filled.cwd) == (("make", "1.10"), "src")
    assert filled.env == {"CC": "gcc", "DEBUG": "no"}
    assert listing.action.command.fill({}).command == ("ls", "a b")
    assert listing.action.poll == Poll(2, 60)
    assert aside.approve == "Run the step aside?"


def test_an_undo_and_a_probe_inherit_place_and_access_but_not_repeatable():
    build = read(FULL).steps[0]
    clean, listing = build.undo
    assert clean.needs.net == build.action.done_if.needs.net == ("example.test:443",)
    assert (clean.command.fill({}).cwd, clean.repeatable) == ("src", False)
    assert listing.needs.net == ()
    assert listing.command.fill({}).env == {"CC": "clang", "DEBUG": "no"}


def test_a_loop_over_output_has_an_item_for_each_line():
    book = read("steps:\n- {id: a, run: ls}\n- run: ls ${item}\n  for_each: ${steps.a.stdout}")
    scope = {"steps": {"a": {"stdout": "b c\r\n\nd"}}}
    assert book.steps[1].for_each.value(scope) == ["b c", "d"]


def test_a_file_saved_on_windows_gives_the_same_script(tmp_path):
    path = tmp_path / "nightly.yml"
    path.write_bytes(b"\xef\xbb\xbfsteps:\r\n  - sh: |\r\n      ls\r\n      date\r\n")
    book = load_runbook(path)
    assert (book.name, book.steps[0].action.command.text) == ("nightly", "ls\ndate")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("reptable: true", "did you mean"),
        ("run: date", "duplicate key"),
        ("sh: date", "exactly one of run and sh"),
        ("id: a b", "cannot be a step's id"),
        ("id: first", "duplicate step"),
        ("after: frist", "did you mean first"),
        ("when:", "when has no value"),
        ("undo: ''", "undo has no value"),
        ("undo: [rm, x]", "look like words"),
        ("done_if: [ -e x ]", "put quotes around a test"),
        ("lock: a,b", "list several"),
        ("lock: app-${params.name}", "never filled in"),
        ("needs: {write: ['/srv/${params.name}']}", "never filled in"),
        ("approve: Ship ${params.name}?", "never filled in"),
        ("env: {A: ${params.name}}", "put quotes around a reference"),
        ("env: {TOKEN: }", "TOKEN has no value"),
        ("cwd: ~/src", "no shell expands"),
        ("timeout: soon", "timeout"),
        ("retry: {delay: 1s}", "how often"),
        ("poll: {every: 2m, for: 1s}", "at most for"),
        ("for_each: a b c", "takes a list"),
        ("for_each: ${params.name}", "is not a list"),
        ("for_each: ${steps.first.ok}", "is not a list"),
        ("when: params.nmae == 'a'", "did you mean name"),
        ("when: true or steps.frist.ok", "did you mean first"),
        ("when: params.name == prod", "put quotes around text"),
        ("when: name == 'a'", "did you mean params.name"),
        ("when: steps.first.stdot == ''", "did you mean stdout"),
        ("when: steps.first.json.up", "add capture: json"),
        ("when: steps.last.ok", "need not have finished"),
        ("when: steps.step-2.ok", "its own result"),
        ("when: item == 'a'", "no item here"),
        ("when: failure.step == 'a'", "no failure here"),
    ],
)
def test_a_slip_in_a_step_is_refused_with_its_place(line, cause):
    head = "params: {name: {}}\nsteps:\n- {id: first, run: ls}\n- run: ls\n"
    message = refusal(f"{head}  {line}\n- {{id: last, run: ls}}\n")
    assert re.match(r"book\.yaml:[45]: ", message)
    assert cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no steps"),
        ("steps: []", "no steps"),
        ("steps:\n\t- run: ls", "not tabs"),
        ("name:\u00a0a\nsteps: [run: ls]", "no-break space"),
        ("```yaml\nsteps: [run: ls]\n```", "Markdown fence"),
        ("steps: [ls]", "expected key: value"),
        ("name: ../x\nsteps: [run: ls]", "cannot name a runbook"),
        ("steps:\n- run:\n    rm a\n    touch b", "joined from several lines"),
        ("steps:\n- sh:\n    rm a\n    touch b", "joined from several lines"),
        ("steps:\n- run:\n  - rm a\n  - touch b", "words of one run:"),
        ("steps: [run: ls]\non_failure: [{run: ls, undo: ls}]", "never undone"),
        ("steps: [&a {run: ls}, *a]", "aliases"),
        ("params: {a: {default: null}}\nsteps: [run: ls]", "default has no value"),
        ("params: {a: {type: int, default: x}}\nsteps: [run: ls]", "not a whole number"),
        ("params: {a: {pattern: '('}}\nsteps: [run: ls]", "no regular expression"),
        ("params: {a: {type: list}}\nsteps:\n- sh: ls ${params.a}", "is a list"),
        pytest.param("steps: " + "[" * 50, "nested too deeply", id="deep"),
        pytest.param("steps:\n" + "- run: ls\n" * 5001, "more than 5000 steps", id="many"),
        pytest.param("#" * (2 << 20), "larger than 1 MiB", id="large"),
        pytest.param("steps:\n- run: ls " + "a" * 140_000, "longer than 128K", id="long"),
    ],
)
def test_a_runbook_that_could_not_run_as_meant_is_refused(text, cause):
    assert cause in refusal(text)


def test_a_cycle_is_named_with_its_path():
    steps = "steps: [{id: a, run: ls, after: c}, {id: b, run: ls}, {id: c, run: ls}]"
    assert "a -> c -> b -> a" in refusal(steps)


def test_the_runbooks_in_the_reference_load():
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/runbook-format.md").read_text(), re.S)
    assert len(blocks) > 2
    assert all(read(block).steps for block in blocks)

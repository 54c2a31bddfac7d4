"""Input past each limit that the manual states is refused, within a cap on memory and time."""

import json
import resource

import pytest

MIB = 1 << 20
STEP = "name: a\nsteps:\n- id: a\n  run: echo\n"
BATCH, BOOK = ("batch", "input"), ("book", "plan", "input")
POLICY = ("check", "--policy", "input.yaml", "--", "true")
AGENTS = ("agents", "list", "--config", "input.yaml")
JSON_BATCH = ("batch", "input.jsonl")


def numbered(line, count):
    return "".join(line % number for number in range(count))


def laughs():
    levels = (f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(30))
    return "l0: &l0 ha\n" + "".join(levels)


def job(command, **options):
    return json.dumps({"command": command, **options})


CASES = {
    "jobs of a batch": (BATCH, lambda: "ls\n" * 2_000_001, "2,000,000"),
    "line of a batch": (BATCH, lambda: "a" * 30 * MIB, "1M"),
    "shell line": (JSON_BATCH, lambda: job("echo " + "a" * 140_000), "long"),
    "shell nesting": (JSON_BATCH, lambda: job("echo " + "$(echo " * 9000 + ")" * 9000), "nest"),
    "wrappers": (JSON_BATCH, lambda: job("env " * 10_000 + "true"), "wrap"),
    "JSON nesting": (JSON_BATCH, lambda: '{"command": ' + "[" * 500_000, "input.jsonl"),
    "key": (JSON_BATCH, lambda: job("true", key="k" * 1025), "1024"),
    "locks": (JSON_BATCH, lambda: job("true", locks=[f"l{n}" for n in range(65)]), "64"),
    "policy size": (POLICY, lambda: "#" * 30 * MIB, "8 MiB"),
    "policy nesting": (POLICY, lambda: "rules: " + "[" * 500_000, "nest"),
    "policy anchors": (POLICY, laughs, "anchor"),
    "runbook size": (BOOK, lambda: STEP + "#" * 30 * MIB, "1 MiB"),
    "runbook nesting": (BOOK, lambda: "steps: " + "[" * 500_000, "nest"),
    "runbook anchors": (BOOK, laughs, "anchor"),
    "steps": (BOOK, lambda: STEP + numbered("- {id: s%d, run: ls}\n", 5000), "5000"),
    "undo actions": (BOOK, lambda: STEP + "  undo:\n" + "  - run: ls\n" * 101, "100"),
    "parameters": (BOOK, lambda: STEP + "params:\n" + numbered("  p%d: {}\n", 257), "256"),
    "items": (BOOK, lambda: STEP + "  for_each:\n" + numbered("  - i%d\n", 10_001), "10000"),
    "condition length": (BOOK, lambda: STEP + "  when: " + "true and " * 9999 + "true", "2000"),
    "condition nesting": (BOOK, lambda: STEP + "  when: " + "not " * 400 + "true", "nest"),
    "agents": (AGENTS, lambda: "agents:\n" + numbered("- {name: a%d, run: ls}\n", 201), "200"),
    "agents nesting": (AGENTS, lambda: "agents: " + "[" * 500_000, "nest"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (512 * MIB,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (15, 15))


@pytest.mark.parametrize("name", CASES)
def test_too_much_is_refused_by_name(world, name):
    arguments, content, word = CASES[name]
    world.write(next(each for each in arguments if each.startswith("input")), content())
    done = world.reach(*arguments, preexec_fn=cap)
    assert done.returncode in (1, 125) and len(done.stderr) < 4000
    assert word.encode() in done.stderr

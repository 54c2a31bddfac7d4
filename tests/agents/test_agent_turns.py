"""One turn: its sandbox, its state, its commands, and what can go wrong in it."""

import pytest
from agent_driver import agent, agents

from world import json_lines

NOTING = "def execute(self, state): note(self.name)"


def test_state_flows_downstream_and_memory_lasts(ops):
    ops.write(
        agents(
            agent("second", "Second", "dependencies: [first]"),
            agent("first", "First", "config: {start: 5, mode: '0755', umask: 022, on: true}"),
        ),
        First="""
        def __init__(self, start, **rest): self.start = start
        def get_state(self):
            self.memory.setdefault("seen", []).append(1)
            return {"count": self.start + len(self.memory["seen"]), **self.config}
        """,
        Second="""
        async def get_state(self): return self.get_upstream_state("first")
        def should_execute(self, state): return state["count"] > 6
        def execute(self, state):
            print('{"type": "End", "outcome": "failed"}')
            return state
        """,
    )
    assert ops.outcomes() == [("first", "executed"), ("second", "skipped")]
    result = ops.run()[1]["result"]
    assert result == {"count": 7, "start": 5, "mode": "0755", "umask": "022", "on": True}
    listed = ops.listed()["first"]
    assert (listed["status"], listed["handled"], listed["memory"]) == ("idle", 2, {"seen": [1, 1]})
    assert 0 < listed["longest_s"] <= listed["total_s"]


def test_no_global_is_shared_between_agents_or_turns(ops):
    body = "seen = []\ndef get_state(self):\n    self.seen.append(self.name)\n    return self.seen"
    ops.write(agents(agent("a", "Same"), agent("b", "Same", "dependencies: a")), Same=body)
    for _ in range(2):
        assert [turn["state"] for turn in ops.run()] == [["a"], ["b"]]


def test_a_hung_probe_or_import_blocks_nobody(ops, world):
    hanging = [agent(f"hung{n}", "Hung", "probe_timeout: 2s") for n in range(3)]
    importing = "  - {name: importing, module: slow, class: X, probe_timeout: 2s}\n"
    others = agent("after", "Well", "dependencies: hung0"), agent("well", "Well")
    ops.write(
        agents(*hanging, importing, *others),
        Hung="def get_state(self): wait_for('never')",
        Well=NOTING,
    )
    world.write("../ops/slow.py", "import time; time.sleep(60)")
    turns = ops.outcomes()
    assert turns[0] == ("well", "executed") and ops.code == 1 and ops.log == ["well"]
    hung = dict.fromkeys(("hung0", "hung1", "hung2", "importing"), "timeout")
    assert dict(turns[1:]) == {**hung, "after": "blocked"}
    assert ops.listed()["hung0"]["status"] == "error"


def test_a_timeout_ends_the_agent_and_its_command(ops):
    body = "def execute(self, state): self.run('sleep 60; echo late >> log')"
    ops.write(agents(agent("a", "A", "timeout: 1s")), A=body)
    (turn,) = ops.run()
    statuses = [ops.world.results("show", str(job))[0]["status"] for job in turn["jobs"]]
    assert (turn["outcome"], statuses, ops.log) == ("timeout", ["cancelled", "timeout"], [])


def test_code_and_its_import_are_confined_and_cannot_change_their_keeper(ops, world):
    decoy = world.write("../decoy", "whole")
    world.write("here.yaml", "agents: [{name: a, module: pack.a, class: A}]")
    world.write("json.py", "raise SystemExit('the workspace is on the import path')")
    world.write("pack/tools.py", f"TARGETS = [{str(decoy)!r}, 'here.yaml', 'pack/a.py', 'free']")
    source = """
from reach_sandbox import BaseAgent
from .tools import TARGETS
written = []
for path in TARGETS:
    try:
        open(path, "a").write("x")
        written.append(path)
    except OSError:
        pass
class A(BaseAgent):
    def get_state(self): return written
"""
    world.write("pack/a.py", source)
    assert ops.run("--config", "here.yaml")[0]["state"][-1:] == ["free"]
    assert "x" not in [
        (world.workspace / name).read_text()[-1] for name in ("here.yaml", "pack/a.py")
    ]
    assert decoy.read_text() == "whole"


def test_code_needs_a_rule_and_the_refusal_names_it(ops, world):
    ops.write(agents(agent("a", "A")), A=NOTING)
    (turn,) = ops.run(policy=())
    assert (turn["outcome"], ops.code, ops.log) == ("refused", 1, [])
    rule = turn["hint"].partition("always: ")[2]
    assert "reach-agent mine:A" in rule
    policy = world.write("../policy.yaml", f"extends: default\nrules:\n{rule}")
    assert ops.run(policy=("--policy", policy))[0]["outcome"] == "executed"


def test_commands_go_through_policy_and_code_cannot_approve_them(ops, world):
    decoy = world.write("../decoy", "whole")
    body = f"""
    def execute(self, state):
        note(self.run(["tr", "a", "b"], input="aa").stdout)
        note(self.run(["cp", "log", "../decoy"], check=False).status)
        note(self.run(["true"], unconfined=True, check=False).status)
        for options in ({{"yes": True}}, {{"colour": 1}}, {{"timeout": []}}, {{"priority": "x"}}):
            try:
                self.run(["rm", {str(decoy)!r}], **options)
            except ReachError:
                note("error")
        self.run(["cat", "missing"])
    """
    ops.write(agents(agent("a", "A")), A=body)
    (turn,) = ops.run()
    assert ops.log == ["bb", "needs_approval", "needs_approval", *["error"] * 4]
    assert turn["outcome"] == "failed" and turn["reason"].startswith("cat missing: exit 1: ")
    ops.run("--yes")
    assert ops.log[8:10] == ["ok", "needs_approval"] and decoy.exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("def execute(self, state): 1 / 0", "ZeroDivisionError"),
        ("def execute(self, state): return False", "returned False"),
        ("def execute(self, state): os._exit(0)", "left before"),
        ("def execute(self, state): raise SystemExit(3)", "exit 3"),
        ("def get_state(self): return {1}", "not JSON"),
        ("def get_state(self): return float('nan')", "not JSON compliant"),
        ("def get_state(self): return 'x' * (2 << 20)", "more than 1 MiB"),
        ("def get_state(self): return eval('[' * 90 + ']' * 90)", "nested more than"),
        ("def get_state(self): return self.get_upstream_state('b')", "not a dependency"),
        ("def get_state(self): return [self.read('free_percent', 'gone')]", "No such file"),
        ("def __init__(self, needed): pass", "missing 1 required"),
        ("def get_state(self): self._link._requests.write(b'x' * (3 << 20))", "said too much"),
    ],
)
def test_a_turn_that_goes_wrong_names_the_cause_and_starts_no_cooldown(ops, body, cause):
    ops.write(agents(agent("a", "A", "cooldown: 1h")), A=body)
    (turn,) = ops.run()
    assert (turn["outcome"], ops.code) == ("failed", 1) and cause in turn["reason"]
    listed = ops.listed()["a"]
    assert (listed["status"], listed["cooldown_left_s"]) == ("error", 0)


def test_a_cooldown_starts_on_success_and_outlives_the_process(ops, world):
    ops.write("agents: [{name: a, sh: 'echo try >> log; test -e go', cooldown: 1h}]")
    assert ops.outcomes() == [("a", "failed")]
    world.write("go", "")
    assert ops.outcomes() == [("a", "executed")]
    assert ops.outcomes() == [("a", "cooling_down")] and ops.code == 0
    assert ops.log == ["try", "try"]


def test_an_agent_that_cools_down_still_gives_fresh_state(ops):
    body = f"def get_state(self): return time.time()\n{NOTING}"
    ops.write(agents(agent("a", "A", "cooldown: 1h")), A=body)
    first, second = ops.run() + ops.run()
    assert second["outcome"] == "cooling_down" and second["state"] > first["state"]
    assert ops.log == ["a"]


def test_an_untouched_script_runs_only_when_the_host_allows(ops, world):
    world.write("job.sh", "echo ran $1")
    ops.write(
        """
        agents:
          - {name: low, run: sh job.sh low, when: host.load_per_cpu < 1000}
          - {name: high, run: sh job.sh high, when: host.memory_available < 1}
          - {name: blind, run: sh job.sh blind, when: "host.free_percent['gone'] >= 0"}
        """
    )
    done = ops.command("run", "--policy", "confined")
    shown = done.stdout.decode()
    assert "ran low\nlow: executed" in shown and shown.count("ran ") == 1
    assert "high: skipped" in shown and "blind: failed" in shown and done.returncode == 1
    assert "ERROR" not in (table := ops.command("list").stdout.decode()) and "error" in table


def test_a_runbook_gets_values_and_rolls_back(ops, world):
    book = """
params: {word: {}}
lock: both
steps:
  - {sh: 'echo ${params.word} >> log', undo: [{sh: echo undone >> log}]}
  - run: test -e go
"""
    world.write("../ops/book.yaml", book)
    ops.write(
        """
        agents:
          - {name: probe, run: [echo, '{"word": "a; b"}'], capture: json}
          - name: book
            runbook: book.yaml
            lock: both
            dependencies: probe
            params: {word: '${upstream.probe.word}'}
        """
    )
    assert ops.run()[1]["result"]["outcome"] == "rolled_back" and ops.log == ["a; b", "undone"]
    world.write("go", "")
    assert ops.outcomes()[1] == ("book", "executed")
    history = json_lines(ops.command("log", "book", "--json").stdout)
    assert [turn["outcome"] for turn in history] == ["failed", "executed"]


def test_a_secret_reaches_the_agent_and_not_the_ledger(ops, world, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "tok-decoy-1234")
    body = """
    def get_state(self):
        self.memory["token"] = os.environ["API_TOKEN"]
        return [len(self.memory["token"])]
    """
    ops.write(agents(agent("a", "A", "needs: {secret: API_TOKEN}")), A=body)
    assert ops.run("--yes")[0]["state"] == [14]
    assert not any(b"tok-decoy" in file.read_bytes() for file in world.state.glob("ledger*"))

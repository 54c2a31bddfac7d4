"""The agents file, and who is chosen from it."""

import pytest
from agent_driver import PRELUDE

from reach_sandbox.agents.load import load_config
from reach_sandbox.agents.load_values import parse_version
from reach_sandbox.agents.model import Setting
from reach_sandbox.agents.record import Standing
from reach_sandbox.agents.registry import Choice, Roster
from reach_sandbox.errors import ReachError
from world import json_lines


def load(ops, *entries):
    ops.write("agents:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries))
    return load_config(Setting(str(ops.path), "test"))


def chosen(config, host="here", **choice):
    roster = Roster(config, Choice(**choice), host).decided()
    return [f"{each.name} {each.version}".removesuffix(" 0") for each in roster.chosen]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (["name: a, run: ls, dependencies: b", "name: b, run: ls, dependencies: a"], "a -> b -> a"),
        (["name: disk, run: ls", "name: a, run: ls, dependencies: dsk"], "did you mean disk"),
        (["name: a, run: ls", "name: a, run: ls"], "duplicate agent"),
        (["name: a, run: ls, colldown: 1h"], "did you mean cooldown"),
        (["name: a, run: ls, cooldown: 60"], "no unit"),
        (["name: a, run: ls, config: {x: 1}"], "does not go with run"),
        (["name: a, module: mine"], "module with class"),
        (["name: a, module: absent, class: A"], "no module absent"),
        (["name: a, module: a/b.py, class: A"], "not a module"),
        (["name: a, module: json, class: A, config: {dry: no}"], "text or a switch"),
        (["name: a, module: json, class: A, config: {most:90}"], "space after each colon"),
        (["name: a, plugin: absent"], "no plug-in"),
        (["name: a, run: ls, when: host.laod < 1"], "did you mean load"),
        (["name: a, run: ls, when: upstream.b.x < 1"], "not a dependency"),
        (["name: a, run: ls, triggers: {event: e, condition: stat.x < 1}"], "did you mean state"),
        (["name: a, run: ls, when: \"__import__('os').system('true')\""], "cannot hold"),
        (["name: a, run: ls, share: 0.5"], "like 25%"),
        (["name: a, run: ls, version: new"], "not a version"),
        (["name: a, run: ls"] * 201, "more than 200"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(ops, entries, cause):
    with pytest.raises(ReachError, match=rf"(?s)agents.yaml:\d+: .*{cause}"):
        load(ops, *entries)


def test_a_named_file_is_never_overridden_and_each_origin_is_printed(ops, world, monkeypatch):
    stray = "interval: 9h\nagents: [{name: a, sh: echo stray >> log, cooldown: 9h}]"
    world.write("../.config/reach/agents.yaml", stray)
    monkeypatch.setenv("REACH_AGENTS", str(world.write("agents.yaml", stray)))
    ops.write(
        "defaults:\n  timeout: 5s\n"
        "agents:\n  - {name: a, sh: echo named >> log, env: {API_KEY: decoy}}"
    )
    ops.run(), ops.run()
    assert ops.log == ["named"] * 2
    rows = json_lines(ops.command("list", "--origins", "--json", "--interval", "2m").stdout)
    origins = {row["key"]: (row["value"], row["origin"]) for row in rows}
    assert origins["file"] == (str(ops.path), "--config")
    assert origins["interval"] == ("2m", "--interval")
    assert origins["timeout"] == ("5s", f"{ops.path}:2")
    assert origins["cooldown"] == ("0s", "default")
    assert origins["env.API_KEY"] == ("[secret]", f"{ops.path}:4")
    monkeypatch.delenv("REACH_AGENTS")
    assert (
        b".config/reach/agents.yaml  (default)" in world.reach("agents", "list", "--origins").stdout
    )


def test_task_target_and_strategy_choose(ops):
    config = load(
        ops,
        "name: disk, run: ls",
        "name: db, run: ls, task: backup, target: db, dependencies: disk",
        "name: db-fast, run: ls, task: backup, target: db, strategy: fast",
        "name: files, run: ls, task: backup, target: files",
        "name: files, namespace: team, run: ls, dependencies: default/disk",
        "name: off, run: ls, enabled: false",
    )
    assert {*chosen(config)} == {"disk", "db", "files", "team/files"}
    assert {*chosen(config, task="backup")} == {"disk", "db", "files"}
    assert chosen(config, task="backup", target="db") == ["disk", "db"]
    assert chosen(config, strategy="fast") == chosen(config, task="db-fast") == ["db-fast"]
    assert chosen(config, task="team/files") == ["disk", "team/files"]
    for choice, cause in [({"task": "bakup"}, "mean backup"), ({"task": "off"}, "disabled")]:
        with pytest.raises(ReachError, match=cause):
            chosen(config, **choice)


def test_two_strategies_never_both_do_one_task(ops):
    config = load(ops, *(f"name: {s}, run: ls, task: backup, strategy: {s}" for s in "xy"))
    with pytest.raises(ReachError, match="several strategies: x, y"):
        chosen(config)
    assert [*Roster(config, Choice(strategy="y"), "here").agents] == ["y"]


def test_the_newest_version_is_taken_unless_it_is_pinned_or_for_other_hosts(ops):
    def hosts_on_newest(share):
        versions = ("1.9", "1.10", f"2, share: {share}%")
        config = load(ops, *(f"name: a, run: ls, version: {each}" for each in versions))
        assert chosen(config, pins={"a": parse_version("1.9")}) == ["a 1.9"]
        taken = {host: chosen(config, f"web{host}")[0] for host in range(1000)}
        assert set(taken.values()) == {"a 1.10", "a 2"}
        return {host for host in taken if taken[host] == "a 2"}

    few, more = hosts_on_newest(10), hosts_on_newest(50)
    assert few < more and 70 < len(few) < 130 and 450 < len(more) < 550
    assert b"no such version" in ops.command("run", "--pin", "a=3").stderr


def test_a_plug_in_is_found_by_its_entry_point_and_imported_only_in_the_sandbox(
    ops, world, monkeypatch
):
    source = f"{PRELUDE}\nnote(os.getpid() < 100)\nclass A(BaseAgent): pass"
    world.write("../site/extra.py", source)
    world.write("../site/extra-1.2.dist-info/METADATA", "Name: extra\nVersion: 1.2\n")
    world.write(
        "../site/extra-1.2.dist-info/entry_points.txt", "[reach_sandbox.agents]\nx = extra:A"
    )
    monkeypatch.setenv("PYTHONPATH", str(world.home / "site"))
    ops.write("agents: [{name: a, plugin: x}]")
    assert b"extra/x  1.2  extra:A" in ops.command("list", "--plugins").stdout
    (turn,) = ops.run()
    assert (turn["outcome"], turn["version"], ops.log) == ("executed", "1.2", ["True"])


def test_a_clock_that_was_set_back_does_not_stretch_a_cooldown():
    standing = Standing(succeeded=10**9)
    assert [standing.cooldown_left(60, now) for now in (0, 45, 61)] == [60, 15, 0]

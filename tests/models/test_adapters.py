"""Adapters, and the parsing of their output."""

import asyncio
import os

import pytest

from reach_sandbox import CommandAdapter, Reach, ReachError
from reach_sandbox.adapters.outputs import parse_json, parse_json_lines
from reach_sandbox.adapters.tables import parse_table

FILE = """
adapters:
  - name: top
    command: head
    args: [-n, '${params.count}', '${params.file}']
    switches: {named: -v}
    params:
      count: {type: int, min: 1, max: 5}
    parse_output: lines
"""


def execute(adapters, *calls, **options):
    async def each():
        return [await reach.execute(name, **params) for name, params in calls]

    with Reach(adapters=adapters, **options) as reach:
        return asyncio.run(each())


def test_values_are_typed_checked_and_stay_text(world):
    world.write("a b; $(c)", "1\n2\n3\n4\n")
    good = [{"count": count, "file": "a b; $(c)"} for count in (3, "3")]
    bad = [{"count": count, "file": "f"} for count in ("three", True, 0, 6, 2.5, None)]
    bad += [{"count": 1, "file": file} for file in ("--help", "", "a\0", ["f"])]
    bad += [{"count": 1}, {"count": 1, "file": "f", "yes": True}]
    calls = [("top", each) for each in (*good, good[0] | {"named": True}, *bad)]
    first, second, named, *refused = execute([world.write("../a.yaml", FILE)], *calls, ("tpo", {}))
    assert first.data == second.data == named.data[1:] == ["1", "2", "3"]
    assert {result.status for result in refused} == {"error"}
    assert "read as an option" in refused[6].reason and refused[-1].hint == "did you mean top?"


def test_callbacks_dry_runs_and_policy(world):
    async def after(name, params, result):
        seen.append((name, params["path"], result.status))

    seen, victim = [], world.write("victim", "")
    adapters = [CommandAdapter(name, name, ["${params.path}"]) for name in ("touch", "rm")]
    calls = [("touch", {"path": "a", "dry_run": True}), ("touch", {"path": "vetoed"})]
    calls += [("touch", {"path": "b"}), ("rm", {"path": "victim"})]
    results = execute(adapters, *calls, before=lambda _, p: p["path"] != "vetoed", after=after)
    assert [each.status for each in results] == ["planned", "skipped", "ok", "needs_approval"]
    assert [path for _, path, _ in seen] == ["a", "b", "victim"]
    assert sorted(os.listdir(victim.parent)) == ["b", "victim"]


def test_environment_directory_encoding_timeout_and_own_parsers(world):
    class Shouting(CommandAdapter):
        def parse_output(self, text):
            return text.upper()

    world.write("sub/latin", b"caf\xe9")
    adapters = [
        Shouting("latin", "cat latin", cwd="sub", encoding="latin-1"),
        CommandAdapter("broken", "cat", ["sub/latin"], parse_output="json"),
        CommandAdapter("zone", "date", ["+%Z"], env={"TZ": "${params.zone}"}),
        CommandAdapter("slow", "sleep", ["9"], timeout=0.1),
    ]
    calls = ("latin", {}), ("broken", {}), ("zone", {"zone": "ABC0"}), ("slow", {})
    latin, broken, zone, slow = execute(adapters, *calls)
    assert (latin.stdout, latin.data, zone.stdout, slow.status) == (
        "café",
        "CAFÉ",
        "ABC\n",
        "timeout",
    )
    assert (broken.status, broken.exit_code, broken.data) == ("failed", 0, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"args": ["{n}"], "params": {"n": int}}, "never uses n"),
        ({"args": ["${n}"]}, r"write \$\{params.n"),
        ({"command": "sh", "args": ["-c", "echo ${params.x}"]}, "a shell would run"),
        ({"command": "ls | wc"}, r"\|"),
        ({"args": ["${params.n}"], "params": {"n": {"maximum": 1}}}, "no 'maximum'"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"encoding": "hex"}, "unknown encoding"),
    ],
)
def test_a_bad_adapter_is_refused_when_it_is_made(options, cause):
    with pytest.raises(ReachError, match=f"(?s){cause}"):
        CommandAdapter(**{"name": "a", "command": "ls", **options})


def test_json_is_found_amid_logs_and_never_guessed():
    logs = "[INFO] start\n[2027-01-01 10:00] x\n[1/3] y\n[7] done\n{main} z\n"
    assert parse_json(f'{logs}{{\n  "a": [\n1]\n}}\n{logs}') == {"a": [1]}
    for text in ('{"a": 1}\n{"a": 2}', '[\n{"a": 1}\n,\n{"a', '{"a": \n[1]\n', logs):
        with pytest.raises(ReachError):
            parse_json(text)


def test_no_json_value_is_dropped_in_silence(world):
    assert parse_json_lines('"a"\n[true]\n 3\n') == ["a", [True], 3]
    for text in ('{"a": 1}\n[{"b": 2', '{"a": 1}{"b": 2}\n{"c": 3}', "no JSON"):
        with pytest.raises(ReachError):
            parse_json_lines(text)
    world.write("marked", "\ufeff{}\n[]\n")
    (result,) = execute([CommandAdapter("a", "cat marked", parse_output="jsonl")], ("a", {}))
    assert result.data == [{}, []]


def test_tables_of_real_programs(world):
    commands = {"ps": "ps aux", "df": "df /"}
    adapters = [CommandAdapter(*pair, parse_output="table") for pair in commands.items()]
    processes, (disk,) = (each.data for each in execute(adapters, ("ps", {}), ("df", {})))
    assert disk["Mounted on"] == "/" and disk["Available"].isdecimal()
    assert "ps aux" in [row["COMMAND"] for row in processes]
    assert str(os.getpid()) in [row["PID"] for row in processes]


def test_table_cells_may_be_empty_or_hold_spaces():
    text = "CONTAINER ID   STATUS       PORTS   NAMES\n0123456789ab   Up 2 hours           web\n"
    row = {"CONTAINER ID": "0123456789ab", "STATUS": "Up 2 hours", "PORTS": "", "NAMES": "web"}
    assert parse_table(text) == [row] and parse_table("") == []
    assert parse_table("a\tb c\n1 2\t\n") == [{"a": "1 2", "b c": ""}]


@pytest.mark.parametrize(
    ("heading", "line", "row"),
    [
        (
            "Send-Q Local Address:Port Peer Address:Port",
            "128          0.0.0.0:2024      0.0.0.0:*",
            {
                "Send-Q": "128",
                "Local Address:Port": "0.0.0.0:2024",
                "Peer Address:Port": "0.0.0.0:*",
            },
        ),
        (
            "State  Peer Address:Port Process",
            "ESTAB     127.0.0.1:34658",
            {"State": "ESTAB", "Peer Address:Port": "127.0.0.1:34658", "Process": ""},
        ),
        (
            "PROC LAST-LOGIN GECOS",
            "   1            root",
            {"PROC": "1", "LAST-LOGIN": "", "GECOS": "root"},
        ),
        (
            "TAG   CREATED AT",
            "v1    2027-01-08 10:00",
            {"TAG": "v1", "CREATED AT": "2027-01-08 10:00"},
        ),
        (
            "USER       PID CMD",
            "root       123 sh a",
            {"USER": "root", "PID": "123", "CMD": "sh a"},
        ),
    ],
)
def test_a_space_in_a_heading_parts_columns_or_words(heading, line, row):
    assert parse_table(f"{heading}\n{line}\n") == [row]


@pytest.mark.parametrize(
    "text",
    [
        "STAT                  STARTED CMD\nS<Ll Fri Jan  8 03:45:01 2027 init\n",
        "major minor  #blocks  name\n 254        0  268435456 vda\n",
    ],
)
def test_a_value_that_could_belong_to_either_column_is_an_error(text):
    with pytest.raises(ReachError):
        parse_table(text)

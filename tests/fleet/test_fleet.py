"""Three hosts on one Redis. The tests share them, and leave them running."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from fleet_driver import Fleet, unique
from msgspec import structs
from redis import Redis

from reach_sandbox.fleet import signing
from reach_sandbox.fleet.members import load_member
from reach_sandbox.fleet.messages import Message, Order, Reply
from reach_sandbox.fleet.transport import Channel, make_app, send_reply
from world import json_lines, wait_until

pytestmark = pytest.mark.xdist_group("fleet")
ALL = ("--hosts", "a,b,c")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with closing(Fleet(tmp_path_factory.mktemp("fleet").resolve())) as made:
        yield made


def gated(file):
    return f"sh -c 'echo >> {file}; until [ -e {file}.open ]; do sleep .01; done'"


def test_each_host_decides_by_its_own_policy_and_the_keys_name(fleet, world):
    results = {each["host"]: each for each in fleet.results(world, "run", *ALL, "--", "uname")}
    assert {host: each["status"] for host, each in results.items()} == {
        "a": "ok",
        "b": "denied",
        "c": "ok",
    }
    assert results["a"]["stdout"] == "Linux\n" and fleet.code == 1
    assert results["a"].keys() - {"host"} == world.result("--", "true").keys()
    guest = ("--config", str(fleet.keys / "guest.sender.yaml"))
    statuses = fleet.statuses(world, *guest, *ALL, "--", "sh", "-c", "uname; python3 -c 1")
    assert statuses["b"] != "denied" and statuses["c"] == "needs_approval"
    table = world.reach(
        "fleet", "run", *fleet.config, "--label", "web,eu", "-c", r"printf 'a\033b'"
    )
    assert table.stdout.startswith(b"b  ok ") and table.stdout.endswith(b"  | a\\x1bb\n")


def test_a_rollout_stops_after_so_many_failures(fleet, world):
    options = ("--hosts", "a,b,c", "--at-once", "1", "--max-failures", "1", "--", "uname")
    assert fleet.statuses(world, *options) == {"a": "ok", "b": "denied", "c": "skipped"}


def test_an_offline_or_misspelt_host_is_reported_soon(fleet, world):
    (result,) = fleet.results(world, "run", "--hosts", "idle", "--wait", "0.5s", "--", "true")
    assert result["status"] == "error" and "idle is offline" in result["reason"]
    assert not fleet.results(world, "run", "--hosts", "a,idel", "--", "true")
    assert fleet.code == 125 and "did you mean idle" in fleet.errors
    rows = fleet.results(world, "status", "--wait", "2s")
    assert [row["online"] for row in rows] == [True, True, True, False] and fleet.code == 1


def test_secrets_travel_by_name_and_no_job_reads_the_hosts_key(fleet, world):
    (fleet.hosts["a"].work / "leak.sh").write_text("echo $API_TOKEN ${#API_TOKEN}")
    (result,) = fleet.results(
        world, "run", "--hosts", "a", "--secret", "API_TOKEN", "--", "sh", "leak.sh"
    )
    assert result["stdout"] == "[secret] 10\n"
    assert not fleet.results(world, "run", "--hosts", "a", "-e", "API_TOKEN=x", "--", "true")
    assert "would cross the broker" in fleet.errors
    key_file = str(fleet.keys / "a.host.yaml")
    assert fleet.statuses(world, "--hosts", "a", "--", "cat", key_file) == {"a": "denied"}


def test_bad_messages_are_refused_and_a_duplicate_has_one_effect(fleet):
    ops, file = load_member("sender", fleet.config[1]), unique()

    def message(line=f"echo >> {file}", **changes):
        where = {"host": "a", "expires": time.time() + 60, "reply_to": channel.reply_to} | changes
        return Message(id=unique(), verb="submit", orders=(Order(line, unique()),), **where)

    def exchange(envelope):
        channel.send("a", "submit", envelope)
        return signing.verify(ops, wait_until(lambda: channel.receive(0.05))[0], Reply)[1]

    with closing(Channel(fleet.url)) as channel:
        good = signing.sign(ops, message())
        strangers = {
            "it is not signed": json.loads(good["body"]),
            "signature is not that of ops": good | {"body": good["body"].replace("echo", "true")},
            "signature is not that of guest": good | {"signer": "guest"},
            "signer 'b' is not in": signing.sign(
                load_member("host", f"{fleet.keys}/b.host.yaml"), message()
            ),
        }
        for cause, envelope in strangers.items():
            channel.send("a", "submit", envelope)
            wait_until(lambda cause=cause: cause in fleet.log("a.worker"))
        for cause, changes in [("expired", {"expires": 1.0}), ("addressed to b", {"host": "b"})]:
            assert cause in exchange(signing.sign(ops, message(**changes))).refusal
        assert not fleet.effects(file)["a"] and not exchange(good).refusal
        assert "replay" in exchange(good).refusal
        wait_until(lambda: fleet.effects(file)["a"])

        removal = structs.asdict(message()) | {"orders": [{"command": "rm ../x", "key": file}]}
        removal["orders"][0] |= {"consent": {"high": True, "critical": True}, "approval": {}}
        claim = type("Message", (dict,), {})(removal)
        (queued,) = exchange(signing.sign(ops, claim)).results

        def ended():
            asking = structs.replace(message(), verb="status", orders=(), jobs=(queued.id,))
            return exchange(signing.sign(ops, asking)).ended

        assert wait_until(ended)[str(queued.id)].status == "needs_approval"
    assert fleet.effects(file)["a"] == [""]


def test_a_forged_result_is_not_believed(fleet, world):
    arguments = ("--hosts", "idle", "--wait", "2s", "--json", "--", "true")
    app, impostor = make_app(fleet.url), load_member("host", f"{fleet.keys}/b.host.yaml")
    with (
        app.connection_for_read() as connection,
        closing(connection.SimpleQueue("reach.host.idle", no_ack=True)) as queue,
    ):
        queue.clear()
        sender = world.start("fleet", "run", *fleet.config, *arguments)
        asked = json.loads(queue.get(timeout=30).payload[0][0]["body"])
        forged = signing.sign(impostor, Reply(id=asked["id"], serving=True))
        for envelope in (forged, forged | {"signer": "idle"}):
            send_reply(app, asked["reply_to"], envelope)
    assert "nothing was sent" in json_lines(sender.communicate(timeout=30)[0])[0]["reason"]


@pytest.mark.parametrize("victim", ["sender", "a.worker", "a.service", "broker"])
def test_a_kill_in_mid_job_and_a_second_run_double_no_effect(fleet, world, victim):
    file = unique()
    arguments = ("--hosts", "a", "--key", file, "-c", gated(file))
    sender = world.start("fleet", "run", *fleet.config, "--json", "--wait", "1s", *arguments)
    wait_until(lambda: fleet.effects(file)["a"])
    if victim == "sender":
        sender.kill()
    else:
        fleet.kill(victim)
        assert json_lines(sender.communicate(timeout=30)[0])[0]["status"] == "unknown"
        fleet.start(victim)
    (fleet.hosts["a"].work / f"{file}.open").touch()
    expected = "unknown" if victim == "a.service" else "ok"
    assert fleet.statuses(world, "--wait", "30s", *arguments) == {"a": expected}
    assert fleet.effects(file)["a"] == [""]


def test_a_signal_cancels_the_job_on_its_host(fleet, world):
    file = unique()
    sender = world.start("fleet", "run", *fleet.config, "--json", "--hosts", "c", "-c", gated(file))
    wait_until(lambda: fleet.effects(file)["c"])
    sender.terminate()
    (result,) = json_lines(sender.communicate(timeout=30)[0])
    assert (result["status"], sender.returncode) == ("cancelled", 143)


def test_a_batch_is_spread_and_no_job_ever_moves(fleet, world):
    file = unique()
    world.write("jobs", "".join(f"echo {n} >> {file}\n" for n in range(600)))
    arguments = ("jobs", "--name", file, "--hosts")
    sender = world.start("fleet", "batch", *fleet.config, *arguments, "a,b,idle")
    wait_until(lambda: fleet.effects(file)["a"] and fleet.effects(file)["b"])
    sender.kill()
    fleet.kill("b.worker")
    first = fleet.results(world, "batch", *arguments, "c", "--wait", "2s")
    assert {each["host"] for each in first if each["status"] != "ok"} == {"b"}
    fleet.start("b.worker")
    assert len(fleet.results(world, "batch", *arguments, "a")) == 600 and fleet.code == 0
    done = [int(line) for lines in fleet.effects(file).values() for line in lines]
    assert sorted(done) == list(range(600))


def test_large_outputs_arrive_in_several_replies(fleet, world):
    world.write("jobs", "".join(f"head -c 100000{n} /dev/zero\n" for n in range(10)))
    for _ in range(2):
        results = fleet.results(world, "batch", "jobs", "--name", "large", "--hosts", "a")
        assert sorted(len(each["stdout"]) for each in results) == list(range(1000000, 1000010))


def test_a_runbook_runs_steps_on_hosts_resumes_there_and_rolls_back(fleet, world, monkeypatch):
    monkeypatch.setenv("REACH_FLEET", fleet.config[1])
    file = unique()
    book = f"""
steps:
  - id: mark
    on: {{label: web}}
    sh: echo ${{item}} >> {file}
    undo: [{{sh: echo undone >> {file}}}]
  - {{id: slow, on: c, sh: "{gated(file)}"}}
  - {{id: name, on: a, run: uname}}
  - {{id: local, run: 'touch ${{steps.name.stdout}}'}}
  - {{id: last, on: [b], run: uname}}
"""
    world.write("book.yaml", book)
    process = world.start("book", "run", "book.yaml", "--key", file)
    wait_until(lambda: fleet.effects(file)["c"])
    process.kill()
    (fleet.hosts["c"].work / f"{file}.open").touch()
    (run,) = json_lines(world.reach("book", "resume", file, "--json").stdout)
    assert run["outcome"] == "rolled_back" and (world.workspace / "Linux").exists(), run
    assert fleet.effects(file) == {"a": ["a", "undone"], "b": ["b", "undone"], "c": [""]}
    world.write("book.yaml", book.replace("on: c", "on: d"))
    assert b"unknown host 'd'" in world.reach("book", "plan", "book.yaml").stderr


@pytest.fixture
def start_book(fleet, world, monkeypatch):
    monkeypatch.setenv("REACH_FLEET", fleet.config[1])

    def start(key, *steps):
        world.write("book.yaml", json.dumps({"steps": steps}))
        return world.start("book", "run", "book.yaml", "--key", key, "--json")

    return start


def ending(process):
    return json_lines(process.communicate(timeout=30)[0])[0]


def test_a_step_whose_host_turns_out_empty_does_not_run_here(world, start_book):
    steps = {"id": "pick", "run": "true"}, {"on": "${steps.pick.stdout}", "run": "touch here"}
    assert "unknown host ''" in ending(start_book("empty", *steps))["reason"]
    assert not (world.workspace / "here").exists()


def test_a_later_try_that_is_cut_off_is_left_to_done_if(fleet, world, start_book):
    """And the rollback of a resumed run still gets past that step."""
    file, work = unique(), fleet.hosts["a"].work
    second_try_hangs = f"test -e {file}.tried || {{ touch {file}.tried; exit 1; }}; {gated(file)}"
    poll = {"every": "10ms", "for": "1m"}
    process = start_book(
        file,
        {"on": "a", "sh": second_try_hangs, "poll": poll, "done_if": f"test -e {file}"},
        {"run": "touch made", "undo": ["mv made sub/undone"]},
        {"run": "false"},
    )
    wait_until(lambda: fleet.effects(file)["a"])
    fleet.kill("a.service")
    (work / f"{file}.open").touch()
    fleet.start("a.service")
    if (run := ending(process))["outcome"] == "unknown":  # its probe found the service down
        run = ending(world.start("book", "resume", file, "--json"))
    assert run["outcome"] == "rollback_failed"
    assert fleet.effects(file)["a"] == [""]
    (world.workspace / "sub").mkdir()
    resumed = world.start("book", "resume", file, "--retry-failed", "--json")
    assert ending(resumed)["outcome"] == "rolled_back"


def test_a_host_that_has_forgotten_a_step_stops_a_resumed_run(fleet, world, start_book):
    file, host = unique(), fleet.hosts["a"]
    steps = {"on": "a", "sh": f"echo >> {file}"}, {"run": "true", "undo": ["false"]}
    assert ending(start_book(file, *steps, {"run": "false"}))["outcome"] == "rollback_failed"
    (ledger,) = host.work.parent.rglob("ledger*.db")
    with closing(sqlite3.connect(ledger)) as database, database:
        database.execute("UPDATE jobs SET holds_key = 0 WHERE instr(key, ?)", (file.encode(),))
    run = ending(world.start("book", "resume", file, "--json"))
    assert run["outcome"] == "unknown" and "a has no record" in run["reason"]


def test_a_signal_cancels_a_step_that_a_resumed_run_follows(fleet, world, start_book):
    file = unique()
    process = start_book(file, {"on": "c", "sh": gated(file)})
    wait_until(lambda: fleet.effects(file)["c"])
    process.kill()
    with closing(Redis(port=fleet.port, host="127.0.0.1")) as broker:
        newest = broker.client_id()
        resumed = world.start("book", "resume", file, "--json")
        wait_until(lambda: any(int(each["id"]) > newest for each in broker.client_list()))
    resumed.terminate()
    assert [step["state"] for step in ending(resumed)["steps"]] == ["cancelled"]


def test_init_adds_members_and_changes_no_key(world):
    world.reach("fleet", "init", "a:web", "--broker", "redis://127.0.0.1:1", "--sender", "me")
    folder = world.home / ".config/reach/fleet"
    before = (folder / "a.host.yaml").read_text()
    changed = world.reach("fleet", "init", "b:web").stdout.decode()
    assert (folder / "a.host.yaml").read_text() == before and "a.host" not in changed
    assert load_member("sender", f"{folder}/me.sender.yaml").labels == {"web": ["a", "b"]}
    assert world.result("--", "cat", f"{folder}/me.sender.yaml")["status"] == "denied"
    assert b"the broker redis://" in world.reach("fleet", "status", "--wait", "1s").stdout
    (folder / "me.sender.yaml").chmod(0o644)
    assert b"chmod 600" in world.reach("fleet", "status").stderr


def test_the_core_imports_no_extra_and_fleet_says_how_to_get_it(world):
    hide = "import sys; sys.modules.update(dict.fromkeys(%r))\n"
    hide += "from reach_sandbox.cli import main; main()"
    program = hide % ["celery", "kombu", "redis", "cryptography", "mcp", "openai", "anthropic"]
    world.write("book.yaml", "steps: [{run: 'true'}]")

    def reach(*words):
        argv = [sys.executable, "-c", program, *words]
        return subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)

    assert [reach(*words).returncode for words in (["--help"], ["book", "run", "book.yaml"])] == [
        0,
        0,
    ]
    for words in (["fleet", "status"], ["fleet", "init"], ["fleet", "run", "--", "true"], ["mcp"]):
        assert f"pip install '.[{words[0]}]'" in reach(*words).stderr

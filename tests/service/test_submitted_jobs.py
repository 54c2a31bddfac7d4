"""The queue: submit, wait, cancel and status."""

import os
import signal

import pytest

from gates import CONFINED, Gate, lines
from serving import awaited, serve, stop, submit
from world import wait_until


def obstacles(world):
    return {str(job["id"]): job["waiting_for"] for job in world.results("status")}


def test_wait_prints_the_output_and_exits_with_the_code(world, service):
    job = submit(world, "-c", "cat; ls missing", input=b"caf\xe9")
    done = world.reach("wait", job)
    assert (done.returncode, done.stdout) == (2, b"caf\xe9")
    assert b"missing" in done.stderr
    assert world.reach("log", "--verify").returncode == 0


def test_a_refusal_comes_at_once_and_is_recorded(world, service):
    done = world.reach("submit", "--", "rm", "x")
    assert (done.returncode, done.stdout) == (126, b"")
    assert [job["status"] for job in world.results("log")] == ["needs_approval"]


def test_jobs_queued_without_a_service_run_later_by_priority_as_their_callers(world):
    inner = world.write("inner/seed", "").parent
    for name, priority in (("low", "-1"), ("high", "5"), ("middle", "0")):
        settings = {"cwd": inner, "env": {**os.environ, "NAME": name, "UNUSED": "not-needed"}}
        submit(world, "--priority", priority, "-c", "echo $NAME >> order", **settings)
    assert set(obstacles(world).values()) == {"`reach serve` to start"}
    assert b"not-needed" not in b"".join(map(os.fsencode, _state_files(world)))
    serve(world, "-j1")
    assert world.reach("wait", "1", "2", "3").returncode == 0
    assert lines(inner / "order") == ["high", "middle", "low"]


def test_a_key_gives_the_same_id_and_one_effect(world, service):
    same = ("--key", "k", "-c", "echo x >> count")
    first = submit(world, *same)
    assert submit(world, *same) == first
    assert awaited(world, "k")["status"] == "ok"
    assert submit(world, *same) == first
    assert world.result(*same)["replayed"]
    assert lines(world.workspace / "count") == ["x"]
    assert b"different request" in world.reach("submit", "--key", "k", "--", "true").stderr


def test_status_says_what_each_job_waits_for_and_cancel_ends_each(world):
    serve(world, "-j1")
    gate = Gate(world)
    running = submit(world, *CONFINED, "--lock", "db", "-c", gate.line)
    gate.wait_for()
    locked = submit(world, "--lock", "db", "--", "touch", "locked")
    behind = submit(world, "--", "touch", "behind")
    expected = {running: "", locked: "the lock db", behind: "a free worker"}
    wait_until(lambda: obstacles(world) == expected)
    assert world.reach("wait", "--timeout", "10ms", running).returncode == 75
    ended = world.results("cancel", behind, locked, running)
    assert [job["status"] for job in ended] == ["skipped", "skipped", "cancelled"]
    assert not obstacles(world)
    assert not {"locked", "behind"} & set(os.listdir(world.workspace))
    assert world.reach("log", "--verify").returncode == 0


def test_cancel_reaches_a_job_of_another_process(world):
    gate = Gate(world)
    holder = world.start("run", *CONFINED, "--lock", "db", "--key", "first", "-c", gate.line)
    gate.wait_for()
    waiter = world.start("run", "--lock", "db", "--key", "second", "--", "true")
    wait_until(lambda: len(world.results("status")) == 2)
    ended = world.results("cancel", "second", "first")
    assert [job["status"] for job in ended] == ["skipped", "cancelled"]
    assert (holder.wait(20), waiter.wait(20)) == (143, 143)


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, "cancelled"), (signal.SIGKILL, "unknown")]
)
def test_the_queue_survives_a_restart_and_repeats_only_the_repeatable(world, number, status):
    service = serve(world, "-j2")
    once, again = Gate(world, "once"), Gate(world, "again")
    jobs = [
        submit(world, *CONFINED, "-c", once.line),
        submit(world, *CONFINED, "--repeatable", "-c", again.line),
        submit(world, "-c", "cat >> queued", input="kept\n"),
    ]
    once.wait_for()
    again.wait_for()
    stop(service, number)
    serve(world)
    again.wait_for(2)
    again.open()
    assert [job["status"] for job in world.results("wait", *jobs)] == [status, "ok", "ok"]
    assert (once.arrivals, lines(world.workspace / "queued")) == (1, ["kept"])
    assert world.reach("log", "--verify").returncode == 0


def test_a_secret_is_queued_in_memory_alone(world):
    asking = ("--yes", "--secret", "TOKEN", "-c", 'test "$TOKEN" = "$(cat expected)"')
    settings = {"env": {**os.environ, "TOKEN": "decoy-0123456789"}}
    world.write("expected", "decoy-0123456789")
    assert b"never written" in world.reach("submit", *asking, **settings).stderr
    service = serve(world, "-j1")
    assert awaited(world, submit(world, *asking, **settings))["status"] == "ok"
    gate = Gate(world)
    submit(world, *CONFINED, "-c", gate.line)
    held = submit(world, *asking, **settings)
    assert "decoy-0123456789" not in "".join(_state_files(world))
    stop(service)
    serve(world)
    assert "its secret was in the memory" in awaited(world, held)["reason"]


def test_sighup_brings_a_new_policy_to_waiting_jobs_unless_it_is_broken(world):
    policy = world.write("../policy.yaml", "extends: confined\n")
    service, gate = serve(world, "-j1"), Gate(world)
    submit(world, *CONFINED, "-c", gate.line)
    jobs = [submit(world, "--policy", str(policy), "--", name, "x") for name in ("touch", "echo")]
    wait_until(lambda: list(obstacles(world).values()).count("a free worker") == 2)
    for count, text in enumerate(("extends: confined\nrules: [deny: touch]\n", "rules: [\n"), 1):
        policy.write_text(text)
        service.send_signal(signal.SIGHUP)
        wait_until(lambda: service.log().count("reloaded") == count)  # noqa: B023
    gate.open()
    assert [job["status"] for job in world.results("wait", *jobs)] == ["denied", "ok"]
    assert "the old one stays in force" in service.log()


def _state_files(world):
    return [os.fsdecode(path.read_bytes()) for path in world.state.rglob("*") if path.is_file()]

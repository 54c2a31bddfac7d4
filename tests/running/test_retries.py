"""Running a job again after it has failed."""

import time

from gates import CONFINED, lines
from reach_sandbox import Reach, Retry
from world import wait_until

THIRD_TIME_LUCKY = 'echo >> tries; cat; [ "$(wc -l < tries)" -ge 3 ]'


def test_a_job_is_retried_until_it_succeeds_with_the_same_input_each_time(world):
    flags = ("--retries", "5", "--retry-delay", "1ms")
    done = world.reach("run", *CONFINED, *flags, "-c", THIRD_TIME_LUCKY, input="in\n")
    assert (done.returncode, done.stdout) == (0, b"in\n" * 3)
    (record,) = world.results("log")
    assert (record["status"], record["attempts"]) == ("ok", 3)


def test_retries_are_filtered_by_exit_code_or_by_standard_error(world):
    cases = [
        ({}, 3),
        ({"exit_codes": (7,)}, 3),
        ({"exit_codes": (8,)}, 1),
        ({"stderr": "^try again$"}, 3),
        ({"stderr": "on stdout"}, 1),
        ({"exit_codes": (8,), "stderr": "again"}, 3),
    ]
    line = "echo on stdout; printf 'no\\ntry again\\n' >&2; exit 7"
    with Reach("confined") as reach:
        results = [reach.run(line, retries=Retry(2, 0, **only)) for only, _ in cases]
    assert [each.attempts for each in results] == [attempts for _, attempts in cases]
    assert {(each.status, each.exit_code) for each in results} == {("failed", 7)}


def test_the_flags_filter_retries_too(world):
    world.write("jobs", "exit 7\nexit 8\necho busy >&2; exit 9\n")
    flags = ("--retries", "1", "--retry-delay", "0", "--retry-on", "6,7", "--retry-match", "busy")
    results = world.results("batch", *CONFINED, *flags, "jobs")
    assert {each["exit_code"]: each["attempts"] for each in results} == {7: 2, 8: 1, 9: 2}


def test_a_timeout_is_retried_but_a_refusal_or_a_missing_program_is_not(world):
    with Reach() as reach:
        retry = Retry(2, 0)
        assert reach.run("sleep 60", timeout="10ms", retries=retry).attempts == 3
        assert reach.run("rm decoy", retries=retry).attempts == 0
        assert reach.run(["no-such-program"], retries=retry).status == "not_found"
        assert reach.run("true; no-such-program", yes=True, retries=retry).attempts == 1


def test_the_pause_doubles_up_to_its_cap_and_is_jittered(world):
    retry = Retry(9, delay=1, max_delay=5)
    for attempts, longest in enumerate((1, 2, 4, 5, 5), 1):
        pauses = {retry.pause(attempts) for _ in range(50)}
        assert len(pauses) > 1 and longest / 2 <= min(pauses) and max(pauses) <= longest
    with Reach() as reach:
        reach.run("true")
        started = time.monotonic()
        reach.run("false", retries=Retry(3, 0.04))
        assert time.monotonic() - started >= 0.02 + 0.04 + 0.08


def test_a_pause_holds_no_worker_and_a_stop_keeps_the_last_attempt_as_the_result(world):
    line = "echo >> tries; echo said; false"
    with Reach(workers=1) as reach:
        job = reach.submit(line, key="k", retries=Retry(5, 3600))
        wait_until(lambda: lines(world.workspace / "tries"))
        assert reach.submit("true").result(20).ok
        job.stop()
        assert (job.result().status, job.result().stdout) == ("failed", "said\n")
        assert reach.run(line, key="k").replayed


def test_a_crash_during_the_pause_leaves_a_failure_not_an_unknown(world):
    world.write("jobs", '{"command": "false", "key": "k"}\n{"command": "echo next"}\n')
    process = world.start("batch", "-j", "1", "--retries", "1", "--retry-delay", "1h", "jobs")
    assert process.stdout.readline() == b"next\n"
    process.kill()
    with Reach() as reach:
        result = reach.run("false", key="k")
    assert (result.status, result.exit_code, result.replayed) == ("failed", 1, True)

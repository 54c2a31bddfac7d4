"""The `Reach` class."""

import asyncio
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from itertools import count
from pathlib import Path

import pytest

from gates import Gate, descendants, lines
from reach_sandbox import Reach, ReachError, Verdict
from world import wait_until


def test_a_string_is_a_shell_line_and_a_list_is_not(world):
    with Reach() as reach:
        assert reach.run("echo a | tr a b").stdout == "b\n"
        assert reach.run(["echo", "a | tr a b", Path("c")]).stdout == "a | tr a b c\n"
        assert reach.run(["cat"], input=b"\xff\0").stdout_bytes == b"\xff\0"


def test_check_runs_and_records_nothing(world):
    with Reach() as reach:
        assert reach.check("touch made").verdict is Verdict.ALLOW
        assert reach.check(["rm", "-r", "build"]).verdict is Verdict.ASK
    assert not world.state.exists() and not (world.workspace / "made").exists()


def test_map_keeps_the_order_of_its_commands(world):
    with Reach(workers=3) as reach:
        results = reach.map(["sleep 0.05; echo 0", *(f"echo {n}" for n in range(1, 600))])
    assert [int(each.stdout) for each in results] == list(range(600))


def test_an_error_while_making_the_commands_reaches_the_caller(world):
    with Reach() as reach:
        for commands in ([""], ["true", ""]) * 5:
            with pytest.raises(ReachError, match="empty"):
                reach.map(commands)


def test_stream_takes_endless_commands_and_leaving_it_stops_the_rest(world):
    with Reach(workers=2) as reach:
        for position, result in reach.stream("sleep 600" if n else "echo 0" for n in count()):
            assert (position, result.stdout) == (0, "0\n")
            break
        assert reach.submit("true").result(20).ok


def test_threads_share_one_reach_and_each_gets_its_own_result(world):
    with Reach(workers=3, max_queued=2) as reach, ThreadPoolExecutor(12) as threads:
        own = threads.map(lambda n: reach.run(["cat"], input=str(n)).stdout, range(120))
        keyed = threads.map(lambda _: reach.run("echo >> effects", key="k").id, range(24))
        assert list(own) == [str(n) for n in range(120)]
        assert len(set(keyed)) == 1
    assert len(lines(world.workspace / "effects")) == 1


def test_a_future_can_be_cancelled_until_it_starts_and_stopped_after_that(world):
    gate = Gate(world)
    with Reach("confined", workers=1) as reach:
        running, queued = reach.submit(gate.line), reach.submit("touch made", key="k")
        gate.wait_for()
        assert queued.cancel() and not running.cancel()
        running.stop()
        assert set(as_completed([running, queued], 20)) == {running, queued}
        assert running.result().status == "cancelled"
        assert reach.run("true", key="k").ok
    assert not (world.workspace / "made").exists()


def test_a_job_has_run_exactly_if_cancelling_it_came_too_late(world):
    with Reach(workers=2) as reach:
        jobs = [reach.submit(f"echo {n} >> effects") for n in range(100)]
        wait(jobs[:5])
        ran = [str(n) for n, job in enumerate(jobs) if not job.cancel()]
    assert sorted(lines(world.workspace / "effects")) == sorted(ran)


def test_a_callback_can_submit_but_is_told_that_it_cannot_wait(world):
    gate, seen = Gate(world), []

    def follow_up(_):
        with pytest.raises(ReachError, match="submit"):
            reach.run("true")
        seen.append(reach.submit("echo next"))

    with Reach("confined") as reach:
        reach.submit(gate.line).add_done_callback(follow_up)
        gate.open()
        assert wait_until(lambda: seen)[0].result(20).stdout == "next\n"


def test_arun_leaves_the_loop_free_and_cancelling_it_returns_once_the_job_is_dead(world):
    gate = Gate(world)

    async def main(reach):
        task = asyncio.create_task(
            reach.arun(f"trap 'sleep 0.05; touch cleaned; exit' TERM; {gate.line}")
        )
        others = await asyncio.gather(*(reach.arun(["echo", str(n)]) for n in range(20)))
        assert [int(each.stdout) for each in others] == list(range(20))
        await asyncio.to_thread(gate.wait_for)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (world.workspace / "cleaned").exists()

    with Reach("confined", workers=2) as reach:
        asyncio.run(main(reach))


def test_an_exception_in_the_block_stops_the_jobs_and_closes_the_reach(world):
    gate = Gate(world)
    with pytest.raises(KeyError), Reach("confined") as reach:
        job = reach.submit(gate.line)
        gate.wait_for()
        raise KeyError
    assert job.result(0).status == "cancelled"
    assert not descendants()
    with pytest.raises(ReachError, match="closed"):
        reach.run("true")


def test_a_script_needs_neither_a_main_guard_nor_a_close(world):
    script = """
from reach_sandbox import Reach
print("top level", flush=True)
Reach().submit("sleep 0.05; echo done > effects")
"""
    done = subprocess.run([sys.executable, world.write("main.py", script)], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"top level\n", b"")
    assert lines(world.workspace / "effects") == ["done"]


def test_ctrl_c_in_a_script_stops_the_job(world):
    gate = Gate(world)
    script = f"""
import signal
from reach_sandbox import Reach
signal.signal(signal.SIGINT, signal.default_int_handler)
Reach("confined").run({gate.line!r}, timeout=30)
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        gate.wait_for()
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate()[1]
    assert [each["status"] for each in world.results("log")] == ["cancelled"]

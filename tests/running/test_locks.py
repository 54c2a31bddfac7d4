"""Named locks, within a process and between processes."""

from gates import CONFINED, Gate, descendants, is_alive, lines, workers_of
from reach_sandbox import Reach

SECTION = "echo in >> trace; sleep 0.002; echo out >> trace"


def test_several_locks_in_any_order_exclude_each_other_across_processes_without_deadlock(world):
    world.write("jobs", f"{SECTION}\n" * 15)
    processes = [
        world.start("batch", "-j", "2", "--lock", first, "--lock", second, "jobs")
        for first, second in ("ab", "ba", "bc", "ca")
    ]
    assert [process.wait(60) for process in processes] == [0] * 4
    assert lines(world.workspace / "trace") == ["in", "out"] * 60


def test_jobs_of_one_process_get_a_lock_in_the_order_of_their_arrival(world):
    with Reach(workers=4) as reach:
        reach.map([f"echo {n} >> trace" for n in range(30)], locks="a")
    assert lines(world.workspace / "trace") == [str(n) for n in range(30)]


def test_a_job_that_waits_for_a_lock_holds_no_worker(world):
    gate = Gate(world)
    with Reach("confined", workers=2) as holder, Reach(workers=1) as other:
        holder.submit(gate.line, locks="a")
        gate.wait_for()
        waiting = [each.submit("true", locks="a") for each in (holder, other) for _ in range(3)]
        assert all(each.submit("true", locks="b").result(20).ok for each in (holder, other))
        assert not any(job.done() for job in waiting)
        gate.open()
    assert all(job.result().ok for job in waiting)


def test_if_busy_skip_exits_75_and_leaves_the_key_free(world):
    gate = Gate(world)
    with Reach("confined", workers=2) as reach:
        reach.submit(gate.line, locks="a/../any name")
        gate.wait_for()
        flags = ("--lock", "a/../any name", "--if-busy", "skip", "--key", "k")
        assert world.reach("run", *flags, "--", "touch", "ran").returncode == 75
        assert reach.run("touch ran", locks="a/../any name", if_busy="skip").status == "busy"
        assert not (world.workspace / "ran").exists()
        gate.open()
        assert reach.run("touch ran", locks="a/../any name", key="k").ok


def test_a_lock_is_free_only_when_the_background_children_are_dead(world):
    leaves_a_child = "(while :; do echo old >> trace; done) & until [ -s trace ]; do :; done"
    with Reach("confined") as one, Reach("confined") as other:
        assert one.run(leaves_a_child, locks="a").ok
        other.run("echo new >> trace; sleep 0.05", locks="a")
    assert lines(world.workspace / "trace")[-1] == "new"


def test_after_sigkill_a_lock_stays_held_until_the_job_is_dead(world):
    gate = Gate(world)
    process = world.start("run", *CONFINED, "--lock", "a", "-c", gate.line)
    gate.wait_for()
    with Reach() as reach:
        (worker,) = workers_of(process.pid)
        keepers = [worker, *(each for each in worker.children() if each.name() == worker.name())]
        job = [each for each in descendants(worker.pid) if each not in keepers]
        try:
            for each in keepers:
                each.suspend()  # so that nobody ends the job yet
            process.kill()
            process.wait()
            assert reach.run("true", locks="a", if_busy="skip").status == "busy"
            assert any(map(is_alive, job))
        finally:
            for each in reversed(keepers):
                each.resume()
        assert reach.submit("true", locks="a").result(20).ok
        assert not any(map(is_alive, job))


def test_a_waiter_that_is_cancelled_lets_go_of_the_locks_that_it_has(world):
    gate = Gate(world)
    with Reach("confined") as holder, Reach() as waiter, Reach() as third:
        holder.submit(gate.line, locks="b")
        gate.wait_for()
        waiting = waiter.submit("true", locks=["a", "b"])
        assert waiter.run("true").ok
        assert waiting.cancel()
        assert third.submit("true", locks="a").result(20).ok
        gate.open()

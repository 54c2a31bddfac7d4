"""The queue and the workers."""

import gc
import os
import random
import threading
from collections import Counter

import psutil
import pytest

from gates import Gate, descendants, is_alive, lines, workers_of
from reach_sandbox import Reach
from world import wait_until


def most_at_once(world, reach, jobs):
    reach.map(["echo 1 >> trace; sleep 0.05; echo -1 >> trace"] * jobs)
    steps = list(map(int, lines(world.workspace / "trace")))
    return max(sum(steps[:end]) for end in range(len(steps)))


def test_the_default_width_is_the_number_of_usable_cores(world):
    gate, cores = Gate(world), len(os.sched_getaffinity(0))
    with Reach("confined") as reach:
        for _ in range(cores):
            reach.submit(gate.line)
        extra = reach.submit("true")
        gate.wait_for(cores)
        with pytest.raises(TimeoutError):
            extra.result(0.1)
        gate.open()
    assert extra.result().ok


def test_the_pool_grows_with_demand_and_shrinks_when_idle(world):
    gate = Gate(world)
    with Reach("confined", workers=6, idle_life="100ms") as reach:
        for count in (1, 2, 3):
            reach.submit(gate.line)
            gate.wait_for(count)
            assert len(workers_of()) == count
        gate.open()
        wait_until(lambda: not workers_of())
        assert reach.run("true").ok


def test_workers_can_be_kept_for_a_very_long_time(world):
    with Reach(idle_life="30d") as reach:
        assert reach.run("true").ok
        assert reach.run("true").ok


def test_submit_waits_while_the_queue_is_full(world):
    gate = Gate(world)
    with Reach("confined", workers=1, max_queued=2) as reach:
        for _ in range(3):
            reach.submit(gate.line)
        blocked = threading.Thread(target=reach.submit, args=(gate.line,))
        blocked.start()
        blocked.join(0.1)
        assert blocked.is_alive()
        gate.open()
        blocked.join()
    assert gate.arrivals == 4


def test_higher_priority_goes_first_but_starves_nobody(world):
    gate = Gate(world)
    with Reach("confined", workers=1) as reach:
        reach.submit(gate.line)
        gate.wait_for()
        reach.submit("echo low >> trace", priority=-1)
        for _ in range(30):
            reach.submit("echo high >> trace", priority=5)
        gate.open()
    assert 0 < lines(world.workspace / "trace").index("low") <= 8


@pytest.mark.parametrize(("available", "width"), [(0.08, 2), (0.02, 1)])
def test_memory_pressure_means_fewer_jobs_at_once(world, monkeypatch, available, width):
    real = psutil.virtual_memory()
    memory = [real._replace(available=int(real.total * available))]
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory[0])
    gate = Gate(world)
    with Reach("confined", workers=4) as reach:
        assert most_at_once(world, reach, 5) <= width
        for _ in range(4):
            reach.submit(gate.line)
        gate.wait_for(width)
        memory[0] = real._replace(available=real.total)
        gate.wait_for(4)
        gate.open()


def test_a_thousand_mixed_endings_leave_no_process_zombie_or_descriptor(world):
    endings = [
        ("ok", "true", {}),
        ("ok", "cat > copy", {"input": "text"}),
        ("ok", "sleep 60 & true", {"locks": "a"}),
        ("failed", "false", {}),
        ("failed", "sh dies.sh", {}),
        ("timeout", "sleep 60", {"timeout": "5ms"}),
        ("not_found", ["no-such-program"], {}),
        ("denied", "cat ~/.ssh/id_rsa", {}),
        ("error", "true", {"cwd": "missing"}),
        ("stopped", "sleep 60", {"grace": 0}),
    ]
    world.write("dies.sh", "kill -9 $$")
    us = psutil.Process()
    gc.collect()  # what earlier tests left must not go while we count
    before = (us.num_fds(), threading.active_count(), descendants())
    plan = endings * 100
    random.Random(1).shuffle(plan)
    seen = Counter()
    with Reach("confined", workers=4, max_queued=0) as reach:
        jobs = []
        for expected, command, options in plan:
            jobs.append(reach.submit(command, **options))
            if expected == "stopped":
                jobs[-1].stop()
        for (expected, *_), job in zip(plan, jobs, strict=True):
            status = job.result().status
            seen[expected, "stopped" if status in ("cancelled", "skipped") else status] += 1
        family = descendants()
        assert not [each for each in family if is_alive(each) and each.name() == "sleep"]
        wait_until(lambda: all(map(is_alive, descendants())))
        assert us.num_fds() < before[0] + 40
    assert seen == Counter((expected, expected) for expected, *_ in plan)
    assert not any(each.is_running() for each in family)
    assert (us.num_fds(), threading.active_count(), descendants()) == before
    assert not list((world.state / "live").iterdir())

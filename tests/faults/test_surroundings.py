"""Faults around reach: none doubles an effect, loses a result or ends in a traceback."""

import random
import resource
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing
from glob import glob
from os import environ

import pytest
from campaign import Batch, Runbook, Service

from gates import CONFINED, Gate, descendants, is_alive, lines
from serving import serve, stop
from world import json_lines, wait_until

BATCH = ("batch", "../jobs", "--name", "n", "--json", "-j", "2", *CONFINED)


def write_jobs(world, count, first=""):
    jobs = (f"echo {number} >> effects\n" for number in range(count))
    world.write("../jobs", f"{first}\n" + "".join(jobs))


def effects(world):
    return Counter(lines(world.workspace / "effects"))


@pytest.mark.parametrize("kind", [Batch, Runbook, Service])
def test_a_round_of_the_campaign(world, kind):
    assert kind(world, random.Random(1), kills=4).play().total()


def test_a_locked_ledger_only_delays_a_batch(world):
    write_jobs(world, 200)
    process = world.start(*BATCH[:-5], *CONFINED)
    wait_until(lambda: effects(world))
    with closing(sqlite3.connect(world.state / "ledger.db", timeout=20)) as other:
        other.execute("BEGIN EXCLUSIVE")
        time.sleep(0.5)
        assert process.poll() is None
    assert process.wait(60) == 0 and [*effects(world).values()] == [1] * 200


def test_damage_anywhere_in_the_ledger_gets_a_message(world):
    write_jobs(world, 100)
    world.reach(*BATCH)
    ledger, chance, codes = world.state / "ledger.db", random.Random(1), set()
    whole = ledger.read_bytes()
    for command in [BATCH, ("log", "--all"), ("log", "--verify"), ("gc", "--older-than", "0s")] * 5:
        damaged = bytearray(whole)
        for _ in range(chance.choice([10, 40])):
            damaged[chance.randrange(100, len(whole))] = chance.randrange(256)
        for file in world.state.glob("ledger.db-*"):
            file.unlink()
        ledger.write_bytes(damaged)
        codes.add(world.reach(*command).returncode)
    assert codes <= {0, 1, 125} and 125 in codes


def test_too_few_descriptors_are_an_error_and_double_nothing(world):
    write_jobs(world, 20)
    for most in (5, 7, 9, 12, 14, 16, 18, 20, 24):

        def limit(most=most):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

        done = world.reach(*BATCH, preexec_fn=limit)
        assert done.returncode in (0, 1, 125) and b"Traceback" not in done.stderr, done.stderr
    statuses = Counter(each["status"] for each in json_lines(world.reach(*BATCH).stdout))
    assert statuses["ok"] + statuses["unknown"] == 20 and set(effects(world).values()) == {1}


def test_a_workspace_that_vanishes_fails_the_rest_and_leaves_their_keys_free(world):
    write_jobs(world, 20, first="sleep 0.5")
    process = world.start(*BATCH, "-j", "1")
    family = wait_until(lambda: [p for p in descendants(process.pid) if p.name() == "sleep"])
    shutil.rmtree(world.workspace)
    output, errors = process.communicate(timeout=60)
    assert Counter(each["status"] for each in json_lines(output)) == {"ok": 1, "error": 20}
    assert b"Traceback" not in errors and not any(map(is_alive, family))
    world.workspace.mkdir()
    assert world.reach(*BATCH, cwd=world.workspace).returncode == 0 and len(effects(world)) == 20


def test_a_clock_that_jumps_fires_no_timeout_and_no_slot_twice(world):
    clock = world.write("../clock", "+0")
    (library,) = glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    fake = {"LD_PRELOAD": library, "FAKETIME_TIMESTAMP_FILE": str(clock), "FAKETIME_NO_CACHE": "1"}
    book = world.write("../tick.yaml", "schedule: 1s\nsteps: [{sh: 'echo ${run.key} >> effects'}]")
    gate = Gate(world)
    service = serve(world, book, *CONFINED, env=environ | fake | {"DONT_FAKE_MONOTONIC": "1"})
    job = world.start("run", *CONFINED, "--timeout", "1m", "-c", gate.line)
    gate.wait_for()
    for offset in ("+400d", "+0"):
        seen = len(effects(world))
        world.write("../clock.new", offset).replace(clock)
        wait_until(lambda seen=seen: len(effects(world)) > seen + 1)
    gate.open()
    assert (job.wait(30), stop(service)) == (0, 0) and set(effects(world).values()) == {1}
    assert "the clock was set back" in service.log() and "skipped 345" in service.log()

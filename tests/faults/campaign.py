"""Kills coordinators, spawners and cells at random, under batches, runbooks and the service.

Usage: scripts/campaign [--kills 1000] [--seed 1]
The seed fixes the work, the victims and the points at which they die, but not the timing.
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from gates import CONFINED, descendants, is_alive, lines, workers_of
from reach_sandbox.caller import Caller
from reach_sandbox.ledger.history import History
from reach_sandbox.request import Request
from reach_sandbox.service.submission import submit
from reach_sandbox.state import State
from world import World, json_lines, wait_until

VICTIMS = {
    "coordinator": lambda pid: [psutil.Process(pid)],
    "spawner": lambda pid: psutil.Process(pid).children(),
    "cell": workers_of,
}
WIDTH, STRIDE = 3, 12


class Round:
    """Work whose every job adds its number to one file."""

    def __init__(self, world, chance, kills):
        self.world, self.chance, self.kills, self.size = world, chance, kills, STRIDE * (kills + 1)
        self.killed, self.family, self.process = Counter(), set(), None
        self.shown, self.errors = world.root / "shown", world.root / "errors"

    def line(self, number):
        """A plain cell's, a sealed one's or code."""
        forms = ["echo {0} >> effects; echo {0}", "echo {0} | tee -a effects"]
        return self.chance.choice([*forms, "bash job.sh {0}"]).format(number)

    @property
    def effects(self):
        return lines(self.world.workspace / "effects")

    def play(self):
        self.world.write("job.sh", "echo $1 >> effects; echo $1")
        self.prepare()
        for moment in sorted(self.chance.sample(range(1, self.size - STRIDE), self.kills)):
            wait_until(lambda moment=moment: self._has_come(moment), 60)
            time.sleep(self.chance.uniform(0, 0.004))
            self._kill(self.chance.choice(list(VICTIMS)))
        self.finish()
        assert max(Counter(self.effects).values()) == 1, "an effect was doubled"
        wait_until(lambda: not any(map(is_alive, self.family)))
        assert (
            self.world.result("--lock", "shared", "--if-busy", "skip", "--", "true")["status"]
            == "ok"
        )
        assert self.world.results("log", "--verify")[0]["intact"]
        assert "Traceback" not in self.errors.read_text(), self.errors.read_text()
        return self.killed

    def _has_come(self, moment):
        if self.process is None or self.process.poll() is not None:
            if self.process and self.is_over():
                return True
            with self.shown.open("ab") as shown, self.errors.open("ab") as errors:
                shown.write(b"\n")
                self.process = self.world.start(*self.command, stdout=shown, stderr=errors)
            self.at_start = len(self.effects)
        done, may_be_lost = len(self.effects), WIDTH * self.killed.total()
        is_under_way = done > self.at_start or done >= self.size - may_be_lost
        return is_under_way and done >= min(moment, self.size - may_be_lost)

    def _kill(self, kind):
        with suppress(psutil.NoSuchProcess, IndexError):  # it was faster
            self.family.update(descendants(self.process.pid))
            self.chance.choice(VICTIMS[kind](self.process.pid)).kill()
            self.killed[kind] += 1
            if kind == "coordinator":
                self.process.wait()

    def is_over(self):
        return self.process.returncode >= 0

    def check_results(self, results):
        statuses = Counter(result["status"] for result in results)
        others = [each for each in results if each["status"] not in ("ok", "unknown")]
        assert not others, others
        assert statuses.total() == self.size
        assert statuses["unknown"] <= WIDTH * self.killed.total()
        done = set(self.effects)
        assert all(each["stdout"].strip() in done for each in results if each["status"] == "ok")


class Batch(Round):
    command = ("batch", "jobs.jsonl", "--name", "n", "--json", "-j", str(WIDTH), *CONFINED)

    def prepare(self):
        jobs = (
            {"command": self.line(n), "locks": ["shared"] * (n % 5 == 0)} for n in range(self.size)
        )
        self.world.write("jobs.jsonl", "\n".join(map(json.dumps, jobs)))

    def finish(self):
        self.process.wait(60)
        final = {each["key"]: each for each in json_lines(self.world.reach(*self.command).stdout)}
        self.check_results(final.values())
        for shown in (json.loads(line) for line in lines(self.shown) if line.endswith("}")):
            assert final[shown["key"]] == shown | {"replayed": True}, "a result was lost"


class Runbook(Round):
    command = ("book", "run", "../book.yaml", "--key", "k", "--json", *CONFINED)

    def prepare(self):
        def action(number):
            return {"sh": self.line(number), "done_if": f"grep -qx {number} effects"}

        half = self.size // 2
        steps = [action(n) | {"undo": [action(self.size - 1 - n)]} for n in range(half)]
        last = {"run": "false", "repeatable": True}
        self.world.write("effects", "")
        self.world.write("../book.yaml", json.dumps({"lock": "shared", "steps": [*steps, last]}))

    def is_over(self):
        return self.process.returncode == 1

    def finish(self):
        self.process.wait(60)
        assert json.loads(self.world.reach(*self.command).stdout)["outcome"] == "rolled_back"
        assert self.effects == list(map(str, range(self.size)))


class Service(Round):
    command = ("serve", "-j", str(WIDTH))

    def prepare(self):
        caller = Caller("confined", None, state := State(self.world.state), os.environ)
        with closing(History(state)) as history:
            for number in range(self.size):
                request = Request(self.line(number), locks=("shared",) * (number % 5 == 0))
                submit(history.database, caller, request)

    def is_over(self):
        assert self.process.returncode < 0, self.errors.read_text()
        return False

    def finish(self):
        self._has_come(0)
        self.check_results(self.world.results("wait", *map(str, range(1, self.size + 1))))
        self.process.terminate()
        self.process.wait(30)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options, killed, number = parser.parse_args(), Counter(), 0
    while killed.total() < options.kills:
        kind = (Batch, Runbook, Service)[(number := number + 1) % 3]
        with (
            tempfile.TemporaryDirectory(dir="/var/tmp") as root,
            pytest.MonkeyPatch.context() as patch,
        ):
            (world := World(Path(root))).enter(patch)
            try:
                killed += kind(world, random.Random(f"{options.seed}/{number}"), 20).play()
            finally:
                world.end_started_processes()
        print(f"round {number}, {kind.__name__}: {dict(killed)}", flush=True)


if __name__ == "__main__":
    main()

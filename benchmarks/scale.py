"""Large inputs: a gigabyte through a job, and a ledger of a million jobs.

Usage: python benchmarks/scale.py [--jobs 1000000] [--rounds 9]
"""

import argparse
import os
import sqlite3
import subprocess
from contextlib import closing
from functools import partial
from itertools import count

from harness import REACH, race, report, scratch_world, timed

GIGABYTE = 1 << 30


def through(command: str) -> float:
    line = f"test $(head -c {GIGABYTE} /dev/zero | {command} | wc -c) = {GIGABYTE}"
    return timed(partial(subprocess.run, line, shell=True, check=True))


def reach(state: str, *arguments: str) -> float:
    environ = os.environ | {"REACH_STATE_DIR": os.path.abspath(f"../../{state}")}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    return timed(partial(subprocess.run, [REACH, *arguments], env=environ, check=True, **streams))


def multiply_the_first_job(state: str, jobs: int) -> None:
    """Each copy has a key and a link of its own. The links' hashes are wrong, and go unread."""
    changed = {
        "jobs": {"id": "n", "key": "CAST('k' || n AS BLOB)", "created": "created + n / 1e6"},
        "trail": {"seq": "n", "job": "n"},
    }
    numbers = f"WITH numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < {jobs})"
    with closing(sqlite3.connect(f"../../{state}/ledger.db")) as ledger, ledger:
        for table, values in changed.items():
            names = [row[1] for row in ledger.execute(f"PRAGMA table_info({table})")]
            row = ", ".join(values.get(name, f'"{name}"') for name in names)
            first = f"(SELECT * FROM {table} LIMIT 1)"
            ledger.execute(f"{numbers} INSERT INTO {table} SELECT {row} FROM numbers, {first}")
        assert ledger.execute("SELECT count(*) FROM jobs").fetchone() == (jobs,)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with scratch_world():
        cats = {"reach": partial(through, f"{REACH} run -- cat"), "cat": partial(through, "cat")}
        report("1 GB from pipe to pipe", race(cats, 3), lambda each: f"{1 / each:.2f} GB/s")

        for state in ("full", "empty"):
            reach(state, "run", "--key", "first", "--", "true")
        multiply_the_first_job("full", options.jobs)
        keys = map(str, count())
        commands = {
            "log": lambda: ["log"],
            "log --status failed": lambda: ["log", "--status", "failed"],
            "show KEY": lambda: ["show", "first"],
            "a new keyed run": lambda: ["run", "--key", next(keys), "--", "true"],
            "a replayed run": lambda: ["run", "--key", "first", "--", "true"],
        }
        for title, arguments in commands.items():
            ledgers = {
                "reach": lambda arguments=arguments: reach("full", *arguments()),
                "empty": lambda arguments=arguments: reach("empty", *arguments()),
            }
            seconds = race(ledgers, options.rounds)
            report(f"{options.jobs:,} jobs: {title}", seconds, lambda each: f"{each * 1000:.0f} ms")


if __name__ == "__main__":
    main()

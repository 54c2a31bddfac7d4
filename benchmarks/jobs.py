"""Times reach beside its peers, with policy, confinement and the durable ledger all on.

Usage: python benchmarks/jobs.py [--jobs 5000] [--rounds 3] [CASE...]
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import peers
from harness import REACH, race, report, scratch_world, timed

from reach_sandbox import Reach


class Case(NamedTuple):
    line: str
    writes: bool
    shell: bool = False
    policy: str = "default"

    def argv(self, number: int) -> list[str]:
        line = self.line.format(n=number)
        return ["sh", "-c", line] if self.shell else shlex.split(line)


CASES = {
    "readers": Case("grep -c line in/{n}.txt", writes=False),
    "writers": Case("cp in/{n}.txt out/{n}.txt", writes=True),
    "redirects": Case("grep -c line in/{n}.txt > out/{n}.txt", writes=True, shell=True),
    "pipelines": Case("cat in/{n}.txt | wc -l", writes=False, shell=True),
    "outside": Case("grep -c line ../data/{n}.txt", writes=False),
    "scripts": Case("sh copy.sh {n}", writes=True, policy="confined"),
}


# The ceiling for anything in Python: two processes that do nothing but start the programs.
BARE = """
import os, shlex, shutil, sys
lines = open(sys.argv[1]).readlines()
environ = {name: os.environ[name] for name in os.environ if name.startswith(("LANG", "LC_"))}
child = os.fork()
program = shutil.which(lines[0].split()[0])
for line in lines[bool(child) :: 2]:
    argv = shlex.split(line) if "'" in line else line.split()
    os.waitpid(os.posix_spawn(program, argv, environ), 0)
child and os.wait()
"""


def empty_the_output() -> None:
    """By moving it aside: for a while after a mass deletion, ext4 is slow to make files."""
    if Path("out").exists():
        Path("out").rename(tempfile.mkdtemp(dir=".."))
    Path("out").mkdir()


def run_batch(command: list[str], case: Case, jobs: int) -> float:
    empty_the_output()
    with open("../printed", "w+") as printed:
        seconds = timed(partial(subprocess.run, command, stdout=printed, check=True))
        printed.seek(0)
        answers = list(Path("out").iterdir()) if case.writes else printed.readlines()
    if len(answers) != jobs:
        sys.exit(f"{command[0]} did {len(answers)} of {jobs} jobs")
    return seconds


def batch(name: str, jobs: int, rounds: int) -> None:
    case, runs = CASES[name], count()
    Path("../lines").write_text("".join(f"{case.line.format(n=n)}\n" for n in range(jobs)))
    Path("../argvs").write_text("".join(f"{shlex.join(case.argv(n))}\n" for n in range(jobs)))
    batch_of_lines = [REACH, "batch", "../lines", "-j2", "--policy", case.policy]
    commands: dict[str, Callable[[], list[str]]] = {
        "reach": lambda: [*batch_of_lines, "--name", f"{name}{next(runs)}"],
        "bubblewrap": lambda: ["xargs", "-a../argvs", "-P2", "-L1", *peers.bubblewrap(case.writes)],
        "no sandbox": lambda: [sys.executable, "-c", BARE, "../argvs"],
        "sandlock": lambda: peers.sandlock("../argvs", case.writes),
    }
    contenders = {
        who: lambda command=command: run_batch(command(), case, jobs)
        for who, command in commands.items()
    }
    title = f"{jobs} {name}, two at a time: {case.line}"
    report(title, race(contenders, rounds), lambda seconds: f"{jobs / seconds:,.0f} jobs/s")


def one_at_a_time(run: Callable[[list[str]], object], case: Case, jobs: int) -> float:
    empty_the_output()
    return statistics.median(timed(partial(run, case.argv(n))) for n in range(jobs))


def warm(name: str, jobs: int, rounds: int) -> None:
    case = CASES[name]
    with Reach() as reach:

        def in_reach(argv: list[str]) -> None:
            if not (result := reach.run(argv)).ok:
                sys.exit(f"reach failed: {result}")

        def in_bubblewrap(argv: list[str]) -> None:
            subprocess.run([*peers.bubblewrap(case.writes), *argv], capture_output=True, check=True)

        def in_sandlock() -> float:
            empty_the_output()
            return float(
                subprocess.check_output([*peers.sandlock("../argvs", case.writes), "warm"])
            )

        Path("../argvs").write_text("".join(f"{shlex.join(case.argv(n))}\n" for n in range(jobs)))
        runners = {"reach": in_reach, "bubblewrap": in_bubblewrap}
        contenders = {who: partial(one_at_a_time, run, case, jobs) for who, run in runners.items()}
        seconds = race({**contenders, "sandlock": in_sandlock}, rounds)
    report(f"one warm call, {name}", seconds, lambda each: f"{each * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*CASES, "warm"])
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with scratch_world():
        Path("copy.sh").write_text('cp "in/$1.txt" "out/$1.txt"\n')
        for folder in (Path("in"), Path("../data")):
            folder.mkdir()
            for number in range(options.jobs):
                (folder / f"{number}.txt").write_text(f"line {number}\n" * (1 + number % 40))
        for name in options.cases:
            if name == "warm":
                for each in ("readers", "writers"):
                    warm(each, min(options.jobs, 300), options.rounds)
            else:
                batch(name, options.jobs, options.rounds)


if __name__ == "__main__":
    main()

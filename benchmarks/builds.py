"""How much longer a C build and a test run take inside the sandbox than outside.

Usage: python benchmarks/builds.py [--rounds 7]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import psutil
from harness import REACH, scratch_world, timed

from reach_sandbox import Reach

UNITS, FUNCTIONS, TEST_FILES = 200, 8, 250

FUNCTION = """
int {name}(const char *text) {{
    char buffer[64];
    int sum = 0;
    for (size_t i = 0; i < strlen(text); i++)
        sum += snprintf(buffer, sizeof buffer, "%x", text[i] * {seed}) + atoi(buffer);
    return sum;
}}
"""
MAKEFILE = """
CFLAGS = -O2 -fPIC
library.so: $(patsubst %.c,%.o,$(wildcard *.c))
\t$(CC) -shared -o $@ $^
"""
TESTS = """
import json, subprocess
import pytest

@pytest.mark.parametrize("size", range(20))
def test_a_file_comes_back(tmp_path, size):
    data = {str(number): [number] * size for number in range(200)}
    (tmp_path / "data").write_text(json.dumps(data))
    assert json.loads((tmp_path / "data").read_text()) == data

def test_a_program_answers():
    assert subprocess.check_output(["echo", "hi"]) == b"hi\\n"
"""
WORK = {
    f"make and gcc, {UNITS} files": ["make", "-sB", f"-j{os.cpu_count()}"],
    f"pytest, {TEST_FILES * 21:,} tests": ["python", "-m", "pytest", "-q", "tests"],
}


def write_project() -> None:
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string"))
    for unit in range(UNITS):
        functions = (FUNCTION.format(name=f"f{unit}_{n}", seed=n + 3) for n in range(FUNCTIONS))
        Path(f"unit{unit}.c").write_text(headers + "".join(functions))
    Path("Makefile").write_text(MAKEFILE)
    Path("tests").mkdir()
    for number in range(TEST_FILES):
        Path(f"tests/test_{number}.py").write_text(TESTS)


def cpu_so_far() -> float:
    """Of this process and all beneath it, so the coordinator and the cells count too."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def measure(work: Callable[[], object]) -> tuple[float, float]:
    before = cpu_so_far()
    return timed(work), cpu_so_far() - before


def compare(title: str, command: list[str], reach: Reach, rounds: int) -> None:
    def start(*argv: str) -> None:
        subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)

    def warm() -> None:
        if not (result := reach.run(command)).ok:
            sys.exit(f"{result.reason}\n{result.stdout}{result.stderr}")

    ways = {
        "outside": lambda: start(*command),
        "Reach.run": warm,
        "reach run": lambda: start(REACH, "run", "--policy", "confined", "--", *command),
    }
    warm()
    # They take turns, so that a busy moment hits all alike.
    samples = [{name: measure(work) for name, work in ways.items()} for _ in range(rounds)]
    print(f"\n{title:<30}{'elapsed':>10}{'CPU':>19}")
    for name in ways:
        columns = []
        for clock in (0, 1):
            seconds = median(each[name][clock] for each in samples)
            ratio = median(each[name][clock] / each["outside"][clock] for each in samples)
            columns.append(f"{seconds:>8.2f} s {ratio - 1:>+8.1%}")
        print(f"  {name:<28}{''.join(columns)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    for name in [name for name in os.environ if name.startswith("PYTHON")]:
        del os.environ[name]  # they would reach only the work outside
    # The sandbox's /tmp is in memory. One on disk would flatter it.
    with scratch_world(), tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        os.environ.update(TMPDIR=in_memory, PATH=f"{Path(REACH).parent}:{os.environ['PATH']}")
        write_project()
        with Reach("confined", workers=1) as reach:
            for title, command in WORK.items():
                compare(title, command, reach, rounds)


if __name__ == "__main__":
    main()

"""The coordinator's peak memory under a great deal of output, and a great many jobs.

Usage: python benchmarks/memory.py [--jobs 100000]
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import REACH, scratch_world

GIGABYTE = str(1 << 30)


def measure(title: str, *arguments: str) -> None:
    started, peak = time.perf_counter(), 0
    command = [REACH, *arguments]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        # The kernel's own high-water mark, so no peak falls between two looks.
        if mark := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = max(peak, int(mark[1]))
        time.sleep(0.005)
    if process.returncode:
        sys.exit(f"{command} failed")
    print(f"{title:<46}{peak / 1024:>6.0f} MB {time.perf_counter() - started:>8.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100_000)
    jobs = parser.parse_args().jobs
    with scratch_world():
        flood = ("head", "-c", GIGABYTE, "/dev/zero")
        measure("1 GB of output, streamed", "run", "--", *flood)
        measure("1 GB of output, kept for --json", "run", "--json", "--", *flood)
        Path("large").write_text("head -c 2000000 /dev/zero\n" * 500)
        measure("1 GB of output, from 500 jobs", "batch", "large")
        Path("many").write_text("".join(f"echo {number}\n" for number in range(jobs)))
        measure(f"a named batch of {jobs:,} jobs", "batch", "many", "--name", "many")
        measure("the same again, all replayed", "batch", "many", "--name", "many")


if __name__ == "__main__":
    main()

"""One command from the shell, whole process to exit: with the service up, and with none.

Usage: python benchmarks/calls.py [--rounds 100]
"""

import argparse
import subprocess
from functools import partial

from harness import REACH, race, report, running_service, scratch_world, timed


def call(*argv: str) -> float:
    return timed(partial(subprocess.run, argv, stdin=subprocess.DEVNULL, check=True))


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    with scratch_world(), running_service():
        for command in (["true"], ["touch", "made"]):
            contenders = {
                "reach": partial(call, REACH, "run", "--", *command),
                "firejail": partial(call, "firejail", "--quiet", *command),
            }
            report(f"with the service: {' '.join(command)}", race(contenders, rounds), milliseconds)


if __name__ == "__main__":
    main()

"""One call from the shell, whole process to exit: with the service up, and with none.

Usage: python benchmarks/calls.py [--rounds 50] [--srt PATH]
"""

import argparse
import json
import os
import shutil
import subprocess
from functools import partial
from itertools import cycle
from pathlib import Path

from harness import REACH, race, report, running_service, scratch_world, timed

NAH = str(Path(REACH).with_name("nah"))
LINES = ["git status && ls -la", "grep -rn TODO . | head -20", "rm -r build", "python3 -m pytest"]


def call(*argv: str) -> float:
    return timed(partial(subprocess.run, argv, stdin=subprocess.DEVNULL, check=True))


def hook(*argv: str):
    lines = cycle(LINES)

    def measure() -> float:
        event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": os.getcwd()}
        payload = json.dumps({**event, "tool_input": {"command": next(lines)}}).encode()
        return timed(partial(subprocess.run, argv, input=payload, capture_output=True, check=True))

    return measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--srt", default=shutil.which("srt"))
    options = parser.parse_args()

    def compare(title: str, **contenders) -> None:
        report(title, race(contenders, options.rounds), lambda each: f"{each * 1000:.1f} ms")

    hooks = {"reach": hook(REACH, "hook", "claude"), "nah": hook(NAH, "_claude-hook")}
    true = partial(call, REACH, "run", "--", "true")
    with scratch_world():
        compare("no service: hook", **hooks)
        if options.srt:
            compare("no service: true", reach=true, srt=partial(call, options.srt, "true"))
        with running_service():
            compare("with the service: hook", **hooks)
            firejail = partial(call, "firejail", "--quiet", "true")
            compare("with the service: true", reach=true, firejail=firejail)


if __name__ == "__main__":
    main()

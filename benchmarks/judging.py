"""Times the decision beside nah's. Commands are only judged, never run.

Usage: python benchmarks/judging.py [--commands 2000] [--rounds 3] [FILE.jsonl]

FILE holds one object with a `command` a line. Without it, the commands are generated.
"""

import argparse
import json
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import race, report, scratch_world, timed

from reach_sandbox import Reach
from reach_sandbox.shell import MAX_LENGTH

EVERYDAY = [
    "cat src/module{n}.py",
    "ls -la src/package{n}",
    "grep -rn 'def handler{n}' src",
    "grep -n import src/module{n}.py | head -20",
    "sed -n '{n},+40p' src/core.py",
    "sed -i 's/old{n}/new/' src/core.py",
    "find . -name 'test_{n}*.py'",
    "git log --oneline -{n}",
    "git diff src/module{n}.py",
    "python -m pytest tests/test_{n}.py",
    "cd src && python check{n}.py",
    "rm scratch{n}.py",
    "cat <<'EOF' > check{n}.py\nprint({n})\nEOF",
]
SHAPES: dict[str, Callable[[int], str]] = {
    "operands": lambda count: "cat " + " ".join(f"file{n:05}" for n in range(count)),
    "commands": lambda count: "; ".join(f"ls d{n:05}" for n in range(count)),
    "pipeline": lambda count: " | ".join(f"wc {n:05}" for n in range(count)),
    "variables": lambda count: "; ".join(f"v{n:05}=$x" for n in range(count)),
    "$( )": lambda count: "echo " + " ".join(f"$(ls {n:04})" for n in range(count)),
    "document": lambda count: "cat <<E\n" + "some $HOME\n" * count + "E",
}
EXCESSIVE = {
    "too long": "ls " + "a" * MAX_LENGTH,
    "nested": "echo " + "$(" * 10_000,
    "wrappers": "env " * 10_000 + "ls",
    "braces": "echo " + "{1..999} " * 99,
    "loops": "while a; do cd b; x=1$x; " * 30 + "done; " * 30,
}


def generated(count: int) -> list[str]:
    pick = random.Random(0).choice
    return [pick(EVERYDAY).format(n=number) for number in range(1, count + 1)]


def per_command(judge: Callable[[str], object], commands: list[str]) -> float:
    def judge_all() -> None:
        for command in commands:
            judge(command)

    return timed(judge_all) / len(commands)


def crowded_policy(rules: int) -> str:
    path = Path("..", "crowded.yaml").resolve()
    lines = [f"  - deny: tool{number} --force" for number in range(rules)]
    path.write_text("\n".join(["extends: default", "rules:", *lines]))
    return str(path)


def compare(reach: Reach, commands: list[str], rounds: int) -> None:
    from nah.bash import classify_command  # it reads HOME as it loads

    with Reach(crowded_policy(10_000)) as crowded:
        judges = {"reach": reach.check, "10,000 rules": crowded.check, "nah": classify_command}
        contenders = {name: partial(per_command, one, commands) for name, one in judges.items()}
        seconds = race(contenders, rounds)
    report(f"{len(commands):,} distinct commands, each", seconds, lambda s: f"{s * 1e6:.0f} µs")


def scale(reach: Reach, rounds: int) -> None:
    counts = (100, 1_000, 10_000)
    print("\nµs a character, at about 1, 10 and 100 kB")
    for name, shape in SHAPES.items():
        lines = [shape(count) for count in counts]
        times = race({line: partial(timed, partial(reach.check, line)) for line in lines}, rounds)
        print(f"  {name:<12}" + "".join(f"{times[one] / len(one) * 1e6:8.2f}" for one in lines))


def refuse(reach: Reach, rounds: int) -> None:
    print("\nLines past a limit")
    for name, line in EXCESSIVE.items():
        seconds = race({name: partial(timed, partial(reach.check, line))}, rounds)[name]
        print(f"  {name:<12}{seconds * 1e3:8.1f} ms   {reach.check(line).reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--commands", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    commands = generated(options.commands)
    if options.file:
        rows = map(json.loads, options.file.read_text().splitlines())
        commands = list(dict.fromkeys(row["command"] for row in rows))[: options.commands]
    with scratch_world(), Reach("default") as reach:
        compare(reach, commands, options.rounds)
        scale(reach, options.rounds)
        refuse(reach, options.rounds)


if __name__ == "__main__":
    main()

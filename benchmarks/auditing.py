"""How long `reach policy lint` and `diff` take on large policies, as whole processes.

python benchmarks/auditing.py [ROUNDS]
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import REACH, race, scratch_world, timed

SIZES = (1_000, 10_000)


def varied(name: str, number: int) -> str:
    return (
        f"allow: tool{number} {name} *",
        f"deny: git push --force {name}{number}",
        f"allow: {{delete: build/{name}{number}/**}}",
        f"ask: kubectl delete {name}{number}",
        f"{{allow: fetch{number} {name}, grant: {{net: h{number}.example.com}}, for: u{number}}}",
    )[number % 5]


def one_program(name: str, number: int) -> str:
    return f"allow: make {name}{number} *" if number % 2 else f"deny: make {name}{number}-*"


def write(file: str, rule: Callable[[str, int], str], names: list[str]) -> None:
    rules = (f"  - {rule(name, number)}\n" for number, name in enumerate(names))
    Path(file).write_text("extends: default\nrules:\n" + "".join(rules))


def audit(*arguments: str) -> None:
    done = subprocess.run([REACH, "policy", *arguments], capture_output=True, check=False)
    if done.returncode not in (0, 1) or done.stderr:
        sys.exit(done.stderr.decode())


CASES = {
    "lint": ("lint", "old.yaml"),
    "diff, one changed": ("diff", "old.yaml", "one.yaml"),
    "diff, all changed": ("diff", "old.yaml", "all.yaml"),
}


def main(rounds: int) -> None:
    with scratch_world():
        for rule in (varied, one_program):
            for size in SIZES:
                write("old.yaml", rule, ["old"] * size)
                write("one.yaml", rule, ["old"] * (size - 1) + ["new"])
                write("all.yaml", rule, ["new"] * size)
                work = {name: partial(timed, partial(audit, *CASES[name])) for name in CASES}
                print(f"\n{size:,} rules, {rule.__name__.replace('_', ' ')}")
                for name, seconds in race(dict(work), rounds).items():
                    print(f"  {name:<20}{seconds:>8.2f} s", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)

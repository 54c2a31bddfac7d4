"""What the benchmarks share: a scratch world, interleaved rounds, and the table."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

REACH = str(Path(sys.executable).with_name("reach"))


@contextmanager
def scratch_world() -> Iterator[Path]:
    """Enter a new workspace, with a home and a ledger of its own on a real disk."""
    with tempfile.TemporaryDirectory(prefix="reach-bench-", dir="/var/tmp") as root:
        workspace = Path(root, "home", "project")
        (workspace / ".git" / "hooks").mkdir(parents=True)
        (workspace / ".git" / "config").touch()
        for name in [name for name in os.environ if name.startswith(("XDG_", "REACH_"))]:
            del os.environ[name]
        os.environ.update(HOME=str(workspace.parent), PATH="/usr/local/bin:/usr/bin:/bin")
        os.chdir(workspace)
        yield workspace


@contextmanager
def running_service() -> Iterator[None]:
    with subprocess.Popen([REACH, "serve"], stderr=subprocess.PIPE) as service:
        try:
            if b"serving" not in (said := service.stderr.readline()):
                sys.exit(said.decode())
            yield
        finally:
            service.terminate()


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(contenders: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """The median of each. They take turns, so that a busy moment hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            times[name].append(measure())
    return {name: statistics.median(each) for name, each in times.items()}


def report(title: str, seconds: dict[str, float], show: Callable[[float], str]) -> None:
    print(f"\n{title}")
    for name, each in seconds.items():
        ratio = "" if name == "reach" else f"reach is {each / seconds['reach']:.2f}x as fast"
        print(f"  {name:<12}{show(each):>14}   {ratio}", flush=True)

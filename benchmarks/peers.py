"""The peers, each set up to confine a job about as reach does.

As a script, `peers.py FILE reads|writes [warm]` runs the commands of a file in sandlock: two at a
time, or one by one to print the median of their seconds. That needs a Python for which sandlock is
built, named by SANDLOCK_PYTHON.
"""

import os
import shlex
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from harness import timed

_SYSTEM = [path for path in ("/usr", "/bin", "/lib", "/lib64", "/etc") if os.path.exists(path)]


def bubblewrap(writes: bool) -> list[str]:
    workspace = os.getcwd()
    return [
        *("bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/"),
        *("--dev", "/dev", "--proc", "/proc"),
        *(("--bind", workspace, workspace) if writes else ()),
    ]


def sandlock(file: str, writes: bool) -> list[str]:
    python = os.environ.get("SANDLOCK_PYTHON", sys.executable)
    return [python, os.path.abspath(__file__), file, "writes" if writes else "reads"]


def main(file: str, mode: str, warm: str = "") -> None:
    from sandlock import Sandbox

    workspace = os.getcwd()
    readable, writable = [*_SYSTEM, os.path.dirname(workspace)], [workspace] * (mode == "writes")

    def run(argv: list[str]) -> bytes:
        result = Sandbox(fs_readable=readable, fs_writable=writable, cwd=workspace).run(argv)
        if not result.success:
            raise RuntimeError(f"sandlock failed on {argv}: {result}")
        return result.stdout

    with open(file) as lines, ThreadPoolExecutor(2) as pool:
        if warm:
            print(statistics.median(timed(partial(run, shlex.split(line))) for line in lines))
        else:
            sys.stdout.buffer.writelines(pool.map(run, map(shlex.split, lines)))


if __name__ == "__main__":
    main(*sys.argv[1:])

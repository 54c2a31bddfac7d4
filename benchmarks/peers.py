"""The peers, each set up to confine a job about as reach does.

As a script, `peers.py FILE reads|writes` runs the commands of a file in sandlock, two at a time.
"""

import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

from sandlock import Sandbox

_SYSTEM = [path for path in ("/usr", "/bin", "/lib", "/lib64", "/etc") if os.path.exists(path)]


def bubblewrap(writes: bool) -> list[str]:
    workspace = os.getcwd()
    return [
        *("bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/"),
        *("--dev", "/dev", "--proc", "/proc"),
        *(("--bind", workspace, workspace) if writes else ()),
    ]


def in_sandlock(argv: list[str], writes: bool) -> bytes:
    workspace = os.getcwd()
    readable = [*_SYSTEM, os.path.dirname(workspace)]
    sandbox = Sandbox(
        fs_readable=readable, fs_writable=[workspace] if writes else [], cwd=workspace
    )
    result = sandbox.run(argv)
    if not result.success:
        raise RuntimeError(f"sandlock failed on {argv}: {result}")
    return result.stdout


if __name__ == "__main__":
    with open(sys.argv[1]) as lines, ThreadPoolExecutor(2) as pool:
        writing = sys.argv[2] == "writes"
        outputs = pool.map(lambda line: in_sandlock(shlex.split(line), writing), lines)
        sys.stdout.buffer.writelines(outputs)

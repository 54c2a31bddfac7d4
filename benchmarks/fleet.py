"""A fleet's batch against a local one on the same cores, and what its messages cost.

Usage: python benchmarks/fleet.py [--jobs 5000] [--rounds 3]. It needs redis-server.
"""

import argparse
import os
import socket
import subprocess
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import psutil
from harness import REACH, race, report, running_service, scratch_world, timed


def start(stack: ExitStack, ready: bytes, *argv: str) -> psutil.Popen:
    process = stack.enter_context(
        psutil.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    )
    stack.callback(process.terminate)
    while ready not in (line := process.stdout.readline()):
        assert line, f"{argv[0]} did not start"
    return process


def batch(jobs: int, *command: str, **environ: str) -> float:
    argv = [REACH, *command, "jobs", "--name", os.urandom(4).hex()]
    began = time.perf_counter()
    output = subprocess.check_output(argv, env=os.environ | environ)
    assert output == b"1\n" * jobs
    return time.perf_counter() - began


def message_costs(processes: dict[str, psutil.Process], rounds: int = 2000) -> None:
    from reach_sandbox.fleet.members import find_member
    from reach_sandbox.fleet.sender import Sender
    from reach_sandbox.request import Request

    def spent() -> dict[str, float]:
        return {name: sum(each.cpu_times()[:2]) for name, each in processes.items()}

    def ask() -> None:
        for _ in range(rounds // 2):  # a greeting and a question each
            sender.submit("one", [Request("true", key="none")], may_start=False)[0].result()

    with closing(Sender(find_member("sender", None, os.environ))) as sender:
        before = spent()
        print(f"\na message and its reply: {1000 * timed(ask) / rounds:.2f} ms, and of CPU")
        for name, seconds in spent().items():
            print(f"  {name:<12}{1000 * (seconds - before[name]) / rounds:>11.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with scratch_world(), running_service(), ExitStack() as stack:
        for number in range(options.jobs):
            Path(f"in{number}").write_text("line\n")
        Path("jobs").write_text("".join(f"grep -c line in{n}\n" for n in range(options.jobs)))
        init = [REACH, "fleet", "init", "one", "--broker", f"redis://127.0.0.1:{port}"]
        subprocess.run(init, check=True, capture_output=True)
        broker = start(
            stack, b"Ready", "redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""
        )
        worker = start(stack, b"listening", REACH, "fleet", "worker", "--workspace", ".")
        contenders = {
            "reach": partial(batch, options.jobs, "fleet", "batch", "--hosts", "one"),
            "local": partial(batch, options.jobs, "batch", REACH_NO_SERVICE="1"),
        }
        seconds = race(contenders, options.rounds)
        report("a batch, through the fleet", seconds, lambda each: f"{options.jobs / each:.0f}/s")
        message_costs({"sender": psutil.Process(), "broker": broker, "worker": worker})


if __name__ == "__main__":
    main()

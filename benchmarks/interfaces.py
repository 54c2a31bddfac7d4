"""One command through each interface, with a line of output and with a megabyte.

Usage: python benchmarks/interfaces.py [--calls 30]. It needs the mcp extra.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import time
from pathlib import Path

from harness import REACH, running_service, scratch_world
from mcp import Client, StdioServerParameters

from reach_sandbox import Reach

FILES = {"small": "line\n", "large": "line\n" * 200_000}


async def measure(title: str, call, calls: int, commands_a_call: int = 1) -> None:
    medians = []
    for name in FILES:
        times = []
        for _ in range(calls + 1):
            began = time.perf_counter()
            assert await call(f"cat {name}"), title
            times.append(time.perf_counter() - began)
        medians.append(1000 * statistics.median(times[1:]) / commands_a_call)
    print(f"{title:<32}", *(f"{each:>9.1f} ms" for each in medians), flush=True)


async def in_the_shell(line: str) -> bytes:
    return subprocess.check_output([REACH, "run", "-c", line], stdin=subprocess.DEVNULL)


async def in_a_runbook(line: str) -> bool:
    steps = [{"id": f"s{number}", "run": line} for number in range(100)]
    Path("../book.yaml").write_text(json.dumps({"name": "book", "steps": steps}))
    return (
        subprocess.run([REACH, "book", "run", "../book.yaml"], capture_output=True).returncode == 0
    )


async def main(calls: int) -> None:
    for name, content in FILES.items():
        Path(name).write_text(content)
    await measure("reach run", in_the_shell, calls)
    with running_service():
        await measure("reach run, with the service", in_the_shell, calls)
    await measure("a step, in a runbook of 100", in_a_runbook, 3, 100)
    with Reach() as reach:

        async def run(line: str) -> str:
            return reach.run(line).stdout

        async def arun(line: str) -> str:
            return (await reach.arun(line)).stdout

        await measure("Reach.run", run, calls)
        await measure("Reach.arun", arun, calls)
    server = StdioServerParameters(command=REACH, args=["mcp"], env=dict(os.environ))
    async with Client(server) as client:

        async def tool(line: str) -> bool:
            return not (await client.call_tool("run", {"command": line})).is_error

        await measure("MCP", tool, calls)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=30)
    with scratch_world():
        asyncio.run(main(parser.parse_args().calls))

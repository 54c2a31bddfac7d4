"""What a daemon of ten agents costs: CPU at a one-minute interval, and memory over many ticks.

Usage: python benchmarks/agents.py [--minutes 3] [--ticks 10000]
"""

import argparse
import os
import subprocess
import time
from pathlib import Path
from queue import SimpleQueue

import psutil
from harness import REACH, scratch_world

AGENT = """
from reach_sandbox import BaseAgent

class Watcher(BaseAgent):
    def get_state(self):
        self.memory["looks"] = self.memory.get("looks", 0) + 1
        return {"free": self.read("free_percent", "."), "load": self.read("load")}

    def should_execute(self, state):
        return state["free"].value < 0
"""


def write_agents(count: int) -> str:
    Path("../watching.py").write_text(AGENT)
    entries = (f"- {{name: a{n}, module: watching, class: Watcher}}\n" for n in range(count))
    Path("../agents.yaml").write_text("agents:\n" + "".join(entries))
    return os.path.abspath("../agents.yaml")


def cpu_of_tree(top: psutil.Process) -> float:
    """With every process that has ended in it."""
    return sum(sum(each.cpu_times()[:4]) for each in [top, *top.children(recursive=True)])


def idle(minutes: int) -> None:
    options = ["--config", write_agents(10), "--policy", "confined", "--interval", "1m"]
    argv = [REACH, "agents", "run", "--daemon", *options]
    with psutil.Popen(argv, stdout=subprocess.PIPE, text=True) as daemon:
        time.sleep(5 + (25 - time.time()) % 60)  # past its start, and halfway between two ticks
        before = cpu_of_tree(daemon)
        time.sleep(60 * minutes)
        share = (cpu_of_tree(daemon) - before) / (60 * minutes)
        daemon.terminate()
        turns = daemon.stdout.read().count(": skipped")
    assert turns >= 10 * (minutes + 1), turns
    print(f"ten agents, each minute: {share:.2%} of a core, their turns included")


def many_ticks(ticks: int) -> None:
    from reach_sandbox.agents.crew import Crew
    from reach_sandbox.agents.load import find_config, load_config
    from reach_sandbox.agents.registry import Choice, Roster
    from reach_sandbox.caller import Caller
    from reach_sandbox.coordinator import Coordinator
    from reach_sandbox.runbooks.engine import Host
    from reach_sandbox.state import State

    def report(turn, _) -> None:
        assert turn.outcome == "skipped", turn

    state, bell, me = State.find(os.environ), SimpleQueue(), psutil.Process()
    roster = Roster(load_config(find_config(write_agents(1), {})), Choice(), "host")
    caller = Caller("confined", None, state, os.environ).keeping(roster.config.files)
    host = Host(Coordinator(state), caller)
    crew, began = Crew(state, roster, lambda: host, report, lambda: bell.put(None)), time.time()
    for tick in range(1, ticks + 1):
        crew.tick(roster.chosen)
        while crew.tend() or not crew.is_idle:
            bell.get()
        if tick % (ticks // 10) == 0:
            workers = sum(each.memory_info().rss for each in me.children(recursive=True))
            sizes = f"{me.memory_info().rss / 1e6:.1f} MB, workers {workers / 1e6:.1f} MB"
            print(f"tick {tick:>6}: {sizes}, {me.num_fds()} descriptors", flush=True)
    print(f"{1000 * (time.time() - began) / ticks:.1f} ms a turn")
    host.coordinator.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=3)
    parser.add_argument("--ticks", type=int, default=10_000)
    options = parser.parse_args()
    with scratch_world():
        if options.minutes:
            idle(options.minutes)
        if options.ticks:
            many_ticks(options.ticks)


if __name__ == "__main__":
    main()

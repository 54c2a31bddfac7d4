"""Writes agents beside their file, outside the workspace, and runs them with the real `reach`."""

from textwrap import dedent, indent

from gates import CONFINED, lines
from world import json_lines, wait_until

PRELUDE = """\
import os, time
from reach_sandbox import BaseAgent, ReachError

def note(*words):
    with open("log", "a") as log:
        print(*words, file=log)

def wait_for(name):
    while not os.path.exists(name):
        time.sleep(0.01)
"""


class Ops:
    def __init__(self, world):
        self.world = world
        self.path = world.home / "ops" / "agents.yaml"
        self.config = ("--config", str(self.path))

    def write(self, text, **classes):
        """Each of `classes` is the body of one, in the module `mine`."""
        bodies = (
            f"class {name}(BaseAgent):\n{indent(dedent(classes[name]), '    ')}" for name in classes
        )
        if classes:
            self.world.write("../ops/mine.py", "\n".join([PRELUDE, *bodies]))
        self.world.write("../ops/agents.yaml", dedent(text))

    def command(self, name, *options):
        return self.world.reach("agents", name, *self.config, *options)

    def run(self, *options, policy=CONFINED):
        done = self.command("run", "--json", *policy, *options)
        self.code, self.errors = done.returncode, done.stderr.decode()
        return json_lines(done.stdout)

    def outcomes(self, *options):
        return [(turn["agent"], turn["outcome"]) for turn in self.run(*options)]

    def start(self, *options, **streams):
        return self.world.start(
            "agents", "run", *self.config, "--json", *CONFINED, *options, **streams
        )

    def listed(self, *options):
        return {
            row["name"]: row for row in json_lines(self.command("list", "--json", *options).stdout)
        }

    def send(self, *arguments):
        done = self.command("send", *arguments)
        assert done.returncode == 0, done.stderr

    @property
    def log(self):
        return lines(self.world.workspace / "log")

    def await_line(self, line):
        wait_until(lambda: line in self.log)


def agent(name, kind, more=""):
    return f"  - {{name: {name}, module: mine, class: {kind}, {more}}}\n"


def agents(*entries):
    return "agents:\n" + "".join(entries)

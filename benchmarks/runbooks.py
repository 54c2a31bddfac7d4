"""A long runbook against an Ansible playbook of the same local commands, whole process to exit.

Usage: python benchmarks/runbooks.py [--steps 500] [--rounds 1]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import yaml
from harness import REACH, race, report, scratch_world, timed

ANSIBLE = str(Path(sys.executable).with_name("ansible-playbook"))
# Without these Ansible copies each module to a file first, and searches for a Python.
ANSIBLE_SETTINGS = {
    "ANSIBLE_PIPELINING": "true",
    "ANSIBLE_PYTHON_INTERPRETER": sys.executable,
    "LC_ALL": "C.UTF-8",
}


def as_runbook(commands: list[str]) -> object:
    return {"steps": [{"run": command} for command in commands]}


def as_playbook(commands: list[str]) -> object:
    tasks = [{"ansible.builtin.command": command} for command in commands]
    return [{"hosts": "all", "connection": "local", "gather_facts": False, "tasks": tasks}]


TOOLS = {
    "reach": ([REACH, "book", "run", "chain.yaml"], as_runbook),
    "ansible": ([ANSIBLE, "--inventory", "localhost,", "chain.yaml"], as_playbook),
}


def measure(tool: str, steps: int) -> float:
    argv, as_book = TOOLS[tool]
    # Each copies the last one's file, so a step that is left out or runs early shows.
    commands = [f"cp copy{number} copy{number + 1}" for number in range(steps)]
    with tempfile.TemporaryDirectory(dir=".") as folder:
        # Ansible runs local commands in the playbook's directory.
        Path(folder, "chain.yaml").write_text(yaml.safe_dump(as_book(commands)))
        token = os.urandom(16)
        Path(folder, "copy0").write_bytes(token)
        quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        try:
            seconds = timed(partial(subprocess.run, argv, cwd=folder, check=True, **quiet))
        except subprocess.CalledProcessError as error:
            sys.exit(f"{error}\n{error.stdout}{error.stderr}")
        if [copy.read_bytes() for copy in Path(folder).glob("copy*")] != [token] * (steps + 1):
            sys.exit(f"{tool} did not make every copy")
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    with scratch_world():
        os.environ.update(ANSIBLE_SETTINGS)
        for tool in TOOLS:
            measure(tool, 1)  # neither pays for compiling its modules or making its state
        contenders = {tool: partial(measure, tool, options.steps) for tool in TOOLS}
        seconds = race(contenders, options.rounds)
        report(f"{options.steps} steps in order", seconds, lambda each: f"{each:.2f} s")


if __name__ == "__main__":
    main()

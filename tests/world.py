"""Drives the installed `reach` as a user would."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

REACH = str(Path(sys.executable).with_name("reach"))
_ABOUT_THE_HOST = {"REACH_LANDLOCK_ABI", "REACH_CGROUP"}


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return value


def json_lines(output):
    return [json.loads(line) for line in output.splitlines()]


class World:
    def __init__(self, root):
        self.root = root.resolve()
        self.home = self.root / "home"
        self.workspace = self.home / "project"
        self.state = self.root / "state"
        self.workspace.mkdir(parents=True)
        self._started = []

    def enter(self, monkeypatch):
        """For this process too, so that `Reach()` lives in the same world."""
        for name in set(os.environ) - _ABOUT_THE_HOST:
            if name.startswith(("XDG_", "REACH_", "GIT_")):
                monkeypatch.delenv(name)
        monkeypatch.setenv("HOME", str(self.home))
        monkeypatch.setenv("REACH_STATE_DIR", str(self.state))
        monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin")
        monkeypatch.chdir(self.workspace)

    def write(self, name, content):
        """`name` is relative to the workspace."""
        path = Path(os.path.normpath(self.workspace / name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(content))
        return path

    def reach(self, *arguments, input=None, timeout=60, **options):
        """Run it to its end. Output is bytes."""
        if input is None:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(
            [REACH, *arguments],
            input=None if input is None else os.fsencode(input),
            capture_output=True,
            timeout=timeout,
            start_new_session=True,
            **options,
        )
        assert b"reach_sandbox/" not in done.stderr or b"Traceback" not in done.stderr, done.stderr
        return done

    def results(self, command, *arguments, **options):
        """What a command prints under --json."""
        return json_lines(self.reach(command, "--json", *arguments, **options).stdout)

    def result(self, *arguments, **options):
        (only,) = self.results("run", *arguments, **options)
        return only

    def start(self, *arguments, **options):
        """Start it in the background. It is killed at the end of the test."""
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        process = subprocess.Popen([REACH, *arguments], start_new_session=True, **streams | options)
        self._started.append(process)
        return process

    def end_started_processes(self):
        for process in self._started:
            with process:
                process.kill()

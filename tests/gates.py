"""Jobs that wait until the test lets them go, so that no test depends on timing."""

from contextlib import suppress

import psutil

from world import wait_until

CONFINED = ("--policy", "confined")


class Gate:
    """`line` is a job that adds a line to a file, then waits. It needs the `confined` policy."""

    def __init__(self, world, name="gate"):
        self._arrivals = world.workspace / f"{name}.arrivals"
        self._open = world.workspace / f"{name}.open"
        self.line = f"echo >> {name}.arrivals; until [ -e {name}.open ]; do sleep 0.01; done"

    @property
    def arrivals(self):
        return len(lines(self._arrivals))

    def wait_for(self, count=1):
        wait_until(lambda: self.arrivals >= count)

    def open(self):
        self._open.touch()


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def descendants(pid=None):
    return psutil.Process(pid).children(recursive=True)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def workers_of(pid=None):
    """The children of the spawner, which is the coordinator's child."""
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            found += child.children()
    return found


def kill_while_running(world, gate, *options):
    """Leaves one job `unknown`."""
    arrivals = gate.arrivals
    process = world.start("run", *CONFINED, *options, "-c", gate.line)
    gate.wait_for(arrivals + 1)
    family = descendants(process.pid)
    process.kill()
    process.wait()
    wait_until(lambda: not any(map(is_alive, family)))

"""Scheduled runbooks for a real service, and its metrics."""

import signal
import time
from contextlib import closing

from prometheus_client.parser import text_string_to_metric_families

from gates import CONFINED
from reach_sandbox.ledger import progress
from reach_sandbox.ledger.database import Database
from reach_sandbox.slots import slot_name
from reach_sandbox.state import State
from serving import serve
from world import wait_until

DECADE = 3650 * 86400
LAST_SLOT = int(time.time()) // DECADE * DECADE
KEY = f"night@{slot_name(LAST_SLOT)}"
MARK = "- sh: echo ${run.key} >> ran\n"


def write_book(world, schedule, steps=MARK, name="night"):
    return world.write(f"../books/{name}.yaml", f"schedule: {schedule}\nsteps:\n{steps}")


def left_off(world, seen, cadence="every 3650d", **more):
    """As a service would have left it that was stopped long ago."""
    with closing(Database(State(world.state))) as database:
        stored = progress.Progress(cadence, seen, since=0, **more)
        progress.save(database, str(world.workspace), "night", stored)


def serve_books(world, *options):
    return serve(world, "../books", "--metrics", "../reach.prom", *(options or CONFINED))


def expect(service, text, times=1):
    wait_until(lambda: service.log().count(text) >= times or service.poll() is not None)
    assert service.log().count(text) >= times, service.log()


def reload(service):
    before = service.log().count("reach: reloaded")
    service.send_signal(signal.SIGHUP)
    expect(service, "reach: reloaded", before + 1)


def metric(world, name, **labels):
    families = text_string_to_metric_families((world.home / "reach.prom").read_text())
    samples = (sample for family in families for sample in family.samples)
    found = [
        each for each in samples if each.name == name and labels.items() <= each.labels.items()
    ]
    assert len(found) <= 1
    return found[0].value if found else None

"""Runs a target of fuzz_targets.py under atheris. A finding is printed, and goes into its test.

Usage: scripts/fuzz shell|rules|runbooks|messages [-max_total_time=SECONDS]
"""

import sys
import tempfile
import traceback
from pathlib import Path
from unittest.mock import Mock

import pytest
from fuzz_targets import SEEDS, TARGETS

from world import World

# atheris cannot rewrite this Python's bytecode, so its counters are fed by sys.monitoring.
sys.modules.update(dict.fromkeys(("atheris.import_hook", "atheris.instrument_bytecode"), Mock()))
import atheris  # noqa: E402

COUNTERS = 1 << 15


def follow_branches():
    monitoring, counters = sys.monitoring, {}
    for _ in range(COUNTERS):
        atheris._reserve_counter()

    def taken(code, source, target):
        if "/reach_" not in code.co_filename:
            return monitoring.DISABLE
        return atheris._trace_branch(
            counters.setdefault((id(code), source, target), len(counters)) % COUNTERS
        )

    branches = monitoring.events.BRANCH_LEFT, monitoring.events.BRANCH_RIGHT
    monitoring.use_tool_id(monitoring.COVERAGE_ID, "fuzz")
    for event in branches:
        monitoring.register_callback(monitoring.COVERAGE_ID, event, taken)
    monitoring.set_events(monitoring.COVERAGE_ID, sum(branches))


def main(name, *options):
    found = set()

    def attempt(data):
        """Goes on after a finding, so that one run shows them all."""
        try:
            TARGETS[name](data)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (where := (place.filename, place.lineno)) not in found:
                found.add(where)
                print(f"FINDING {data!r}\n  {error!r:.200} at {where}", flush=True)

    root = Path(tempfile.mkdtemp(prefix="reach-fuzz-"))
    World(root).enter(pytest.MonkeyPatch())
    (corpus := root / "corpus").mkdir()
    for number, seed in enumerate(SEEDS[name]):
        (corpus / str(number)).write_bytes(seed)
    follow_branches()
    atheris.Setup([name, str(corpus), "-timeout=10", "-max_len=600", *options], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

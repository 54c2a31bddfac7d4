"""The duty that runs runbooks on their schedules."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial

from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.database import Database
from reach_sandbox.runbooks.host import Host
from reach_sandbox.service.exposition import Metric, Sample
from reach_sandbox.service.loop import Service
from reach_sandbox.service.runbook_files import read_scheduled
from reach_sandbox.service.scheduled import Scheduled

_BROKEN = Metric("reach_runbooks_broken", "Files that failed to load at the last reload.")
_LOOK_EVERY = 0.02


class Schedules:
    def __init__(self, service: Service, paths: list[str], make_host: Callable[[], Host]) -> None:
        self._service = service
        self._paths = [os.path.abspath(path) for path in paths]
        self._wanted, self._problems = read_scheduled(self._paths, ())
        if self._problems:  # there is no old one to keep
            raise self._problems[0]
        self._database = Database(service.state)
        self._schedule = partial(Scheduled, service, self._database, make_host)
        self._followed: dict[str, Scheduled] = {}
        """Also one that was removed, until its run has ended."""

    def tend(self) -> float | None:
        for name, runbook in self._wanted.items():
            if name not in self._followed:
                self._followed[name] = self._schedule(runbook)
            elif runbook is not self._followed[name].runbook:
                self._followed[name].follow(runbook)
        for name in self._followed.keys() - self._wanted.keys():
            self._followed[name].retire()
            if not self._followed[name].under_way:
                del self._followed[name]
        return min((self._followed[name].tend() for name in self._wanted), default=None)

    def reload(self) -> None:
        self._wanted, self._problems = read_scheduled(self._paths, list(self._wanted.values()))
        for problem in self._problems:
            self._service.log(f"not reloaded: {problem.message}", problem.hint)

    def close(self) -> None:
        """Waits for the rollbacks, unless a second signal cuts them short."""
        under_way = [run for each in self._followed.values() for run in each.under_way]
        for each in under_way:
            each.run.stop()
        while not all(each.ended for each in under_way):
            if self._service.coordinator.stopping:
                for each in under_way:
                    each.run.stop(at_once=True)
            time.sleep(_LOOK_EVERY)
        for followed in self._followed.values():
            try:
                followed.collect()
            except ReachError as error:
                self._service.log(error.message, error.hint)
        self._database.close()

    def measure(self) -> Iterator[Sample]:
        yield _BROKEN(len(self._problems))
        for each in self._followed.values():
            yield from each.measure()

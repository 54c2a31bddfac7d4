"""Keeps a file of metrics fresh, for node_exporter's textfile collector."""

import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from math import inf

from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import trail
from reach_sandbox.ledger.database import Database
from reach_sandbox.result import UNFINISHED, Status
from reach_sandbox.service.exposition import Measured, Metric, Sample, exposition
from reach_sandbox.service.loop import Service

_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.0, 15.0
_MOST_LINKS = 20_000
"""In one turn of the loop, so that a flood of jobs holds up no other duty."""
_FIRST_LINE = b"# HELP reach_"

# The trail has jobs in the order in which they ended. An amended one appears in it again.
_ENDED = """
    SELECT status, count(*), total(duration_s), total(cpu_s)
    FROM trail AS link CROSS JOIN jobs ON jobs.id = link.job
    WHERE seq > ? AND seq <= ? AND event = 'sealed'
        AND NOT EXISTS (SELECT 1 FROM trail WHERE job = link.job AND seq < link.seq)
    GROUP BY status"""
_COUNTED = {
    Metric("reach_jobs_unknown", "Jobs that await reach resolve."): (
        "SELECT count(*) FROM jobs WHERE status = 'unknown'"
    ),
    Metric("reach_jobs_submitted", "Submitted jobs that have not ended."): (
        "SELECT count(*) FROM queue"
    ),
    Metric("reach_approvals_pending", "Questions that await reach approve."): (
        "SELECT count(*) FROM approvals"
        " WHERE answer IS NULL AND expires > CAST(strftime('%s') AS INTEGER)"
    ),
    Metric("reach_ledger_bytes", "Size of the ledger."): (
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ),
}
_UP = Metric("reach_up", "0 after an orderly stop.")
_STARTED = Metric("reach_start_timestamp_seconds", "When the service started.")
_WRITTEN = Metric("reach_metrics_timestamp_seconds", "When this file was written.")
_JOBS = Metric("reach_jobs_total", "Jobs that have ended.")
_SECONDS = Metric("reach_job_seconds_total", "Time that those jobs ran.")
_CPU = Metric("reach_job_cpu_seconds_total", "CPU time of those jobs.")
_RUNNING = Metric("reach_jobs_running", "Jobs that the service is running.")
_WAITING = Metric("reach_jobs_waiting", "Jobs in the service that wait for a worker or a lock.")


class Metrics:
    """Counters start at zero with the service, so the size of the ledger never matters."""

    def __init__(self, service: Service, path: str) -> None:
        self._service, self._path = service, os.path.realpath(path)
        self._started, self._written = time.time(), -inf
        self._ended = Counter({status: 0 for status in Status if status not in UNFINISHED})
        self._seconds = self._cpu = 0.0
        self._sources: list[Measured] = []
        _refuse_other_files(self._path)
        self._database = Database(service.state)
        self._counted = self._last_link()
        self._write(up=True)  # a bad path stops the service now, when someone is watching

    def tend(self) -> float:
        self._sources = [duty for duty in self._service.duties if isinstance(duty, Measured)]
        if (pause := self._written + _SHORTEST_PAUSE - time.monotonic()) > 0:
            return pause
        if not self._count_ended():
            return 0
        self._write(up=True)
        return _LONGEST_PAUSE

    def reload(self) -> None:
        pass

    def close(self) -> None:
        with closing(self._database), suppress(ReachError):
            self._count_ended()
            self._write(up=False)

    def _last_link(self) -> int:
        with self._database.explained():
            link = trail.last_link(self._database)
        return link.seq if link else 0

    def _count_ended(self) -> bool:
        """Whether it has caught up."""
        last = self._last_link()
        upto = min(last, self._counted + _MOST_LINKS)
        with self._database.explained():
            found = self._database.execute(_ENDED, (self._counted, upto)).fetchall()
        for status, count, seconds, cpu in found:
            self._ended[status] += count
            self._seconds += seconds
            self._cpu += cpu
        self._counted = upto
        return upto == last

    def _samples(self, up: bool) -> Iterator[Sample]:
        yield from (_UP(up), _STARTED(self._started), _WRITTEN(time.time()))
        yield from (_JOBS(count, status=status) for status, count in self._ended.items())
        yield from (_SECONDS(self._seconds), _CPU(self._cpu))
        running = [job.running() for job in self._service.coordinator.unfinished()]
        yield from (_RUNNING(running.count(True)), _WAITING(running.count(False)))
        with self._database.explained():
            for metric, query in _COUNTED.items():
                yield metric(self._database.execute(query).fetchone()[0])
        for source in self._sources:
            yield from source.measure()

    def _write(self, up: bool) -> None:
        self._written = time.monotonic()
        try:
            _replace(self._path, exposition(self._samples(up)))
        except OSError as error:
            raise ReachError(f"cannot write metrics to {self._path}: {error.strerror}") from None


def _refuse_other_files(path: str) -> None:
    """In `serve --metrics backup.yaml`, the file was meant as a runbook."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        os.stat(path)
        if os.path.isfile(path):
            with open(path, "rb") as existing:
                if existing.read(len(_FIRST_LINE)) in (b"", _FIRST_LINE):
                    return
        raise ReachError(f"--metrics would replace {path}", "name a file like reach.prom")


def _replace(path: str, text: str) -> None:
    """A reader sees the old file or the new one. The collector ignores the draft's name."""
    fd, draft = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".reach-", suffix=".tmp")
    try:
        with open(fd, "w", encoding="utf-8") as stream:
            os.fchmod(fd, 0o644)  # the collector is another user
            stream.write(text)
        os.replace(draft, path)
    except OSError:
        os.unlink(draft)
        raise

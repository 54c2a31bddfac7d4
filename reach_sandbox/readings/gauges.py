"""What can be read, and how samples of it make one number."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import psutil

from reach_sandbox.errors import ReachError

Sample = tuple[float, Any]
"""When it was taken, on the monotonic clock, and what was seen."""
Counters = dict[str, float]


class Gauge(NamedTuple):
    unit: str
    sample: Callable[..., Any]
    summary: Callable[[Sequence[Sample]], float]
    of_path: bool = False

    @property
    def needs_time(self) -> bool:
        """A rate does not exist at an instant."""
        return self.summary is not _mean


def _mean(samples: Sequence[Sample]) -> float:
    return float(sum(value for _, value in samples) / len(samples))


def _rates(samples: Sequence[Sample]) -> Counters:
    """A second, for each counter. One that was reset or unplugged meanwhile tells nothing."""
    (began, first), (ended, last) = samples[0], samples[-1]
    steady = [name for name in last if name in first and last[name] >= first[name]]
    if not steady:
        raise ReachError("no device was there for the whole time")
    return {name: (last[name] - first[name]) / (ended - began) for name in steady}


def _total_rate(samples: Sequence[Sample]) -> float:
    return sum(_rates(samples).values())


def _busiest_percent(samples: Sequence[Sample]) -> float:
    return min(max(_rates(samples).values()) / 10, 100.0)  # from milliseconds a second


def _busy_percent(samples: Sequence[Sample]) -> float:
    rates = _rates(samples)
    return 100 * rates["busy"] / (rates["busy"] + rates["idle"])


def _cpu() -> Counters:
    times = psutil.cpu_times()
    busy = times.user + times.nice + times.system + times.irq + times.softirq + times.steal
    return {"busy": busy, "idle": times.idle + times.iowait}


def _disks(field: str) -> Counters:
    """Partitions, volumes and loop devices would count the same bytes again."""
    found = psutil.disk_io_counters(perdisk=True) or {}
    real = [name for name in found if os.path.exists(f"/sys/block/{name.replace('/', '!')}/device")]
    if not real:
        raise ReachError("no disk is visible")
    return {name: getattr(found[name], field) for name in real}


def _interfaces(field: str) -> Counters:
    """Bridges and tunnels would count the same bytes again. A container has only their kind."""
    found, links = psutil.net_io_counters(pernic=True), psutil.net_if_stats()
    outward = [name for name in found if name in links and links[name].isup]
    outward = [name for name in outward if "loopback" not in links[name].flags]
    real = [name for name in outward if os.path.exists(f"/sys/class/net/{name}/device")]
    if not outward:
        raise ReachError("no network interface is up")
    return {name: getattr(found[name], field) for name in real or outward}


def _free_percent(path: str) -> float:
    """Of what an ordinary user can fill, as with df."""
    usage = psutil.disk_usage(path)
    if not usage.total:
        raise ReachError("that file system has no size")
    return 100 * usage.free / (usage.free + usage.used)


def _memory_percent() -> float:
    memory = psutil.virtual_memory()
    return 100 * (1 - memory.available / memory.total)


GAUGES = {
    "load": Gauge("tasks", lambda: psutil.getloadavg()[0], _mean),
    "load_per_cpu": Gauge("tasks", lambda: psutil.getloadavg()[0] / (os.cpu_count() or 0), _mean),
    "cpu_percent": Gauge("%", _cpu, _busy_percent),
    "memory_percent": Gauge("%", _memory_percent, _mean),
    "memory_available": Gauge("B", lambda: psutil.virtual_memory().available, _mean),
    "free_bytes": Gauge("B", lambda path: psutil.disk_usage(path).free, _mean, of_path=True),
    "free_percent": Gauge("%", _free_percent, _mean, of_path=True),
    "disk_busy_percent": Gauge("%", lambda: _disks("busy_time"), _busiest_percent),
    "disk_read_rate": Gauge("B/s", lambda: _disks("read_bytes"), _total_rate),
    "disk_write_rate": Gauge("B/s", lambda: _disks("write_bytes"), _total_rate),
    "net_receive_rate": Gauge("B/s", lambda: _interfaces("bytes_recv"), _total_rate),
    "net_send_rate": Gauge("B/s", lambda: _interfaces("bytes_sent"), _total_rate),
}

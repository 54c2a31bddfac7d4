"""Readings of the real host."""

import os
import subprocess
import sys
import threading
import time

import psutil
import pytest

from reach_sandbox.errors import ReachError
from reach_sandbox.readings import sensors
from reach_sandbox.readings.gauges import GAUGES
from reach_sandbox.readings.sensors import Wish
from world import REACH, json_lines


def read(*wish):
    (reading,) = sensors.read([Wish.of(*wish)], "/").values()
    return reading


def test_each_reading_has_a_value_a_unit_and_a_time(world):
    rows = {row["name"]: row for row in world.results("readings", "--over", "200ms")}
    assert len(rows) == len(GAUGES) and all(row["unit"] for row in rows.values())
    assert all(abs(row["time"] - time.time()) < 30 for row in rows.values())
    assert all((row["value"] is None) == bool(row["error"]) for row in rows.values())
    free = psutil.disk_usage(".").free
    assert rows["free_bytes['.']"]["value"] == pytest.approx(free, rel=0.1)


def test_cpu_follows_real_work():
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as spinner:
        try:
            assert read("cpu_percent", None, "500ms").value > 30 / os.cpu_count()
        finally:
            spinner.kill()


def test_network_rates_count_real_bytes_on_a_device_of_any_name():
    script = f"""
        {REACH} readings --json --over 100ms net_send_rate
        ip link add odd0 type veth peer name odd1; ip address add 192.0.2.1/24 dev odd0
        ip link set odd0 up; ip link set odd1 up
        ip neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev odd0
        {sys.executable} -c "if 1:
            import socket, time
            out, began = socket.socket(type=socket.SOCK_DGRAM), time.monotonic()
            for n in range(2000):
                time.sleep(max(began + n / 100 - time.monotonic(), 0))
                out.sendto(bytes(958), ('192.0.2.2', 9))" &
        sleep 0.2; {REACH} readings --json net_send_rate; kill $!
    """
    done = subprocess.run(["unshare", "-rn", "sh", "-c", script], capture_output=True, timeout=60)
    alone, sending = json_lines(done.stdout)
    assert (alone["value"], alone["error"]) == (None, "no network interface is up")
    assert sending["value"] == pytest.approx(100_000, rel=0.3)


def test_a_counter_that_was_reset_or_unplugged_gives_no_rate():
    rate = GAUGES["disk_read_rate"].summary
    assert rate([(0, {"a": 10, "b": 900, "c": 1}), (2, {"a": 30, "b": 5, "d": 10**9})]) == 10
    with pytest.raises(ReachError):
        rate([(0, {"a": 10}), (2, {"a": 5})])


def test_a_failed_reading_is_no_number():
    reading = read("free_percent", "/missing")
    with pytest.raises(ReachError, match="No such file"):
        assert reading.value < 10


def test_a_reading_that_hangs_is_an_error_and_holds_back_no_other(monkeypatch):
    released = threading.Event()
    monkeypatch.setitem(GAUGES, "stuck", GAUGES["load"]._replace(sample=released.wait))
    monkeypatch.setattr(sensors, "PATIENCE", 0.3)
    stuck, load = sensors.read([Wish.of("stuck"), Wish.of("load")], "/").values()
    released.set()
    assert (stuck.error, load.ok) == ("no answer in 0.3s", True)


def test_an_average_covers_its_window_and_the_next_is_ready(monkeypatch):
    monkeypatch.setitem(GAUGES, "clock", GAUGES["load"]._replace(sample=time.time))
    for _ in range(2):
        reading = read("clock", None, "1s")
        assert reading.time - reading.value == pytest.approx(0.5, abs=0.3)


def test_a_runbook_can_ask_the_host(world):
    book = """
steps:
  - {id: yes, run: touch calm, when: "average(host.memory_percent, '200ms') <= 100"}
  - {id: no, run: touch never, when: "host.free_bytes['.'] < 0"}
  - {id: blind, run: touch never, when: "host.free_bytes['gone'] >= 0"}
"""
    world.write("book.yaml", book)
    (run,) = json_lines(world.reach("book", "run", "book.yaml", "--json").stdout)
    assert [step["state"] for step in run["steps"]] == ["ok", "skipped", "error"]
    assert "cannot read free_bytes['gone']" in run["reason"]

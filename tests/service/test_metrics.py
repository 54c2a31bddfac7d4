"""What the service tells Prometheus and systemd."""

import os
import socket

import pytest
from prometheus_client.parser import text_string_to_metric_families
from schedule_books import metric

from gates import CONFINED, Gate, kill_while_running
from reach_sandbox.service.exposition import Metric, exposition
from serving import serve, stop, submit
from world import wait_until


def test_metrics_count_what_ends_after_the_start_and_show_what_waits(world):
    gate = Gate(world)
    world.reach("run", "--", "true")
    kill_while_running(world, gate, "--key", "lost")
    world.reach("log")  # recovers it
    service = serve(world, "--metrics", "../reach.prom")
    file = world.home / "reach.prom"
    assert file.stat().st_mode & 0o777 == 0o644
    assert (metric(world, "reach_up"), metric(world, "reach_jobs_unknown")) == (1, 1)

    with file.open() as reader:
        world.reach("resolve", "lost", "--as", "ok")
        world.reach("run", "--", "true")
        world.reach("run", "--", "false")
        submit(world, *CONFINED, "-c", gate.line)
        gate.wait_for(2)
        submit(world, "--on-ask", "wait", "--", "rm", "gate.arrivals")
        wait_until(lambda: metric(world, "reach_approvals_pending") == 1)
        assert "reach_jobs_unknown 1\n" in reader.read()
    assert metric(world, "reach_jobs_running") == 1
    assert metric(world, "reach_jobs_submitted") == 2
    assert metric(world, "reach_jobs_unknown") == 0
    assert metric(world, "reach_jobs_total", status="ok") == 1
    assert metric(world, "reach_jobs_total", status="failed") == 1
    gate.open()
    stop(service)
    assert metric(world, "reach_up") == 0
    assert not list(world.home.glob(".reach*"))


@pytest.mark.parametrize(
    ("path", "complaint"),
    [("night.yaml", "would replace"), (".", "would replace"), ("no/reach.prom", "cannot write")],
)
def test_a_bad_metrics_file_is_refused_at_the_start(world, path, complaint):
    book = world.write("night.yaml", "steps: []")
    done = world.reach("serve", "--metrics", path)
    assert done.returncode == 125
    assert complaint in done.stderr.decode()
    assert book.read_text() == "steps: []"


def test_a_label_stays_text():
    label = 'a"} 1\nforged{b="\\'
    text = exposition([Metric("reach_x", "X.")(1799175000.125, name=label)])
    ((sample,),) = (family.samples for family in text_string_to_metric_families(text))
    assert (sample.labels, sample.value) == ({"name": label}, 1799175000.125)


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_hears_when_the_service_is_ready_and_when_it_stops(world, abstract):
    name = f"@reach-test-{os.urandom(8).hex()}" if abstract else "notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(name.replace("@", "\0"))
        systemd.settimeout(20)
        service = world.start("serve", env=os.environ | {"NOTIFY_SOCKET": name})
        assert systemd.recv(100) == b"READY=1"
        assert (world.state / "service.sock").is_socket()
        assert stop(service) == 0
        assert systemd.recv(100) == b"STOPPING=1"

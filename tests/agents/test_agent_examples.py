"""The examples, run as their README says, with only their numbers changed."""

import gzip
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest

from world import wait_until

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def alerts():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.heard.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(server.answer)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.answer = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def install(ops, name, changes):
    """Returns the option for its policy."""
    shutil.copytree(EXAMPLES / name, ops.path.parent, dirs_exist_ok=True)
    for file in ops.path.parent.glob("*.yaml"):
        text = file.read_text()
        for pattern, new in changes.items():
            text = re.sub(pattern, str(new), text)
        file.write_text(text)
    return "--policy", str(ops.path.with_name("policy.yaml"))


def test_the_disk_alert_is_sent_until_it_arrives_and_then_hourly(ops, alerts):
    port = {"9000": alerts.server_port}
    ops.run(policy=install(ops, "disk-alert", {**port, "threshold: 90": "threshold: 101"}))
    assert (ops.code, alerts.heard) == (0, [])
    policy = install(ops, "disk-alert", {**port, "threshold: 90": "threshold: 0"})
    outcomes = []
    for alerts.answer in (500, 200, 200):
        outcomes.append(ops.run(policy=policy)[1]["outcome"])
    assert outcomes == ["failed", "executed", "cooling_down"] and len(alerts.heard) == 2
    used = float(re.fullmatch(r"/ is (.+)% full", alerts.heard[1])[1])
    assert used == pytest.approx(psutil.disk_usage("/").percent, abs=1)


def test_overlapping_chains_rotate_and_compress_once(ops, world):
    policy = install(ops, "log-chain", {"10000000": 1000})
    log = world.write("app.log", "small\n")
    assert [turn["outcome"] for turn in ops.run(policy=policy)] == ["skipped"]
    # Another file's agents share only the lock. Both see the large log before either rotates.
    twin = world.write("../ops/twin.yaml", ops.path.read_text().replace("log-chain", "twin"))
    line = "touch held; until [ -e go ]; do sleep .01; done"
    world.start("run", "--policy", "confined", "--lock", "rotate-app-log", "-c", line)
    wait_until((world.workspace / "held").exists)
    log.write_text(content := "line\n" * 1000)
    both = [ops.start(*policy), ops.start(*policy, "--config", twin)]
    assert all(b'"executed"' in process.stdout.readline() for process in both)
    world.write("go", "")
    assert [process.wait(30) for process in both] == [0, 0]
    (archive,) = world.workspace.glob("app.log*")
    assert gzip.decompress(archive.read_bytes()).decode() == content


def test_pressure_picks_the_backup_and_skipping_too_long_alerts(ops, world, alerts):
    def run_at(score):
        """Scales a real reading so that it gives this score."""
        full = psutil.virtual_memory().available / score
        scale = f"readings: {{memory_available: {{weight: 2, full: {full}}}}}\n\n"
        changes = {"9000": alerts.server_port, "10s": "100ms", "hours: 24": "hours: 0"}
        policy = install(ops, "adaptive-backup", {**changes, r"(?s)readings:.*?\n\n": scale})
        turns = ops.run(policy=policy)
        assert ops.code == 0, turns
        return turns[1]

    world.write("data/old", "1" * 100_000)
    full = run_at(0.15)["result"]
    world.write("data/new", "2")
    added = run_at(0.5)["result"]
    assert full["file"].endswith(".full.tar") and added["file"].endswith(".incremental.tar")
    assert full["bytes"] > 100_000 > added["bytes"] and added["seconds"] > 0
    assert not alerts.heard and run_at(0.9)["outcome"] == "skipped"
    assert alerts.heard == ["backup_overdue: no backup for 0 hours"]
    assert ops.listed()["backup"]["memory"]["history"] == [full, added]
    for made in (full, added):
        subprocess.run(["tar", "-xGf", made["file"], "-C", world.root], check=True)
    assert {file.name for file in (world.root / "data").iterdir()} == {"old", "new"}

"""examples/backup, against a real PostgreSQL and a server that takes the alerts."""

import stat
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest
from example_books import Example

from postgres import running_postgres

DIGEST = "SELECT count(*), md5(string_agg(id || note, ',' ORDER BY id)) FROM orders"


class Alerts(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.texts += parse_qs(body.decode())["text"]
        self.send_response(204)
        self.end_headers()


@pytest.fixture(scope="module")
def sockets():
    with running_postgres() as socket:
        yield str(socket.parent)


@pytest.fixture
def alerts():
    with HTTPServer(("127.0.0.1", 0), Alerts) as server:
        server.texts = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def backup(world, sockets, alerts, monkeypatch):
    monkeypatch.setenv("PGHOST", sockets)
    monkeypatch.setenv("PGUSER", "ada")
    port = f"127.0.0.1:{alerts.server_port}"
    changes = {"/var/run/postgresql": sockets, "127.0.0.1:9000": port, "127.0.0.1:5432": port}
    return Example(world, "backup", changes)


def sql(database, *statements):
    argv = ["psql", "-XAtq", "-vON_ERROR_STOP=1", database, *(f"-c{each}" for each in statements)]
    return subprocess.check_output(argv, text=True)


def test_the_dump_restores_and_only_the_oldest_go(world, backup, alerts):
    sql("postgres", "CREATE DATABASE shop", "CREATE DATABASE restored")
    sql(
        "shop",
        "CREATE TABLE orders AS SELECT id, md5(id::text) note FROM generate_series(1,999) id",
    )
    assert backup.undecided("database=shop") == ["prune"]
    backup.run("database=shop")
    folder = world.workspace / "shop"
    (first,) = folder.iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700

    world.write("shop/20200101T000000.0Z.dump", "old")
    world.write("shop/20200102T000000.0Z.partial", "cut off")
    by_hand = world.write("shop/before-migration.dump", "")
    sql("shop", "INSERT INTO orders VALUES (1000, 'late')")
    backup.run("database=shop", "keep=2")
    older, newest, other = sorted(folder.iterdir())
    assert (older, other, alerts.texts) == (first, by_hand, [])

    subprocess.run(["pg_restore", "-d", "restored", newest], check=True)
    assert sql("restored", DIGEST) == sql("shop", DIGEST)
    assert sql("restored", DIGEST).startswith("1000|")


def test_a_failed_dump_raises_an_alert_and_costs_no_old_backup(world, backup, alerts):
    old = [world.write(f"gone/2020010{day}T000000.0Z.dump", "old") for day in (1, 2)]
    backup.run("database=gone", "keep=1", outcome="failed")
    assert sorted(world.workspace.glob("gone/*.dump")) == old
    (text,) = alerts.texts
    assert text.startswith("backup of gone: dump: ")

"""What a release has stored must open in every later one. Add a folder for each new format.

`ledger.sql` is the dump of a ledger with one of everything, made in /srv/app, and `log.jsonl` what
`reach log --all --json` said of it then. Neither is ever edited.
"""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from reach_sandbox.ledger import progress
from reach_sandbox.ledger.database import FORMAT, Database
from reach_sandbox.llm.memory import Memory
from reach_sandbox.state import State
from world import json_lines

HERE = Path(__file__).parent
GO_ON = """
set -e; mount -t tmpfs app /srv; mkdir /srv/app /srv/home; cd /srv/app; touch notes.txt go
reach run --key sorted -- sort notes.txt
reach run --key bytes -e GREETING=hi -c 'printf "\\xff$GREETING"; echo oops >&2; exit 3' || echo $?
reach book resume release --policy confined >&2
reach agents run --config "$0/agents.yaml" | cut -d' ' -f1,2 | sort
reach approve 12 >&2
reach serve & reach wait 11 12; kill $!; wait
ls
"""


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, world):
    folder = HERE / str(request.param)
    world.state.mkdir(0o700)
    with closing(sqlite3.connect(world.state / "ledger.db")) as ledger:
        ledger.executescript((folder / "ledger.sql").read_text() + "PRAGMA journal_mode = WAL;")
    return folder


def test_every_record_reads_as_it_did(world, stored, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    then, now = json_lines((stored / "log.jsonl").read_text()), world.results("log", "--all")
    assert all(old.items() <= new.items() for old, new in zip(then, now, strict=True))
    assert json.loads(world.reach("log", "--verify", "--json").stdout)["intact"]
    assert Memory(State(world.state), "/srv/app").recall()[0].endswith("] port: 8080")
    with closing(Database(State(world.state))) as database:
        assert progress.load(database, "/srv/app", "disk").seen == 1799380800
        assert database.execute("SELECT host FROM placements").fetchone()["host"] == "web1"


def test_keys_stay_used_and_what_was_waiting_goes_on(world, stored):
    script = ["unshare", "-rm", "bash", "-c", GO_ON, stored]
    done = subprocess.run(script, capture_output=True, stdin=subprocess.DEVNULL, timeout=60)
    expected = b"a b \xffhi3 inbox: executed report: cooling_down: go mailed queued resumed waiting"
    assert done.stdout.split() == expected.split(), done.stderr

"""Every test gets a world of its own: a scratch home with a workspace and a ledger in it."""

import pytest

from world import World


@pytest.fixture
def world(tmp_path, monkeypatch):
    made = World(tmp_path)
    made.enter(monkeypatch)
    yield made
    made.end_started_processes()

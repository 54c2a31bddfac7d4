"""examples/deploy, against a server that loads `current` when it is told to."""

import os
from http.client import HTTPConnection

import pytest
from example_app import running_app
from example_books import Example


@pytest.fixture
def port(world):
    for version in ("1.0.0", "1.1.0"):
        world.write(f"releases/{version}/index", version)
    for link in ("current", "last-good"):
        os.symlink("releases/1.0.0", link)
    with running_app(world) as (_, port):
        yield port


@pytest.fixture
def deploy(world, port):
    changes = {":8080": f":{port}", "every: 2s, for: 60s": "every: 0.2s, for: 2s"}
    return Example(world, "deploy", changes)


def live_version(port):
    """On which the server and both links agree."""
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/health")
    with connection.getresponse() as answer:
        version = answer.read().decode().strip()
    assert os.readlink("current") == os.readlink("last-good") == f"releases/{version}"
    return version


def test_a_healthy_release_goes_live(deploy, port):
    assert deploy.undecided("version=1.1.0") == []
    assert live_version(port) == "1.0.0"
    deploy.run("version=1.1.0")
    assert live_version(port) == "1.1.0"


@pytest.mark.parametrize("flaw", ["broken", "ignored"], ids=["unhealthy", "never loaded"])
def test_a_bad_release_is_rolled_back(world, deploy, port, flaw):
    world.write(f"releases/1.1.0/{flaw}", "")
    run = deploy.run("version=1.1.0", outcome="rolled_back")
    assert "health" in run["reason"]
    assert live_version(port) == "1.0.0"


def test_a_release_that_is_not_there_changes_nothing(deploy, port):
    deploy.run("version=2.0.0", outcome="failed")
    assert live_version(port) == "1.0.0"

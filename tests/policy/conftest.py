import tempfile
from pathlib import Path

import pytest
from policy_world import World


@pytest.fixture
def world():
    # Not under /tmp, which `confined` treats differently from other places.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root:
        yield World(Path(root))

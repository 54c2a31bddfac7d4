import tempfile
from pathlib import Path

import pytest
from workbench import bench, server  # noqa: F401


@pytest.fixture
def tmp_path():
    """Like a real home, outside /tmp: code sees a /tmp of its own, which would hide the rest."""
    with tempfile.TemporaryDirectory(prefix="reach-tools-", dir="/var/tmp") as folder:
        yield Path(folder)

import pytest
from agent_driver import Ops


@pytest.fixture
def ops(world):
    return Ops(world)

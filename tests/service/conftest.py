import pytest

from serving import serve


@pytest.fixture
def service(world):
    return serve(world)

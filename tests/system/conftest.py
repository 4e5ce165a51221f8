import pytest

from tests.support.services import Postgres, Redis
from tests.support.site import Site


@pytest.fixture
def site(tmp_path):
    """On SQLite, with nothing else."""
    with Site(tmp_path / "home") as running:
        yield running


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture
def broker():
    server = Redis()
    yield server
    server.stop()

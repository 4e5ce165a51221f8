import os
import tempfile
from contextlib import nullcontext

import pytest
from django.core.cache import cache
from hypothesis import HealthCheck, settings

from ingest.work.measurer import Measurer
from tests.support.index import Index
from tests.support.slack import Slack

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def index():
    with Index() as server:
        yield server


@pytest.fixture
def pips(monkeypatch):
    """The index that pip is set to use."""
    with Index() as server:
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", server.simple)
        monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
        yield server


@pytest.fixture
def slack():
    with Slack() as server:
        yield server


@pytest.fixture(scope="session")
def measurer():
    with Measurer() as shared:
        yield shared


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, measurer, tmp_path_factory):
    """One real measuring process serves all tests, and no throttle or cache carries over."""
    monkeypatch.setenv("SIZETRACK_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr("ingest.pipeline.Measurer", lambda: nullcontext(measurer))
    monkeypatch.setattr(tempfile, "tempdir", tempfile.tempdir)  # service commands move it
    cache.clear()


def pytest_collection_modifyitems(items):
    """The longest tests start first, so that no process is left with them at the end."""
    items.sort(key=lambda item: item.path.stem not in ("test_faults", "test_120_nights"))

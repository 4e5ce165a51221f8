import gc
import hashlib
import os
import tempfile
import zipfile
from contextlib import closing

import pytest
from django.core.cache import cache
from hypothesis import HealthCheck, settings
from msgspec import structs

from ingest.work.measurer import Measurer
from tests.support.index import Index
from tests.support.slack import Slack

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 50)),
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
    with closing(Measurer()) as shared:
        yield shared


class Remembering:
    """The real measurer, which is asked only once about the same wheel under any name."""

    def __init__(self, measurer):
        self._measure, self.start, self._known = measurer.measure, measurer.start, {}

    def measure(self, path, filename, signatures, progress):
        if not zipfile.is_zipfile(path):
            return self._measure(path, filename, signatures, progress)
        key = hashlib.sha256(path.read_bytes()).digest(), signatures
        if key not in self._known:
            self._known[key] = self._measure(path, filename, signatures, progress)
        return structs.replace(self._known[key], filename=filename)

    def close(self):
        pass


@pytest.fixture(scope="session")
def remembering(measurer):
    return Remembering(measurer)


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, remembering, tmp_path_factory):
    """One real measuring process serves all tests, and no throttle or cache carries over."""
    monkeypatch.setenv("SIZETRACK_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr("ingest.pipeline.Measurer", lambda: remembering)
    monkeypatch.setattr(tempfile, "tempdir", tempfile.tempdir)  # service commands move it
    cache.clear()


# Folders and files that `make test-quick` leaves out.
SLOW = {
    *("browser", "system", "defaults", "test_pool", "test_access", "test_laws"),
    *("test_compiled", "test_rebuilt", "test_real_compilers", "test_shortcuts", "test_suspects"),
    *("slim", "test_arch_lists", "test_driver", "test_like_pip"),
    *("test_120_nights", "test_histories", "test_random_histories", "test_feeds", "test_outlines"),
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest tests start first, so that no process is left with them at the end."""
    gc.freeze()  # collecting would walk all that is imported, again and again
    gc.set_threshold(20_000)
    items.sort(key=lambda item: item.path.stem not in ("test_faults", "test_120_nights"))
    for item in items:
        if {item.path.parent.name, item.path.stem} & SLOW:
            item.add_marker("slow")

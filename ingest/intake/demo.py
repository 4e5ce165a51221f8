"""The project that `serve --demo` tracks."""

from ingest.intake.planning import plan_sources
from ingest.intake.tracking import track
from ingest.models import Project

_PACKAGES = ["cupy-cuda102", "cupy-cuda110", "cupy-cuda111"]
_VERSIONS = ["8.2.0", "8.5.0", "9.6.0"]


def add_demo() -> Project:
    """A source for each version, since sources are measured in the order they were added."""
    sources = [
        source
        for version in _VERSIONS
        for source in plan_sources(packages=_PACKAGES, match=f"*-{version}-cp38-*linux*_x86_64.whl")
    ]
    return track("cupy", sources, "https://github.com/cupy/cupy")[0].project

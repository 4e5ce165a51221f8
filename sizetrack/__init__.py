"""Measure builds and explain their differences. Nothing imported here loads Django or Celery."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sizetrack.errors import SizetrackError
    from sizetrack.explain.advice.advise import advise
    from sizetrack.explain.compare import compare
    from sizetrack.explain.comparison import Comparison
    from sizetrack.measure.build import measure_file
    from sizetrack.measure.report import Report
    from sizetrack.measure.saved import load_report

__all__ = [
    "Comparison",
    "Report",
    "SizetrackError",
    "advise",
    "compare",
    "load_report",
    "measure_file",
]

# Loaded on first use: start-up is most of a small wheel's time.
_HOMES = {
    "Comparison": "explain.comparison",
    "Report": "measure.report",
    "SizetrackError": "errors",
    "advise": "explain.advice.advise",
    "compare": "explain.compare",
    "load_report": "measure.saved",
    "measure_file": "measure.build",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

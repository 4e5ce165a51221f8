"""Measure builds and explain their differences. Nothing imported here loads Django or Celery."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sizetrack.advice.advise import advise
    from sizetrack.errors import SizetrackError
    from sizetrack.explain.compare import compare
    from sizetrack.measure.build import measure_file
    from sizetrack.model.comparison import Comparison
    from sizetrack.model.report import Report
    from sizetrack.model.saved import load_report
    from sizetrack.slimming.run import slim

__all__ = [
    "Comparison",
    "Report",
    "SizetrackError",
    "advise",
    "compare",
    "load_report",
    "measure_file",
    "slim",
]

# Loaded on first use: start-up is most of a small wheel's time.
_HOMES = {
    "Comparison": "model.comparison",
    "Report": "model.report",
    "SizetrackError": "errors",
    "advise": "advice.advise",
    "compare": "explain.compare",
    "load_report": "model.saved",
    "measure_file": "measure.build",
    "slim": "slimming.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

"""Plotly's one script, from its Python package: compressed once, and cached by version."""

import gzip
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe


@cache
def version() -> str:
    return distribution("plotly").version


@require_safe
def plotly_script(request: HttpRequest, wanted: str) -> HttpResponse:
    compressed = "gzip" in request.headers.get("Accept-Encoding", "")
    body = _compressed() if compressed else gzip.decompress(_compressed())
    headers = {"Cache-Control": "max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    headers |= {"Content-Encoding": "gzip"} if compressed else {}
    return HttpResponse(body, content_type="text/javascript; charset=utf-8", headers=headers)


@cache
def _compressed() -> bytes:
    path = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
    return gzip.compress(path.read_bytes(), compresslevel=5)

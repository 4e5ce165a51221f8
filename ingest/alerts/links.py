"""Addresses of the dashboard's pages, for messages that leave it."""

from django.conf import settings

from ingest.models.incidents import comparison_query

_DEFAULT_BASE = "http://127.0.0.1:8000"


def home() -> str:
    return f"{settings.BASE_URL or _DEFAULT_BASE}/"


def project(name: str) -> str:
    return f"{home()}projects/{name}/"


def build(pk: int) -> str:
    return f"{home()}builds/{pk}/"


def incident(pk: int) -> str:
    return f"{home()}incidents/{pk}/"


def comparison(old: int, new: int, size: str = "", binary: str = "") -> str:
    return f"{home()}compare/?{comparison_query(old, new, size, binary)}"

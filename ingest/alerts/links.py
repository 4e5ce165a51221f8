"""Addresses of the dashboard's pages, for messages that leave it."""

from urllib.parse import urlencode

from django.conf import settings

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
    query = {"old": old, "new": new, "size": size, "binary": binary}
    return f"{home()}compare/?{urlencode({key: value for key, value in query.items() if value})}"

"""The one shape of every error."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import msgspec
from django.core.exceptions import ValidationError as ModelValidationError
from django.db import IntegrityError
from django.http import Http404, HttpResponse
from rest_framework import exceptions
from rest_framework.serializers import as_serializer_error

from frontend.queries.reports import NotMeasuredError
from ingest.storage.footprints import NoFootprintError
from sizetrack.errors import SizetrackError
from sizetrack.text import clean, shorten


class Problem(msgspec.Struct, frozen=True):
    field: str | None
    message: str


class ErrorBody(msgspec.Struct, frozen=True):
    """`field` and `message` repeat the first of `problems`."""

    code: str
    field: str | None
    message: str
    problems: list[Problem]


class Error(msgspec.Struct, frozen=True):
    error: ErrorBody


class Conflict(exceptions.APIException):
    status_code = 409


class TooLarge(exceptions.APIException):
    status_code = 413


@contextmanager
def as_conflict() -> Iterator[None]:
    try:
        yield
    except SizetrackError as error:
        raise Conflict(str(error)) from None


def json_error(status: int, problems: list[Problem]) -> HttpResponse:
    body = ErrorBody(
        HTTPStatus(status).name.lower(), problems[0].field, problems[0].message, problems
    )
    return HttpResponse(
        msgspec.json.encode(Error(body)), content_type="application/json", status=status
    )


def handle(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    if isinstance(error, ModelValidationError):
        error = exceptions.ValidationError(as_serializer_error(error))
    elif isinstance(error, NotMeasuredError | NoFootprintError):
        error = Conflict(str(error))
    elif isinstance(error, IntegrityError):
        error = Conflict("Another request changed this at the same time; try again.")
    elif isinstance(error, SizetrackError):
        error = exceptions.ValidationError(str(error))
    elif isinstance(error, Http404):
        error = exceptions.NotFound(*error.args)
    if not isinstance(error, exceptions.APIException):
        return None
    response = json_error(error.status_code, list(problems_in(error.detail, None)))
    if challenge := getattr(error, "auth_header", None):
        response["WWW-Authenticate"] = challenge
    if wait := getattr(error, "wait", None):
        response["Retry-After"] = str(wait)
    return response


def problems_in(detail: Any, field: str | None) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for key, value in detail.items():
            named = key not in ("non_field_errors", "__all__")
            yield from problems_in(value, field or (str(key) if named else None))
    elif isinstance(detail, list):
        for item in detail:
            yield from problems_in(item, field)
    elif field and getattr(detail, "code", "") in ("blank", "required"):
        yield Problem(field, "This cannot be left empty.")
    else:
        yield Problem(field, shorten(clean(str(detail)), 1000))

"""Error pages; under /api/, the API's error shape instead."""

from http import HTTPStatus

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from frontend.api.errors import Problem, json_error
from ingest.storage.room import disk_trouble
from sizetrack.text import clean


def error_response(
    request: HttpRequest, status: int, message: str, field: str = ""
) -> HttpResponse:
    if request.path.startswith("/api/"):
        return json_error(status, [Problem(clean(field) or None, clean(message))])
    context = {
        "title": HTTPStatus(status).phrase,
        "status": status,
        "message": f"{field}: {message}" if field else message,
    }
    # After a server error even the session may be out of reach.
    page = render_to_string(
        "pages/error.html", context, request if status < 500 and hasattr(request, "user") else None
    )
    return HttpResponse(page, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return error_response(
            request, 400, "sizetrack does not know this host name; set SIZETRACK_BASE_URL."
        )
    return error_response(request, 400, "The request cannot be understood.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 403, str(exception) or "You may not see this page.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_response(request, 403, "The form has expired. Go back, reload it and try again.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    reason = exception.args[0] if exception.args and isinstance(exception.args[0], str) else ""
    return error_response(request, 404, reason or "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    if trouble := disk_trouble():
        return error_response(request, 507, trouble)
    return error_response(request, 500, "sizetrack failed here. The server's log has the reason.")

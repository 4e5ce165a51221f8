"""Requests that load whole reports take turns, so that light ones are always answered."""

import threading

from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from frontend.api.access import Costly
from frontend.middleware import Handler
from frontend.pages.errors import error_response
from frontend.queries.turns import alone

MOST_WAITING = 32
_MOST_RUNNING = 2
_RETRY_SECONDS = 10


def take_turns(handler: Handler) -> Handler:
    admitted = threading.BoundedSemaphore(MOST_WAITING)
    running = threading.BoundedSemaphore(_MOST_RUNNING)

    def middleware(request: HttpRequest) -> HttpResponse:
        if not _is_heavy(request):
            return handler(request)
        if not admitted.acquire(blocking=False):
            response = error_response(request, 503, "The server is busy. Try again shortly.")
            response["Retry-After"] = str(_RETRY_SECONDS)
            return response
        try:
            # A crowd for one address holds one place, and leaves the other to everybody else.
            with alone(request.get_full_path()), running:
                return handler(request)
        finally:
            admitted.release()
            if not connection.in_atomic_block:
                connection.close()  # or each of the many threads would keep one

    return middleware


def _is_heavy(request: HttpRequest) -> bool:
    try:
        view = resolve(request.path_info).func
    except Resolver404:
        return False
    of_class = getattr(getattr(view, "cls", view), "throttle_classes", ())
    return Costly in getattr(view, "initkwargs", {}).get("throttle_classes", of_class)

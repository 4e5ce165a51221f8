"""What holds for every request."""

from collections.abc import Callable

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.middleware.gzip import GZipMiddleware

from frontend.api.access import bearer_token, is_open
from frontend.pages.errors import error_response

Handler = Callable[[HttpRequest], HttpResponse]

# Plotly writes style attributes, and exports images through data and blob addresses.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_OPEN_PATHS = ("/sign-in/", "/sign-out/", "/set-up/", "/healthz")


def content_security_policy(handler: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = handler(request)
        response["Content-Security-Policy"] = _POLICY
        return response

    return middleware


def compress_documents(handler: Handler) -> Handler:
    """Only reads of the API: they are large, and hold no secret that compression could leak."""
    compressing = GZipMiddleware(handler)

    def middleware(request: HttpRequest) -> HttpResponse:
        response = handler(request)
        if (
            request.method == "GET"
            and request.path.startswith("/api/")
            and len(response.content) > 2**18
        ):
            compressing.process_response(request, response)
        return response

    return middleware


def refuse_nul(handler: Handler) -> Handler:
    """Postgres cannot even compare text that holds one."""

    def middleware(request: HttpRequest) -> HttpResponse:
        for field, values in [("", [request.path]), *request.GET.lists()]:
            if any("\0" in value for value in values):
                return error_response(request, 400, "A NUL character is not allowed.", field)
        return handler(request)

    return middleware


def require_login(handler: Handler) -> Handler:
    """Unless the site is open. The API's own permissions then narrow what a token may do."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if is_open(request) or request.path in _OPEN_PATHS or request.user.is_authenticated:
            return handler(request)
        token = bearer_token(request.headers.get("Authorization", ""))
        is_api = request.path.startswith("/api/")
        if token and (is_api or token.project_id is None):
            return handler(request)
        if is_api or request.path == "/metrics":
            response = error_response(request, 401, "Sign in, or send a valid token.")
            response["WWW-Authenticate"] = "Bearer"
            return response
        return redirect_to_login(request.get_full_path())

    return middleware

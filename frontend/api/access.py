"""Who may do what. Every view has `ReadOrWrite` unless it names something stricter."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import SimpleRateThrottle

from ingest.models import Project, Token
from sizetrack.remote.net.addresses import is_loopback

# The server sets it on a request that came through a proxy, whose own headers it drops.
PROXIED = "X_CAME_BY_PROXY"


def is_open(request: HttpRequest | Request) -> bool:
    """Whether it may read without a sign-in. Unless the owner says, only this machine may."""
    if settings.REQUIRE_LOGIN is not None:
        return not settings.REQUIRE_LOGIN
    is_local = is_loopback(request.META["REMOTE_ADDR"]) and f"HTTP_{PROXIED}" not in request.META
    return is_local and not settings.IS_EXPOSED


def bearer_token(authorization: str) -> Token | None:
    scheme, _, secret = authorization.partition(" ")
    return Token.find(secret.strip()) if scheme.lower() in ("bearer", "token") else None


def actor(request: Request) -> str:
    return (
        f"token {request.auth.name}"
        if isinstance(request.auth, Token)
        else request.user.get_username()
    )


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Token] | None:
        authorization = request.headers.get("Authorization", "")
        if not authorization.lower().startswith(("bearer", "token")):
            return None
        if (token := bearer_token(authorization)) is None:
            raise AuthenticationFailed("The token is unknown or revoked.")
        Token.objects.filter(pk=token.pk).update(used_at=timezone.now())
        return AnonymousUser(), token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Writer(BasePermission):
    message = "This needs a staff sign-in, or a token that is not limited to pushing."

    def has_permission(self, request: Request, view: Any) -> bool:
        if isinstance(request.auth, Token):
            return request.auth.project_id is None
        return bool(request.user.is_staff)


class ReadOrWrite(Writer):
    def has_permission(self, request: Request, view: Any) -> bool:
        may_read = is_open(request) or request.user.is_authenticated
        return (may_read and request.method in SAFE_METHODS) or super().has_permission(
            request, view
        )


class Pusher(Writer):
    message = "This needs a staff sign-in, or a token that may push to this project."

    def has_permission(self, request: Request, view: Any) -> bool:
        project = request.auth.project if isinstance(request.auth, Token) else None
        return (
            project.name == view.kwargs["name"]
            if project
            else super().has_permission(request, view)
        )


class ReaderOrItsPusher(ReadOrWrite):
    """Whoever pushes to a project may follow its builds, and ask whether a version may ship."""

    def has_permission(self, request: Request, view: Any) -> bool:
        project = request.auth.project_id if isinstance(request.auth, Token) else None
        if project and request.method in SAFE_METHODS:
            asked = view.get_object()
            if project == (asked.pk if isinstance(asked, Project) else asked.series.project_id):
                return True
        return super().has_permission(request, view)


class Costly(SimpleRateThrottle):
    """For anonymous callers of whatever loads a whole report. Pages use it too."""

    scope = "costly"

    def get_cache_key(self, request: Any, view: Any) -> str | None:
        known = request.user.is_authenticated or getattr(request, "auth", None)
        return None if known else f"{self.scope}:{self.get_ident(request)}"


class SignInThrottle(SimpleRateThrottle):
    scope = "sign-in"

    def get_cache_key(self, request: Any, view: Any) -> str:
        return f"{self.scope}:{self.get_ident(request)}"

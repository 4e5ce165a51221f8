"""Signing in, and the way in for the first user."""

from typing import Any

from django.contrib.auth import login, logout
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt

from frontend.api import access
from frontend.pages.errors import error_response

_KEY_SECONDS = 86_400
_SALT = "set-up"


class SignIn(LoginView):
    template_name = "pages/sign_in.html"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not access.SignInThrottle().allow_request(request, None):  # type: ignore[arg-type]
            form = self.get_form_class()(initial={"username": request.POST.get("username")})
            context = self.get_context_data(form=form, refusal="Too many attempts. Wait a minute.")
            return self.render_to_response(context, status=429)
        return super().post(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(no_users=not User.objects.exists(), **kwargs)


@csrf_exempt
def sign_out(request: HttpRequest) -> HttpResponse:
    """A tab's token is stale after a new sign-in. Another site's form sends no session anyway."""
    if request.method == "POST":
        logout(request)
    return redirect("overview")


def set_up_path() -> str:
    """Printed by the server, so only whoever started it has it. Empty once there is a user."""
    return (
        "" if User.objects.exists() else f"{reverse('set-up')}?key={signing.dumps(0, salt=_SALT)}"
    )


def set_up(request: HttpRequest) -> HttpResponse:
    try:
        signing.loads(request.GET.get("key", ""), salt=_SALT, max_age=_KEY_SECONDS)
    except signing.BadSignature:
        return error_response(
            request, 403, "This link is not valid. The server prints a new one when it starts."
        )
    if User.objects.exists():
        return error_response(request, 403, "This link has been used. Sign in instead.")
    form: UserCreationForm[User] = UserCreationForm(request.POST or None)
    if request.method == "POST" and form.is_valid():
        form.instance.is_staff = True
        login(request, form.save())
        return redirect("settings")
    return render(request, "pages/set_up.html", {"form": form})

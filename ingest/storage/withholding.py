"""The secrets that an export leaves out, and the commands that set them again."""

import re
from typing import Any, Literal

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User

from ingest.models import Destination, Source, Token
from sizetrack.remote.net.addresses import is_url, redact

# A token is long and random, so its hash gives nothing away. A password's hash can be guessed at.
Keeps = Literal["secrets", "accounts", "nothing"]

_CONDA_TOKEN = re.compile(r"(?<=^/t/)[^/]+(?=/)")


def exported(label: str, row: dict[str, Any], keeps: Keeps) -> dict[str, Any] | None:
    """None if the whole row is left out."""
    if keeps == "secrets":
        return row
    is_account = label in ("auth.user", "ingest.token")
    if label == "ingest.repodata" or (is_account and keeps == "nothing"):
        return None
    if label == "ingest.destination":
        return row | {"url": "", "secret": ""}
    return {name: _without_secret(name, value) for name, value in row.items()}


def to_set_again(keeps: Keeps) -> list[str]:
    if keeps == "secrets":
        return []
    steps = [
        f"The password of {user.username}: `sizetrack user {user.username}`."
        for user in User.objects.order_by("id")
    ]
    if keeps == "nothing" and Token.objects.filter(revoked_at=None).exists():
        steps.append("The API tokens: `sizetrack token NAME`.")
    for each in Destination.objects.select_related("project"):
        what, secret = ("Slack address", "") if each.kind == "slack" else ("webhook", " --secret S")
        command = (
            f"sizetrack notify {each.project.name} --{each.kind} URL{secret} --name {each.name}"
        )
        steps.append(f"The {what} of {each.project.name}: `{command}`.")
    for source in Source.objects.select_related("project").order_by("id"):
        if source.location != _without_secret("location", source.location):
            command = f"sizetrack source {source.project.name} {source.pk} --location URL"
            steps.append(f"The credentials of {source.address}: `{command}`.")
    return steps


def _without_secret(name: str, value: Any) -> Any:
    if name == "password":
        return UNUSABLE_PASSWORD_PREFIX
    if name in ("location", "url") and is_url(value):
        return redact(value)
    return _CONDA_TOKEN.sub("***", value) if name == "path" else value

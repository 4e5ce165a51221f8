"""API tokens. Only their hashes are kept."""

import hashlib
import secrets

from django.db import models
from django.utils import timezone

from ingest.models.projects import Project


class Token(models.Model):
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey(
        Project, models.CASCADE, null=True, blank=True
    )  # may only push here
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    @classmethod
    def issue(cls, name: str, project: Project | None = None) -> tuple["Token", str]:
        """The token, and its secret, which cannot be had again."""
        secret = f"st_{secrets.token_urlsafe(32)}"
        token = cls(name=name, digest=_digest(secret), project=project)
        token.full_clean()
        token.save()
        return token, secret

    @classmethod
    def find(cls, secret: str) -> "Token | None":
        return cls.objects.filter(digest=_digest(secret), revoked_at=None).first()

    def revoke(self) -> None:
        self.revoked_at = self.revoked_at or timezone.now()
        self.save(update_fields=["revoked_at"])


def _digest(secret: str) -> str:
    """The secret is random and long, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

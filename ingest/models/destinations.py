"""Where a project's messages go."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import models

from ingest.models.projects import Project, require_address, validate_name
from ingest.models.rules import covers_variant
from sizetrack.text import join_words
from sizetrack.watch.rules import RULE_KINDS

DIGEST = "digest"
TOPICS = [*RULE_KINDS, DIGEST]


class Destination(models.Model):
    class Kind(models.TextChoices):
        SLACK = "slack"
        WEBHOOK = "webhook"

    project = models.ForeignKey(Project, models.CASCADE, related_name="destinations")
    name = models.CharField(max_length=60, blank=True, validators=[validate_name])
    kind = models.CharField(max_length=10, choices=Kind)
    url = models.CharField(max_length=1000)  # a secret; empty after an import without secrets
    secret = models.CharField(max_length=200, blank=True)
    variants = models.JSONField(default=list, blank=True)  # globs; empty for all
    kinds = models.JSONField(default=list, blank=True)  # of rule, or the digest; empty for all

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_destination_name")
        ]

    def clean(self) -> None:
        """Also names it: `slack`, and then `slack-2`."""
        require_address("url", self.url)
        if self.kind == self.Kind.WEBHOOK and not self.secret:
            raise ValidationError({"secret": "A webhook needs a secret to sign with."})
        self.kinds = [kind.lower() for kind in self.kinds]
        if unknown := [kind for kind in self.kinds if kind not in TOPICS]:
            raise ValidationError({"kinds": f"{unknown[0]!r} is not one of {', '.join(TOPICS)}."})
        others = Destination.objects.filter(project=self.project_id).exclude(pk=self.pk)
        taken = set(others.values_list("name", flat=True))
        if self.name in taken:
            raise ValidationError({"name": "The project has a destination of this name."})
        names = (self.kind, *(f"{self.kind}-{number}" for number in range(2, len(taken) + 2)))
        self.name = self.name or next(name for name in names if name not in taken)

    def takes(self, variants: Collection[str], kinds: Collection[str]) -> bool:
        """News of no variant, such as of a source that fails, concerns every variant."""
        has_kind = not self.kinds or any(kind in self.kinds for kind in kinds)
        return has_kind and (not variants or any(map(self.covers, variants)))

    @property
    def takes_everything(self) -> bool:
        return not (self.variants or self.kinds)

    def covers(self, variant: str) -> bool:
        return covers_variant(self.variants, variant)

    @property
    def text(self) -> str:
        what = f"only {join_words(self.kinds)}" if self.kinds else "everything"
        where = f" in {join_words(self.variants)}" if self.variants else ""
        return f"{self.get_kind_display()}: {what}{where}{'' if self.url else ' (no address)'}"

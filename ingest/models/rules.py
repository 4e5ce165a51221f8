"""What a project watches for."""

from fnmatch import fnmatchcase
from typing import cast

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from ingest.models.projects import Project, invalid_field
from sizetrack.limits import parse_limit
from sizetrack.quantities import QUANTITY_NAMES, Quantity
from sizetrack.sizes import format_size
from sizetrack.text import count_of, join_words
from sizetrack.watch import model as watch
from sizetrack.watch.detect import DEFAULT_STEP

_THRESHOLDS = ("min_bytes", "min_percent")
# The settings that each kind reads, with their defaults.
SETTINGS: dict[str, dict[str, object]] = {
    "step": {"min_bytes": DEFAULT_STEP.min_bytes, "min_percent": DEFAULT_STEP.min_percent},
    "ceiling": {"limit": "", "warn_percent": 10},
    "forecast": {"limit": "", "days": 45},
    "creep": {"min_bytes": None, "min_percent": 3, "builds": 90},
    "arch": {},
    "silence": {"days": 3},
}
_ALL_SETTINGS = (*_THRESHOLDS, "limit", "warn_percent", "days", "builds")


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Rule(models.Model):
    class Kind(models.TextChoices):
        STEP = "step"
        CEILING = "ceiling"
        FORECAST = "forecast"
        CREEP = "creep"
        ARCH = "arch"
        SILENCE = "silence"

    class Size(models.TextChoices):
        DOWNLOAD = "download"
        INSTALLED = "installed"
        BINARY = "binary"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rules")
    kind = models.CharField(max_length=10, choices=Kind)
    enabled = models.BooleanField(default=True)
    variants = models.JSONField(default=list, blank=True)  # globs; empty for all
    size = models.CharField(max_length=10, choices=Size, blank=True)
    binary = models.CharField(max_length=255, blank=True)  # a glob; empty for the largest
    min_bytes = models.BigIntegerField(null=True, blank=True, validators=_between(0, 2**50))
    min_percent = models.FloatField(null=True, blank=True, validators=_between(0, 10_000))
    limit = models.CharField(max_length=40, blank=True)  # a size as typed, or a named limit
    warn_percent = models.FloatField(null=True, blank=True, validators=_between(0, 90))
    days = models.PositiveIntegerField(null=True, blank=True, validators=_between(1, 3650))
    builds = models.PositiveIntegerField(null=True, blank=True, validators=_between(2, 10_000))

    def clean(self) -> None:
        """Also fills in the kind's defaults."""
        if self.kind not in SETTINGS:
            return
        defaults = dict(SETTINGS[self.kind])
        if any(getattr(self, name) is not None for name in _THRESHOLDS):
            defaults |= {name: None for name in _THRESHOLDS if name in defaults}
        for name in _ALL_SETTINGS:
            value = getattr(self, name)
            if value != value:
                raise ValidationError({name: "This is not a number."})
            if value in (None, ""):
                setattr(self, name, defaults.get(name, value))
            elif name not in defaults:
                raise ValidationError({name: f"A {self.kind} rule has no such setting."})
        if self.kind == self.Kind.CEILING and not self.limit:
            raise ValidationError({"limit": "A ceiling needs a size or a named limit."})
        if self.binary and self.size not in ("", self.Size.BINARY):
            raise ValidationError({"binary": "A rule on one binary needs the size `binary`."})
        if self.binary:
            self.size = self.Size.BINARY
        if self.limit:
            with invalid_field("limit"):
                applies_to = parse_limit(self.limit, cast(Quantity, self.size) or None).applies_to
            self.size = "binary" if applies_to == "span" else applies_to
        self.size = self.size or self.Size.DOWNLOAD

    def covers(self, variant: str) -> bool:
        return not self.variants or any(fnmatchcase(variant, glob) for glob in self.variants)

    def to_watch(self) -> watch.Rule:
        quantity = cast(Quantity, self.size)
        limit = parse_limit(self.limit, quantity) if self.limit else None
        return watch.Rule(
            id=self.pk or 0,
            kind=self.kind,
            quantity=limit.applies_to if limit else quantity,
            binary=self.binary,
            min_bytes=self.min_bytes or 0,
            min_percent=self.min_percent or 0,
            limit=limit,
            warn_percent=self.warn_percent or 0,
            days=self.days or 0,
            builds=self.builds or 0,
        )

    @property
    def text(self) -> str:
        rule = self.to_watch()
        what = self.binary or f"the {QUANTITY_NAMES[rule.quantity]}"
        amounts = [f"{rule.min_percent:g}%"] * bool(rule.min_percent)
        amount = (
            " and ".join(amounts + [format_size(rule.min_bytes)] * bool(rule.min_bytes)) or "1 B"
        )
        ceiling = rule.limit.title if rule.limit else "a ceiling"
        warning = f", or comes within {rule.warn_percent:g}% of it" * bool(rule.warn_percent)
        days = count_of(rule.days, "day")
        text = {
            "step": f"{what} changes by at least {amount} from one build to the next",
            "ceiling": f"{what} passes {ceiling}{warning}",
            "forecast": f"at the recent rate, {ceiling} is reached within {days}",
            "creep": f"{what} grows by {amount} outside steps within {rule.builds} builds",
            "arch": "an arch is lost or gained",
            "silence": f"a nightly series has no new build for {days}, or a source or build fails",
        }[self.kind]
        return f"{text} (in {join_words(self.variants)})" if self.variants else text

"""What a project watches for."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, cast

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from ingest.models.fields import KindField
from ingest.models.projects import Project, invalid_field
from sizetrack.model.archs import parse_archs
from sizetrack.model.limits import LIMITS, parse_limit
from sizetrack.model.quantities import Quantity
from sizetrack.sizes import require_unit
from sizetrack.text import join_words
from sizetrack.watch.budgets import selects
from sizetrack.watch.events import Settings
from sizetrack.watch.points import Gauge
from sizetrack.watch.rules import RULE_KINDS

if TYPE_CHECKING:
    from ingest.models.builds import Series

_THRESHOLDS = ("min_bytes", "min_percent")
_ALL_SETTINGS = (*_THRESHOLDS, "limit", "warn_percent", "days", "builds")


def rule_kinds() -> list[tuple[str, str]]:
    return [(name, name.capitalize()) for name in RULE_KINDS]


def _between(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


def covers_variant(globs: list[str], variant: str) -> bool:
    """`cpu` covers its flavours, such as `cpu-mkl`."""
    names = (variant, variant.partition("-")[0])
    return not globs or any(fnmatchcase(name, glob) for glob in globs for name in names)


class Rule(models.Model):
    class Size(models.TextChoices):
        DOWNLOAD = "download"
        INSTALLED = "installed"
        BOTH = "both"
        BINARY = "binary"
        FOOTPRINT = "footprint"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rules")
    kind = KindField(max_length=20, choices=rule_kinds)
    enabled = models.BooleanField(default=True)
    only_on_pypi = models.BooleanField(default=False)  # see ingest.judging.pypi
    variants = models.JSONField(default=list, blank=True)  # globs; empty for all
    files = models.JSONField(default=list, blank=True)  # likewise, for names; `!` leaves one out
    from_budgets = models.BooleanField(default=False)  # `rule --from` made it, and may remove it
    archs = models.JSONField(default=list, blank=True)  # the gate requires them, and that is all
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
        if (kind := RULE_KINDS.get(self.kind)) is None:
            return
        defaults = dict(kind.settings)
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
        for name, problem in kind.required.items():
            if getattr(self, name) in (None, ""):
                raise ValidationError({name: problem})
        if self.archs and self.kind != "arch":
            raise ValidationError({"archs": f"A {self.kind} rule has no such setting."})
        with invalid_field("archs"):
            self.archs = list(parse_archs(self.archs))
        if self.size == self.Size.BOTH and not kind.watches_both_sizes:
            raise ValidationError({"size": f"A {self.kind} rule watches one size."})
        if self.binary and self.size not in ("", self.Size.BINARY):
            raise ValidationError({"binary": "For one binary, the size must be binary."})
        if self.binary:
            self.size = self.Size.BINARY
        if self.limit:
            with invalid_field("limit"):
                require_unit(self.limit)
                applies_to = parse_limit(self.limit, cast(Quantity, self.size) or None).applies_to
            self.size = "binary" if applies_to == "span" else applies_to
        self.size = self.size or self.default_size

    @property
    def default_size(self) -> str:
        return self.Size.BOTH if RULE_KINDS[self.kind].watches_both_sizes else self.Size.DOWNLOAD

    @property
    def other_sizes(self) -> list[str]:
        """Those that can be chosen, in place of the default."""
        return [s for s in self.Size.values if s != self.Size.BOTH]

    @property
    def chosen_size(self) -> str:
        """Empty where the size only follows from the kind, the limit or the binary."""
        follows = self.binary or self.limit.strip().lower() in LIMITS
        return "" if follows or self.size == self.default_size else self.size

    def twin(self) -> "Rule | None":
        """Another rule that watches exactly the same, and would double each incident."""

        def watched(rule: Rule) -> tuple[object, ...]:
            where = ({*rule.variants}, {*rule.files}, {*rule.archs}, rule.only_on_pypi)
            settings = rule.settings
            return (
                replace(settings, id=0, limit=None),
                settings.limit and settings.limit.bytes,
                where,
            )

        others = self.project.rules.filter(kind=self.kind, enabled=True).exclude(pk=self.pk)
        return next((r for r in others if self.enabled and watched(r) == watched(self)), None)

    @classmethod
    def add(cls, project: Project, kind: str, **values: object) -> None:
        rule = cls(project=project, kind=kind, **values)
        rule.clean()
        rule.save()

    def covers(self, series: "Series", filename: str = "") -> bool:
        """By its variant, and by the name of one file: by default, its newest."""
        if not covers_variant(self.variants, series.variant):
            return False
        wanted = [glob for glob in self.files if not glob.startswith("!")]
        left_out = [glob[1:] for glob in self.files if glob.startswith("!")]
        name = filename or (series.newest_filename if self.files else "")
        return (not wanted or selects(wanted, name)) and not selects(left_out, name)

    @property
    def settings(self) -> Settings:
        both_sizes = self.size == self.Size.BOTH
        quantity = "download" if both_sizes else cast(Quantity, self.size)
        limit = parse_limit(self.limit, quantity) if self.limit else None
        return Settings(
            id=self.pk or 0,
            kind=self.kind,
            gauge=Gauge(limit.applies_to if limit else quantity, self.binary),
            min_bytes=self.min_bytes or 0,
            min_percent=self.min_percent or 0,
            limit=limit,
            warn_percent=self.warn_percent or 0,
            days=self.days or 0,
            builds=self.builds or 0,
            both_sizes=both_sizes,
        )

    @property
    def text(self) -> str:
        text = RULE_KINDS[self.kind].text(self.settings)
        if self.archs:
            text = f"a build needs {join_words(self.archs)} to ship"
        if self.only_on_pypi:
            text += ", for packages on PyPI that have never been past it"
        where = [*self.variants, *(re.sub("^!", "not ", glob) for glob in self.files)]
        return f"{text} (in {join_words(where)})" if where else text

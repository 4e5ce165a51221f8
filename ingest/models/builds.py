"""Series, builds, and the small breakdowns that charts read."""

from datetime import date
from functools import cached_property

from django.db import models
from django.utils import timezone

from ingest.models.projects import Channel, Project, Source
from ingest.models.queued import QueuedRow
from sizetrack.model.quantities import Quantity
from sizetrack.naming.order import moment_of
from sizetrack.watch.points import Mark, Track

SERIES_KEY = ("package", "channel", "variant", "python", "os", "cpu", "format")
# Positions that lie before and after those of all builds.
FROM_THE_START, FROM_THE_END = "", "9"
_UNMEASURED = ("queued", "running", "failed")


class Series(models.Model):
    Channel = Channel

    project = models.ForeignKey(Project, models.CASCADE, related_name="series")
    package = models.CharField(max_length=100)
    channel = models.CharField(max_length=10, choices=Channel)
    variant = models.CharField(max_length=60)
    python = models.CharField(max_length=30)
    os = models.CharField(max_length=30)
    cpu = models.CharField(max_length=30)
    format = models.CharField(max_length=10)

    # Kept by `refresh_series`, so that no overview has to walk the history.
    latest = models.ForeignKey("Build", models.SET_NULL, null=True, related_name="+")
    recent = models.JSONField(default=list)  # id, download and installed bytes; oldest first
    first_position = models.CharField(max_length=160, blank=True)
    # The position from which the rules must see it again. Empty is the start, and null nowhere.
    review_from = models.CharField(max_length=160, null=True)  # noqa: DJ001
    forerunner = models.BigIntegerField(null=True)  # the build that its first was reviewed against
    retired_at = models.DateTimeField(null=True)
    is_under_pypi_limit = models.BooleanField(default=False)  # see ingest.judging.pypi
    rearranged = models.BooleanField(default=False)  # builds moved in or out since its last review

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", *SERIES_KEY], name="one_series")]

    @cached_property
    def newest_filename(self) -> str:
        published = self.builds.filter(candidate=False).values_list("filename", flat=True)
        newest = ("-position", "-id")
        built = published.order_by(*newest).first()
        listed = built or self.outlines.order_by(*newest).values_list("path", flat=True).first()
        return (listed or "").rpartition("/")[2]

    def key(self, prefix: str = "", **changed: str | None) -> dict[str, object]:
        """The filter that finds it, or its like in which some parts differ. None is any value."""
        own = {name: getattr(self, name) for name in ("project_id", *SERIES_KEY)}
        return {prefix + k: value for k, value in (own | changed).items() if value is not None}

    @property
    def track(self) -> Track:
        latest = self.latest.mark if self.latest else None
        nightly = self.channel == self.Channel.NIGHTLY
        return Track(self.pk, self.variant, nightly, latest, self.retired_at is not None)

    @property
    def platform(self) -> str:
        return "any" if self.os == self.cpu else f"{self.os}-{self.cpu}"

    @property
    def facets(self) -> dict[str, str]:
        names = ("package", "variant", "python", "platform", "format")
        return {name: getattr(self, name) for name in names}

    @property
    def label(self) -> str:
        return " ".join(part for part in self.facets.values() if part not in ("any", "whl"))


class BuildQuerySet(models.QuerySet["Build"]):
    def history(self) -> "BuildQuerySet":
        """What charts and rules see, oldest first."""
        # Asked for `measured`, SQLite would walk the index of states, which is nearly every row.
        return (
            self.exclude(state__in=_UNMEASURED).filter(candidate=False).order_by("position", "id")
        )

    def unmeasured(self) -> "BuildQuerySet":
        return self.filter(state__in=_UNMEASURED)

    def leading_to(self, position: str) -> "BuildQuerySet":
        """Without the patches to branches that end before that position."""
        return self.filter(models.Q(overtaken_by="") | models.Q(overtaken_by__gt=position))

    def last_hash_at(self, path: str) -> str | None:
        """Of the bytes that were last measured under a path."""
        hashed = self.filter(path=path).exclude(sha256="").order_by("id")
        return hashed.values_list("sha256", flat=True).last()

    def due(self) -> "BuildQuerySet":
        """Waiting for a worker, or in a worker's hands."""
        return self.filter(due_at__lte=timezone.now())


class Build(QueuedRow):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        MEASURED = "measured"
        FAILED = "failed"

    source = models.ForeignKey(Source, models.CASCADE, related_name="builds")
    series = models.ForeignKey(Series, models.CASCADE, related_name="builds", db_index=False)
    path = models.CharField(max_length=600)
    sha256 = models.CharField(max_length=64, blank=True)
    filename = models.CharField(max_length=255)
    url = models.TextField(blank=True)  # or a path, or a name in storage; never shown
    published_hashes = models.JSONField(default=dict)
    published_bytes = models.BigIntegerField(null=True)
    version = models.CharField(max_length=100)
    position = models.CharField(max_length=160)  # see sizetrack.naming.order
    flavour = models.CharField(max_length=60, blank=True)  # see sizetrack.naming.filenames.Name
    follows = models.DateField(null=True)  # likewise
    overtaken_by = models.CharField(max_length=160, blank=True)  # see sizetrack.watch.points.Mark
    day: "models.DateField[date, date]" = models.DateField()  # built, else uploaded, else seen
    uploaded_at = models.DateTimeField(null=True)
    seen_at = models.DateTimeField(default=timezone.now)
    yanked = models.BooleanField(default=False)
    candidate = models.BooleanField(default=False)
    backfill = models.BooleanField(default=False)  # found as history, so it never alerts
    judged = models.BooleanField(default=False)  # the rules have seen it
    after_skipped = models.BooleanField(
        default=False
    )  # the file before it is listed, and not taken

    # A person let it ship, whatever the gate says of it.
    accepted_at = models.DateTimeField(null=True)
    accepted_by = models.CharField(max_length=200, blank=True)
    accepted_reason = models.TextField(blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    stage = models.CharField(max_length=20, blank=True)
    progress = models.FloatField(default=0)

    measured_at = models.DateTimeField(null=True)
    analyser = models.CharField(max_length=255, blank=True)
    commit = models.CharField(max_length=255, blank=True)
    download_bytes = models.BigIntegerField(null=True)
    installed_bytes = models.BigIntegerField(null=True)
    binary_bytes = models.BigIntegerField(null=True)  # the largest binary
    span_bytes = models.BigIntegerField(null=True)  # the largest mapped span
    footprint_bytes = models.BigIntegerField(null=True)  # to download, with its dependencies
    archs = models.TextField(blank=True)  # separated by spaces
    own_archs = models.TextField(blank=True)
    gaps = models.TextField(blank=True, default="")  # see `sizetrack.model.gpus.gaps`
    has_detail = models.BooleanField(default=False)

    objects = BuildQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source", "path", "sha256"],
                condition=~models.Q(sha256=""),
                name="one_build",
            )
        ]
        indexes = [
            models.Index(fields=["series", "position", "id"], name="build_order"),
            # Partial, so that claiming and the activity page do not slow as history grows.
            models.Index(
                fields=["backfill", "id"],
                condition=models.Q(due_at__isnull=False),
                name="build_queue",
            ),
            models.Index(
                fields=["series"], condition=models.Q(judged=False), name="build_unjudged"
            ),
            models.Index(
                fields=["sha256"],
                condition=models.Q(accepted_at__isnull=False),
                name="build_accepted",
            ),
            # It alone answers how many builds some series have, and of which versions.
            models.Index(
                fields=["series", "day", "version", "id"],
                condition=~models.Q(state__in=_UNMEASURED) & models.Q(candidate=False),
                name="build_history",
            ),
            models.Index(fields=["state", "measured_at"], name="build_state"),
            models.Index(fields=["version"], name="build_version"),
            models.Index(fields=["position", "id"], name="build_newest"),
        ]

    @property
    def moment(self) -> str:
        return moment_of(self.position)

    @property
    def mark(self) -> Mark:
        return Mark(self.position, self.pk, self.day, self.overtaken_by)

    @property
    def news_day(self) -> date:
        """The day that silence is counted from."""
        return self.day if self.backfill else max(self.day, self.seen_at.date())

    @property
    def sizes(self) -> dict[Quantity, int]:
        sizes: dict[Quantity, int] = {
            "download": self.download_bytes or 0,
            "installed": self.installed_bytes or 0,
            "binary": self.binary_bytes or 0,
            "span": self.span_bytes or 0,
        }
        if self.footprint_bytes is not None:
            sizes["footprint"] = self.footprint_bytes
        return sizes

    def neighbour(self, later: bool = False) -> "Build | None":
        """The measured build just before this one in its series, or just after."""
        beyond, within = ("gt", "gte") if later else ("lt", "lte")
        builds = Build.objects.history().filter(
            models.Q(**{f"position__{beyond}": self.position})
            | models.Q(**{f"id__{beyond}": self.pk}),
            series=self.series_id,
            **{f"position__{within}": self.position},
        )
        return builds.first() if later else builds.leading_to(self.position).last()


class Breakdown(models.Model):
    """One build by one dimension: each name maps to its installed and download bytes."""

    COLUMNS = {"installed": 0, "download": 1}

    class Dimension(models.TextChoices):
        ARCH = "arch"
        SECTION = "section"
        COMPONENT = "component"
        BINARY = "binary"
        PACKAGE = "package"  # it sums to the footprint

    build = models.ForeignKey(Build, models.CASCADE, related_name="breakdowns", db_index=False)
    dimension = models.CharField(max_length=10, choices=Dimension)
    sizes = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["build", "dimension"], name="one_breakdown")]

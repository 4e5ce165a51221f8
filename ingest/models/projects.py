"""Projects, their sources, and what those sources have listed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models, transaction
from django.utils import timezone

from ingest.models.queued import QueuedRow
from sizetrack.errors import SizetrackError
from sizetrack.model.signatures import load_signatures
from sizetrack.remote.listing.skipping import describe_skipped
from sizetrack.remote.net.addresses import host_of, redact
from sizetrack.sizes import format_size

# More of a source's past than this is downloaded only after a yes.
DOWNLOAD_BOUND = 10 * 10**9
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]*"
validate_name = RegexValidator(
    rf"\A{NAME_PATTERN}\Z", "Use letters, digits, dots, hyphens and underscores."
)


@contextmanager
def invalid_field(field: str) -> Iterator[None]:
    """Blame a field for the library's errors."""
    try:
        yield
    except SizetrackError as error:
        raise ValidationError({field: str(error)}) from None


@contextmanager
def blaming(field: str, option: str) -> Iterator[None]:
    """An error names the option that was given, and not the column that holds it."""
    try:
        yield
    except ValidationError as error:
        problems = error.message_dict.items()
        raise ValidationError({option if k == field else k: v for k, v in problems}) from None


def require_address(field: str, address: str) -> None:
    try:
        if address:
            host_of(address)
    except SizetrackError:  # its message would quote the address, which may hold a secret
        raise ValidationError({field: "This is not an http or https address."}) from None


def require_public_address(field: str, address: str) -> None:
    require_address(field, address)
    if "@" in urlsplit(address).netloc or (field == "repository" and address != redact(address)):
        raise ValidationError({field: "Give the plain address: it is shown to all."})


class Project(models.Model):
    name = models.CharField(max_length=100, unique=True, validators=[validate_name])
    repository = models.CharField(max_length=500, blank=True)
    clone = models.CharField(max_length=1000, blank=True)  # a path; set on the command line only
    signatures = models.TextField(max_length=100_000, blank=True)
    # Its messages go to SIZETRACK_SLACK_WEBHOOK_URL, which the process in hand may lack.
    uses_default_slack = models.BooleanField(default=False)
    digest = models.BooleanField(default=False)  # sent weekly
    digest_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def clean(self) -> None:
        require_public_address("repository", self.repository)
        with invalid_field("signatures"):
            load_signatures(self.signatures)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """A transaction in which nobody else queues its builds or edits its incidents."""
        with transaction.atomic():
            list(Project.objects.select_for_update(no_key=True).filter(pk=self.pk).values("pk"))
            yield


class Channel(models.TextChoices):
    NIGHTLY = "nightly"
    RELEASE = "release"


class SourceQuerySet(models.QuerySet["Source"]):
    def listed(self) -> "SourceQuerySet":
        """Without the one that pushed builds belong to."""
        return self.exclude(kind=Source.Kind.PUSH)

    def pollable(self) -> "SourceQuerySet":
        return self.listed().filter(enabled=True)


class Source(QueuedRow):
    class Kind(models.TextChoices):
        INDEX = "index"
        LINKS = "links"
        CONDA = "conda"
        FOLDER = "folder"
        PUSH = "push"

    project = models.ForeignKey(Project, models.CASCADE, related_name="sources")
    kind = models.CharField(max_length=10, choices=Kind)
    # May hold credentials: show `address` instead. Empty for an index means pip's.
    location = models.CharField(max_length=2000, blank=True)
    packages = models.JSONField(default=list, blank=True)
    match = models.CharField(max_length=500, blank=True)
    last = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(100_000)]
    )
    since = models.DateField(null=True, blank=True)
    channel = models.CharField(max_length=10, choices=Channel, blank=True)  # empty: by each name
    releases_only = models.BooleanField(default=False)
    skips_retired = models.BooleanField(default=False)  # no history of variants that have ended
    footprints = models.BooleanField(default=False)  # resolve the dependencies of its wheels
    outlined = models.BooleanField(default=False)  # chart all its past, and measure its jumps
    enabled = models.BooleanField(default=True)
    allowance = models.BigIntegerField(  # the bytes of its past that may still be downloaded
        default=DOWNLOAD_BOUND, validators=[MinValueValidator(0), MaxValueValidator(2**50)]
    )

    due_at = models.DateTimeField(null=True, default=timezone.now)
    polled_at = models.DateTimeField(null=True, blank=True)
    listed_at = models.DateTimeField(null=True, blank=True)  # the last poll that gave a list
    matched = models.PositiveIntegerField(default=0)
    skipped = models.JSONField(default=dict, blank=True)  # counts of files, by a key of SKIPS
    held_bytes = models.BigIntegerField(
        default=0
    )  # of its past, for which the allowance is too small
    warning = models.TextField(blank=True)
    digest = models.CharField(max_length=64, blank=True)  # of the last listing and these settings

    objects = SourceQuerySet.as_manager()

    @property
    def failures(self) -> int:
        """Polls in a row that have failed."""
        return max(self.attempts - bool(self.lease), 0)

    @property
    def is_being_listed(self) -> bool:
        """It is new or was changed, so any error is of its old settings."""
        is_due = self.due_at is not None and self.due_at <= timezone.now()
        return self.enabled and self.kind != self.Kind.PUSH and self.listed_at is None and is_due

    @property
    def address(self) -> str:
        unset = "pushed builds" if self.kind == self.Kind.PUSH else "pip's index"
        return redact(self.location) or unset

    @property
    def label(self) -> str:
        return f"{', '.join(self.packages)} at {self.address}" if self.packages else self.address

    @property
    def skipped_text(self) -> str:
        return describe_skipped(self.skipped)

    @property
    def held_text(self) -> str:
        return self.ask_for(self.held_bytes) if self.held_bytes else ""

    def ask_for(self, size: int) -> str:
        """How to allow a download of its past."""
        command = f"sizetrack source {self.project.name} {self.pk} --allow-download"
        return (
            f"Downloading {format_size(size)} more of its past needs a yes: "
            f"`{command} {ceil(size / 10**6)}MB`."
        )

    def clean(self) -> None:
        if self.kind in (self.Kind.LINKS, self.Kind.CONDA) or (
            self.kind == "index" and self.location
        ):
            with invalid_field("location"):
                host_of(self.location)
        if self.kind in (self.Kind.INDEX, self.Kind.CONDA) and not self.packages:
            raise ValidationError({"packages": "Name at least one package."})
        if self.footprints and self.kind == self.Kind.CONDA:
            raise ValidationError({"footprints": "Only wheels have footprints."})
        if self.releases_only and self.channel == Channel.NIGHTLY:
            raise ValidationError({"channel": "A source of releases only holds no nightlies."})
        for package in self.packages:
            if len(package) > 100 or not re.fullmatch(NAME_PATTERN, package):
                raise ValidationError({"packages": f"{package[:100]!r} is not a package name."})


class SeenFile(models.Model):
    """A listed file. It outlives its build, so that a deleted build is not fetched again."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="seen")
    path = models.CharField(max_length=600)
    stamp = models.CharField(max_length=300)  # what the listing says of its content
    taken = models.BooleanField()  # false if it was older than the source's bounds
    remote = models.JSONField(null=True)  # what the server said when it was downloaded

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "path"], name="one_seen_file")]


class Repodata(models.Model):
    """The wanted records of a conda channel, so that one download serves every project."""

    key = models.CharField(max_length=64, unique=True)
    url = models.TextField()
    validators = models.JSONField()
    base_url = models.TextField(blank=True)
    records = models.JSONField()  # by package, then by file name

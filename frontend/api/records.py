"""What can only be read: series, builds, incidents and deliveries."""

from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from frontend.api.schema import document, list_of
from frontend.queries.incidents import variants_hit
from frontend.queries.series import Standing, standings
from ingest.alerts.message import Message
from ingest.judging.spared import spared_variants
from ingest.models import Announcement, Build, Delivery, Hit, Incident, Series
from ingest.models.builds import SERIES_KEY
from sizetrack.model.comparison import Cause
from sizetrack.model.limits import Headroom
from sizetrack.watch.life import REASONS


class BuildSerializer(serializers.ModelSerializer[Build]):
    project = serializers.CharField(source="series.project.name")
    package = serializers.CharField(source="series.package")
    variant = serializers.CharField(source="series.variant")
    archs = serializers.SerializerMethodField()

    class Meta:
        model = Build
        fields = [
            *("id", "project", "series", "package", "variant", "filename", "version", "day"),
            *("state", "stage", "progress", "attempts", "error", "download_bytes"),
            *("installed_bytes", "binary_bytes", "archs", "commit", "sha256", "analyser"),
            *("has_detail", "candidate", "yanked", "uploaded_at", "seen_at", "measured_at"),
            *("footprint_bytes", "accepted_at", "accepted_by", "accepted_reason"),
        ]
        validators: list[Any] = []

    def get_archs(self, build: Build) -> list[str]:
        return build.archs.split()


class SeriesSerializer(serializers.ModelSerializer[Series]):
    project = serializers.CharField(source="project.name")
    name = serializers.CharField(source="label")
    latest = BuildSerializer(allow_null=True)
    download_change = serializers.SerializerMethodField()
    installed_change = serializers.SerializerMethodField()
    headroom = serializers.SerializerMethodField()
    open_incidents = serializers.SerializerMethodField()

    class Meta:
        model = Series
        fields = [
            "id",
            "project",
            "name",
            *SERIES_KEY,
            "latest",
            "download_change",
            "installed_change",
            "headroom",
            "open_incidents",
            "retired_at",
        ]
        validators: list[Any] = []

    def to_representation(self, instance: Series) -> dict[str, Any]:
        self._standing = self._standings[instance.pk]
        return super().to_representation(instance)

    @cached_property
    def _standings(self) -> dict[int, Standing]:
        shown: Any = self.parent.instance if self.parent else [self.instance]
        return {standing.series.pk: standing for standing in standings(shown)}

    def get_download_change(self, series: Series) -> int | None:
        return self._standing.change("download")

    def get_installed_change(self, series: Series) -> int | None:
        return self._standing.change("installed")

    @extend_schema_field(list_of(Headroom))
    def get_headroom(self, series: Series) -> list[Headroom]:
        return self._standing.headroom

    def get_open_incidents(self, series: Series) -> list[int]:
        return self._standing.incidents


class HitSerializer(serializers.ModelSerializer[Hit]):
    cause = serializers.DictField(child=serializers.CharField(), help_text="The largest, by size.")
    recovered = serializers.BooleanField()

    class Meta:
        model = Hit
        fields = [
            *("series", "good", "bad", "before", "after", "cause"),
            *("recovered", "recovered_by", "withdrawn"),
        ]


class AnnouncementSerializer(serializers.ModelSerializer[Announcement]):
    destination = serializers.CharField(source="delivery.destination")
    state = serializers.CharField(source="delivery.state")
    title = serializers.CharField(source="delivery.message.title")
    sent_at = serializers.DateTimeField(source="delivery.sent_at", allow_null=True)

    class Meta:
        model = Announcement
        fields = ["delivery", "destination", "state", "title", "sent_at"]


class BuildSummarySerializer(serializers.ModelSerializer[Build]):
    class Meta:
        model = Build
        fields = ["id", "filename", "version", "day", "commit"]


class IncidentSerializer(serializers.ModelSerializer[Incident]):
    project = serializers.CharField(source="project.name")
    variants = serializers.SerializerMethodField()
    spared = serializers.SerializerMethodField()
    last_good = BuildSummarySerializer(source="lead.good", allow_null=True, default=None)
    first_bad = BuildSummarySerializer(source="lead.bad", allow_null=True, default=None)
    causes = serializers.SerializerMethodField()
    hits = HitSerializer(many=True)
    announcements = AnnouncementSerializer(many=True)
    reason = serializers.ChoiceField(list(REASONS), help_text="Why it is in that state.")
    reason_text = serializers.CharField()
    plan = serializers.ListField(child=serializers.CharField(), help_text="For a ceiling.")
    suspects = serializers.ListField(
        child=serializers.DictField(child=serializers.CharField(allow_blank=True)),
        help_text="If the project has a clone: each one's commit, subject, reason and url.",
    )

    class Meta:
        model = Incident
        fields = [
            *("id", "project", "kind", "title", "state", "historic", "day", "rule", "rule_text"),
            *("variants", "spared", "last_good", "first_bad", "summary", "causes", "hits"),
            *("opened_at", "recovered_at", "accepted_at", "accepted_by", "accepted_reason"),
            *("reason", "reason_text", "announcements", "plan", "suspects", "suspects_note"),
            *("owner", "ticket"),
        ]

    @cached_property
    def _spared(self) -> dict[int, list[str]]:
        shown: Any = self.parent.instance if self.parent else [self.instance]
        return spared_variants(list(shown))

    def get_variants(self, incident: Incident) -> list[str]:
        return variants_hit(incident)

    def get_spared(self, incident: Incident) -> list[str]:
        return self._spared[incident.pk]

    @extend_schema_field(list_of(Cause))
    def get_causes(self, incident: Incident) -> Any:
        return incident.causes


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    project = serializers.CharField(source="project.name")
    message = serializers.SerializerMethodField()

    class Meta:
        model = Delivery
        fields = [
            "id",
            "project",
            "destination",
            "state",
            "attempts",
            "error",
            "message",
            "created_at",
            "sent_at",
        ]

    @extend_schema_field(document(Message))
    def get_message(self, delivery: Delivery) -> Any:
        return delivery.message

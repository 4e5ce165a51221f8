"""Outlines have a route of their own, so that no list of builds ever holds one."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.lists import OutlineFilter
from frontend.api.parameters import BoundsQuery
from frontend.api.records import BuildSerializer
from frontend.api.serializers import checked
from frontend.queries.finding import ID
from frontend.queries.history import FileHistory
from ingest.intake.outlines import queue
from ingest.models import OutlinedFile, Project
from sizetrack.sizes import MAX_BYTES


def _ids(**options: Any) -> serializers.ListField:
    child = serializers.IntegerField(min_value=0, max_value=MAX_BYTES)
    return serializers.ListField(child=child, max_length=10_000, **options)


class OutlineSerializer(serializers.ModelSerializer[OutlinedFile]):
    project = serializers.CharField(source="series.project.name")
    variant = serializers.CharField(source="series.variant")
    filename = serializers.CharField()

    class Meta:
        model = OutlinedFile
        fields = [
            *("id", "project", "series", "variant", "filename", "version", "day"),
            *("download_bytes", "installed_bytes", "error", "build"),
        ]


class RangeSerializer(BoundsQuery):
    series = _ids(min_length=1)
    version = serializers.CharField(default="", allow_blank=True, max_length=100)
    ids = _ids(default=list, help_text="Only these.")
    yes = serializers.BooleanField(default=False, help_text="To a download of over 10 GB.")


class QueuedSerializer(serializers.Serializer[Any]):
    files = serializers.IntegerField()
    bytes = serializers.IntegerField(help_text="To download, as far as their sizes are known.")


class Outlines(viewsets.ReadOnlyModelViewSet[OutlinedFile]):
    """A listed file whose sizes come from its directory. `build` is set once it is queued."""

    queryset = OutlinedFile.objects.select_related("series__project").order_by("-position", "-id")
    serializer_class = OutlineSerializer
    filterset_class = OutlineFilter
    lookup_value_regex = ID

    @extend_schema(request=None, responses={202: BuildSerializer})
    @action(["POST"], True)
    def measure(self, request: Request, pk: str) -> Response:
        """Have it downloaded and measured in full."""
        with self.get_object().series.project.locked():
            build = queue(self.get_object())
        return Response(BuildSerializer(build).data, 202)

    @extend_schema(
        operation_id="outlines_measure_range",
        request=RangeSerializer,
        responses={202: QueuedSerializer},
    )
    @action(["POST"], False, "measure", "measure-range")
    def measure_range(self, request: Request) -> Response:
        """Have all outlines of these series measured, within the bounds that are given."""
        form = checked(RangeSerializer, request)
        asked = form.validated_data
        bounds = {name: asked[name] for name in ("since", "until", "first", "last")}
        history = FileHistory.of(asked["series"]).within(**bounds)
        history = history.where(version=asked["version"]) if asked["version"] else history
        history = history.only([], asked["ids"]) if asked["ids"] else history
        found = history.unmeasured()
        if found.is_large and not asked["yes"]:
            raise ValidationError(
                {"yes": f"This would download {found.download}. Say yes to that."}
            )
        unasked = history.outlines.filter(build=None).order_by("-position")
        for project in Project.objects.filter(pk__in=unasked.values("series__project")):
            with project.locked():
                for outline in unasked.filter(series__project=project):
                    queue(outline)
        return Response({"files": found.unasked, "bytes": found.unasked_bytes}, 202)

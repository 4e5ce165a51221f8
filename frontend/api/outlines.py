"""Outlines have a route of their own, so that no list of builds ever holds one."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.lists import OutlineFilter
from frontend.api.records import BuildSerializer
from ingest.intake.outlines import queue
from ingest.models import OutlinedFile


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


class Outlines(viewsets.ReadOnlyModelViewSet[OutlinedFile]):
    """A listed file whose sizes come from its directory. `build` is set once it is queued."""

    queryset = OutlinedFile.objects.select_related("series__project").order_by("-position", "-id")
    serializer_class = OutlineSerializer
    filterset_class = OutlineFilter
    lookup_value_regex = "[0-9]{1,18}"

    @extend_schema(request=None, responses={202: BuildSerializer})
    @action(["POST"], True)
    def measure(self, request: Request, pk: str) -> Response:
        """Have it downloaded and measured in full."""
        with self.get_object().series.project.locked():
            build = queue(self.get_object())
        return Response(BuildSerializer(build).data, 202)

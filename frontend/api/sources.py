"""Sources, and adding them as `sizetrack track` does."""

from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from msgspec import Struct
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.lists import SourceFilter
from frontend.api.projects import METHODS
from frontend.api.schema import document
from frontend.api.serializers import SourceSerializer, TrackSerializer
from ingest.intake import polling, selection
from ingest.intake.tracking import plan_sources, track
from ingest.models import Source
from ingest.pipeline import catch_up
from ingest.storage.store import delete_source

ID = "[0-9]{1,18}"


class PreviewFile(Struct, frozen=True):
    filename: str
    variant: str
    bytes: int | None


class Preview(Struct, frozen=True):
    text: str
    files: list[PreviewFile]
    errors: list[str]


class Sources(viewsets.ModelViewSet[Source]):
    """Deleting a source deletes its builds; to keep them, switch `enabled` off."""

    queryset = Source.objects.select_related("project").order_by("id")
    serializer_class = SourceSerializer
    filterset_class = SourceFilter
    lookup_value_regex = ID
    http_method_names = METHODS

    def perform_update(self, serializer: serializers.BaseSerializer[Source]) -> None:
        """What wider filters bring in is history, as on a first sync."""
        refiltered = serializer.initial_data.keys() & {"location", "packages", "match"}
        afresh = {"listed_at": None} if refiltered else {}
        catch_up(serializer.save(due_at=timezone.now(), **afresh).project)

    def perform_destroy(self, instance: Source) -> None:
        delete_source(instance)
        catch_up(instance.project)

    @extend_schema(
        request=TrackSerializer, responses={201: SourceSerializer(many=True)}, filters=False
    )
    @action(["POST"], False, pagination_class=None)
    def track(self, request: Request) -> Response:
        """Add a preset's sources or a single one, and the project if it is new."""
        name, repository, options = _options(request)
        sources = track(name, plan_sources(**options), repository, options["preset"])
        return Response(SourceSerializer(sources, many=True).data, status=201)

    @extend_schema(request=TrackSerializer, responses={200: document(Preview)})
    @action(["POST"], False)
    def preview(self, request: Request) -> Response:
        """What `track` would download first. Nothing is saved or downloaded."""
        found, errors = polling.preview(plan_sources(**_options(request)[2]))
        files = [
            PreviewFile(file.entry.filename, file.name.variant, file.entry.size) for file in found
        ]
        return Response(Preview(selection.describe([file.bytes for file in files]), files, errors))


def _options(request: Request) -> tuple[str, str, dict[str, Any]]:
    form = TrackSerializer(data=request.data)
    form.is_valid(raise_exception=True)
    options = dict(form.validated_data)
    return options.pop("project"), options.pop("repository"), options

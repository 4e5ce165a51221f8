"""Sources, and adding them as `sizetrack track` does."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.lists import SourceFilter
from frontend.api.projects import METHODS
from frontend.api.schema import document
from frontend.api.serializers import SourceSerializer, TrackSerializer
from ingest.intake.previewing import Preview, preview
from ingest.intake.tracking import edit_source, plan_sources, track, watch_footprints
from ingest.models import Source
from ingest.pipeline import catch_up
from ingest.storage.store import delete_source

ID = "[0-9]{1,18}"


class Sources(viewsets.ModelViewSet[Source]):
    """Deleting a source deletes its builds; to keep them, switch `enabled` off."""

    queryset = Source.objects.select_related("project").order_by("id")
    serializer_class = SourceSerializer
    filterset_class = SourceFilter
    lookup_value_regex = ID
    http_method_names = METHODS

    def perform_create(self, serializer: serializers.BaseSerializer[Source]) -> None:
        is_bounded = any(serializer.validated_data.get(bound) for bound in ("last", "since"))
        watch_footprints(serializer.save(outlined=not is_bounded))

    def perform_update(self, serializer: serializers.BaseSerializer[Source]) -> None:
        source = cast(Source, serializer.instance)
        edit_source(source, serializer.validated_data)
        catch_up(source.project)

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
        return Response(preview(plan_sources(**_options(request)[2])))


def _options(request: Request) -> tuple[str, str, dict[str, Any]]:
    form = TrackSerializer(data=request.data)
    form.is_valid(raise_exception=True)
    options = dict(form.validated_data)
    return options.pop("project"), options.pop("repository"), options

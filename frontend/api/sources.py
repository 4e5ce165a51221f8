"""Sources, and adding them as `sizetrack track` does."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.lists import METHODS, SourceFilter
from frontend.api.schema import document
from frontend.api.serializers import SourceSerializer, TrackSerializer, checked
from frontend.queries.finding import ID
from ingest.intake.handing_over import hand_over
from ingest.intake.planning import plan_sources
from ingest.intake.previewing import Preview, approve, preview
from ingest.intake.tracking import edit_source, track, watch_footprints
from ingest.models import Source
from ingest.pipeline import catch_up
from ingest.storage.deleting import delete_source


class Sources(viewsets.ModelViewSet[Source]):
    """Deleting a source deletes the builds that no other lists; to keep all, switch it off."""

    queryset = Source.objects.select_related("project").order_by("id")
    serializer_class = SourceSerializer
    filterset_class = SourceFilter
    lookup_value_regex = ID
    http_method_names = METHODS

    def perform_create(self, serializer: serializers.BaseSerializer[Source]) -> None:
        source = cast(SourceSerializer, serializer).draft
        source.outlined = not (source.last or source.since)
        if "allowance" not in serializer.initial_data:
            approve([source], preview([source]), yes=False)
        watch_footprints(serializer.save(outlined=source.outlined, allowance=source.allowance))

    def perform_update(self, serializer: serializers.BaseSerializer[Source]) -> None:
        source = cast(Source, serializer.instance)
        edit_source(source, serializer.validated_data)
        catch_up(source.project)

    def perform_destroy(self, instance: Source) -> None:
        hand_over(instance)
        delete_source(instance)
        catch_up(instance.project)

    @extend_schema(
        request=TrackSerializer, responses={201: SourceSerializer(many=True)}, filters=False
    )
    @action(["POST"], False, pagination_class=None)
    def track(self, request: Request) -> Response:
        """Add a preset's sources or a single one, and the project if it is new."""
        options = checked(TrackSerializer, request).validated_data
        sources = _planned(options)
        approve(sources, preview(sources), options["yes"])
        sources = track(options["project"], sources, options["repository"], options["preset"])
        return Response(SourceSerializer(sources, many=True).data, status=201)

    @extend_schema(request=TrackSerializer, responses={200: document(Preview)})
    @action(["POST"], False)
    def preview(self, request: Request) -> Response:
        """What `track` would download first. Nothing is saved or downloaded."""
        return Response(preview(_planned(checked(TrackSerializer, request).validated_data)))


def _planned(options: dict[str, Any]) -> list[Source]:
    others = ("repository", "yes")
    return plan_sources(**{name: value for name, value in options.items() if name not in others})

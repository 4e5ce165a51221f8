"""Series: their history, latest build and badge."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api import parameters
from frontend.api.formats import CSV, SVG, JSONRenderer
from frontend.api.lists import PAGING, HistoryPages, SeriesFilter
from frontend.api.records import BuildSerializer, SeriesSerializer
from frontend.api.schema import page_of
from frontend.badges import badge_of
from frontend.queries.finding import ID, find_build
from frontend.queries.history import FileHistory
from frontend.queries.series import HistoryPoint, history_points, listed_series
from frontend.spreadsheets import csv_response
from ingest.judging.retiring import retire
from ingest.models import Series
from sizetrack.model.report import Size


class SeriesList(viewsets.ReadOnlyModelViewSet[Series]):
    """Builds that belong on one line of a chart."""

    queryset = listed_series()
    serializer_class = SeriesSerializer
    filterset_class = SeriesFilter
    lookup_value_regex = ID

    @extend_schema(
        parameters=[parameters.HistoryQuery, *PAGING],
        responses={
            (200, "application/json"): page_of(HistoryPoint),
            (200, "text/csv"): OpenApiTypes.STR,
        },
    )
    @action(
        ["GET"],
        True,
        renderer_classes=[JSONRenderer, CSV],
        filter_backends=[],
    )
    def history(self, request: Request, pk: str) -> HttpResponse:
        """Measured builds in order. The CSV is not paged, and has a row for each build and name."""
        query = parameters.HistoryQuery.read(request)
        builds = (
            FileHistory.of([self.get_object()])
            .within(query["since"], query["until"])
            .measured.history()
        )
        builds = builds.only(
            "version",
            "day",
            "commit",
            "download_bytes",
            "installed_bytes",
            "footprint_bytes",
            "series",
        )
        builds = builds.reverse() if query["ordering"].startswith("-") else builds
        if request.accepted_renderer.format == "json":
            page = HistoryPages()
            return page.get_paginated_response(
                history_points(page.paginate_queryset(builds, request) or [], query["by"])
            )
        rows = (
            [
                point.build,
                point.version,
                point.day,
                point.commit,
                name,
                size.download_bytes,
                size.bytes,
            ]
            for point in history_points(list(builds), query["by"])
            for name, size in (
                point.sizes or {"total": Size(point.installed_bytes, point.download_bytes)}
            ).items()
        )
        headers = ["build", "version", "day", "commit", "name", "download_bytes", "installed_bytes"]
        return csv_response(f"series-{pk}-{query['by']}", headers, rows)

    @extend_schema(request=None)
    @action(["POST"], True)
    def retire(self, request: Request, pk: str) -> Response:
        """It holds nothing open and is not missed, until it has a new build."""
        retire(self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(["POST"], True)
    def restore(self, request: Request, pk: str) -> Response:
        """Watch a retired series again."""
        retire(self.get_object(), retired=False)
        return self.retrieve(request)

    @extend_schema(responses=BuildSerializer)
    @action(["GET"], True)
    def latest(self, request: Request, pk: str) -> Response:
        """Its latest measured build. `latest-ID` stands for it wherever a build's id can."""
        return Response(BuildSerializer(find_build(f"latest-{pk}")).data)

    @extend_schema(
        parameters=[parameters.BadgeQuery], responses={(200, "image/svg+xml"): OpenApiTypes.STR}
    )
    @action(["GET"], True, renderer_classes=[SVG], filter_backends=[])
    def badge(self, request: Request, pk: str) -> HttpResponse:
        """The latest size. It is red over a ceiling on that size; amber with an open incident."""
        size = parameters.BadgeQuery.read(request)["size"]
        svg = badge_of(self.get_object(), size)
        return HttpResponse(
            svg, content_type="image/svg+xml", headers={"Cache-Control": "max-age=300, private"}
        )

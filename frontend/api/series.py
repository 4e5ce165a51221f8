"""Series: their history, latest build and badge."""

from django.http import HttpResponse
from django.template.loader import render_to_string
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api import parameters
from frontend.api.formats import CSV, SVG, JSONRenderer
from frontend.api.lists import HistoryPages, SeriesFilter
from frontend.api.records import BuildSerializer, SeriesSerializer
from frontend.api.schema import page_of
from frontend.api.sources import ID
from frontend.queries.reports import find_build
from frontend.queries.series import HistoryPoint, between, history_points, listed_series, standings
from frontend.spreadsheets import csv_response
from ingest.judging.retiring import retire
from ingest.models import Series
from sizetrack.model.report import Size
from sizetrack.sizes import format_size

PAGING = [OpenApiParameter("page", int), OpenApiParameter("page_size", int)]

_CHARACTER_WIDTH = 7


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
        builds = between(self.get_object().builds.history(), query["since"], query["until"])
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
        (standing,) = standings([self.get_object()])
        latest = standing.series.latest
        label = f"{standing.series.variant} {size}"
        value = "no build"
        if latest:
            value = format_size(latest.sizes[size]) if size in latest.sizes else "unknown"
        over = any(r.applies_to == size and r.headroom_bytes < 0 for r in standing.headroom)
        value += " · over" if over else ""
        left, right = (len(text) * _CHARACTER_WIDTH + 12 for text in (label, value))
        colour = "#c0392b" if over else "#a86400" if standing.incidents else "#1f6fc4"
        context = {
            "label": label,
            "value": value,
            "colour": colour,
            "left": left,
            "width": left + right,
        }
        svg = render_to_string("parts/badge.svg", context)
        return HttpResponse(
            svg, content_type="image/svg+xml", headers={"Cache-Control": "max-age=300, private"}
        )

"""Builds, what was measured in them, and comparisons."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from frontend.api import parameters
from frontend.api.access import Costly, ReaderOrItsPusher, actor
from frontend.api.errors import Conflict, as_conflict
from frontend.api.formats import CSV, JSONRenderer, Markdown
from frontend.api.lists import PAGING, BuildFilter
from frontend.api.records import BuildSerializer
from frontend.api.schema import document, list_of, page_of
from frontend.api.serializers import AcceptSerializer, checked
from frontend.queries.advice import advice_on
from frontend.queries.contents import Item, list_items, readable
from frontend.queries.finding import BUILD_REFERENCE, find_build
from frontend.queries.reports import comparison_of, measured, report_of
from frontend.queries.treemap import Node, treemap
from frontend.spreadsheets import csv_response
from ingest.judging.acceptances import accept_build
from ingest.judging.verdicts import judge
from ingest.models import Build, Source
from ingest.pipeline import catch_up
from ingest.storage.deleting import delete_build
from ingest.storage.footprints import load_footprint
from ingest.work.builds import requeue
from sizetrack.advice.advise import Advice
from sizetrack.explain.selecting import NoSuchBinaryError
from sizetrack.model.comparison import Comparison
from sizetrack.model.footprint import Footprint
from sizetrack.model.report import Report
from sizetrack.model.verdicts import Verdict
from sizetrack.render.comparisons import FOLDED, comparison_blocks
from sizetrack.render.markdown import to_markdown

_REFERENCE = OpenApiParameter(
    "id",
    {"type": "string", "pattern": f"^{BUILD_REFERENCE}$"},
    "path",
    description="An id, or latest-SERIES.",
)
_CSV_COLUMNS = ["name", "binary", "component", "bytes", "download_bytes", "count", "wasted_bytes"]


def _items(kind: str, description: str) -> Any:
    def view(self: "Builds", request: Request, pk: str) -> HttpResponse:
        items = list_items(self.get_object(), kind, **parameters.ItemsQuery.read(request))
        if request.accepted_renderer.format == "csv":
            rows = (
                [getattr(item, column) for column in _CSV_COLUMNS] for item in map(readable, items)
            )
            return csv_response(f"build-{pk}-{kind}", _CSV_COLUMNS, rows)
        page: Any = self.paginate_queryset(items)
        return self.get_paginated_response([readable(item) for item in page])

    view.__name__, view.__doc__ = kind, description
    responses = {(200, "application/json"): page_of(Item), (200, "text/csv"): OpenApiTypes.STR}
    routed = action(["GET"], True, renderer_classes=[JSONRenderer, CSV], throttle_classes=[Costly])(
        view
    )
    return extend_schema(
        parameters=[_REFERENCE, parameters.ItemsQuery, *PAGING], responses=responses
    )(routed)


class Builds(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Build]):
    """One published or pushed file. A deleted build is not downloaded again."""

    queryset = Build.objects.select_related("series__project").order_by("-position", "-id")
    serializer_class = BuildSerializer
    filterset_class = BuildFilter
    lookup_value_regex = BUILD_REFERENCE

    kernels = _items(
        "kernels", "GPU kernels. `bytes` is a kernel's share of the images that hold it."
    )
    families = _items("families", "Kernel families: templates without their arguments.")
    symbols = _items("symbols", "The largest host symbols of each binary.")
    units = _items("units", "GPU code by source file.")
    files = _items("files", "Every file.")

    def get_object(self) -> Build:
        return find_build(self.kwargs["pk"])

    def get_permissions(self) -> Any:
        return (
            [ReaderOrItsPusher()]
            if self.action in ("retrieve", "verdict")
            else super().get_permissions()
        )

    def perform_destroy(self, instance: Build) -> None:
        delete_build(instance)
        catch_up(instance.source.project)

    @extend_schema(request=None, responses={202: BuildSerializer})
    @action(["POST"], True)
    def retry(self, request: Request, pk: str) -> Response:
        """Queue a failed build again, or measure a stored one again."""
        build = self.get_object()
        if build.source.kind == Source.Kind.PUSH and not build.url:
            raise Conflict("The file of a pushed build is not kept; push it again.")
        if not requeue(Build.objects.filter(pk=build.pk)):
            raise Conflict(f"A worker has build {build.pk} in hand.")
        return Response(BuildSerializer(self.get_object()).data, status=202)

    @extend_schema(request=AcceptSerializer, responses={200: BuildSerializer})
    @action(["POST"], True)
    def accept(self, request: Request, pk: str) -> Response:
        """Let these very bytes ship: a candidate's, or those that could not be judged."""
        build, form = self.get_object(), checked(AcceptSerializer, request)
        with as_conflict():
            accept_build(build, actor(request), form.validated_data["reason"])
        return Response(BuildSerializer(self.get_object()).data)

    @extend_schema(parameters=[_REFERENCE], responses={200: document(Report)})
    @action(["GET"], True, throttle_classes=[Costly])
    def report(self, request: Request, pk: str) -> Response:
        """The document of `sizetrack measure --json`."""
        return Response(report_of(self.get_object()))

    @extend_schema(
        parameters=[_REFERENCE, parameters.AdviceQuery], responses={200: document(Advice)}
    )
    @action(["GET"], True, throttle_classes=[Costly])
    def advice(self, request: Request, pk: str) -> Response:
        """The document of `sizetrack advise --json`."""
        return Response(advice_on(self.get_object(), parameters.AdviceQuery.read(request)))

    @extend_schema(parameters=[_REFERENCE], responses={200: document(Footprint)})
    @action(["GET"], True)
    def footprint(self, request: Request, pk: str) -> Response:
        """The document of `sizetrack footprint --json`, as of the build's own day."""
        return Response(load_footprint(measured(self.get_object())))

    @extend_schema(parameters=[_REFERENCE], responses={200: list_of(Node)})
    @action(["GET"], True, throttle_classes=[Costly])
    def treemap(self, request: Request, pk: str) -> Response:
        """Installed bytes as a tree: binary, component, arch, source file."""
        return Response(treemap(report_of(self.get_object())))

    @extend_schema(parameters=[_REFERENCE], responses={200: document(Verdict)})
    @action(["GET"], True, throttle_classes=[Costly])
    def verdict(self, request: Request, pk: str) -> Response:
        """What the project's rules say of this build, as in the answer to a push."""
        return Response(judge(measured(self.get_object())))


class Compare(APIView):
    renderer_classes = [JSONRenderer, Markdown]
    throttle_classes = [Costly]

    @extend_schema(
        parameters=[parameters.CompareQuery],
        responses={
            (200, "application/json"): document(Comparison),
            (200, "text/markdown"): OpenApiTypes.STR,
        },
    )
    def get(self, request: Request) -> HttpResponse:
        """The document of `sizetrack diff --json`, or its Markdown."""
        query = parameters.CompareQuery.read(request)
        old, new = (measured(find_build(query[side])) for side in ("old", "new"))
        try:
            comparison = comparison_of(old, new, query["binary"], query["size"])
        except NoSuchBinaryError as error:
            raise ValidationError({"binary": str(error)}) from None
        if request.accepted_renderer.format == "markdown":
            return HttpResponse(
                to_markdown(comparison_blocks(comparison, FOLDED)),
                content_type="text/markdown; charset=utf-8",
            )
        return Response(comparison)

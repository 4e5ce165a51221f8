"""Projects, and all that is asked of or sent to one."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from frontend.api import parameters
from frontend.api.access import Costly, Pusher, ReaderOrItsPusher
from frontend.api.errors import TooLarge
from frontend.api.formats import CSV, JSONRenderer, ReportParser
from frontend.api.lists import METHODS, ProjectFilter
from frontend.api.records import BuildSerializer
from frontend.api.schema import document
from frontend.api.serializers import (
    ProjectSerializer,
    UploadSerializer,
    checked,
)
from frontend.queries.chart import Chart, chart
from frontend.queries.figures import spreadsheet
from frontend.queries.finding import find_project
from frontend.queries.selection import select
from frontend.queries.variants import SideBySide, choose, side_by_side
from frontend.queries.view import View
from frontend.spreadsheets import csv_response
from ingest.alerts.message import Message
from ingest.intake import polling, pushes
from ingest.intake.tracking import add_default_rules, ensure_project
from ingest.judging.digest import digest_of
from ingest.judging.readiness import readiness
from ingest.judging.verdicts import judge
from ingest.models import Project
from ingest.models.projects import NAME_PATTERN
from ingest.pipeline import judge_and_announce
from ingest.storage.deleting import delete_project
from sizetrack.model.report import Report
from sizetrack.model.verdicts import Readiness, Verdict
from sizetrack.sizes import format_size

_BUILD = {"$ref": "#/components/schemas/Build"}
_PUSHED = {
    "type": "object",
    "properties": {"created": {"type": "boolean"}, "build": _BUILD, "verdict": document(Verdict)},
}
_UPLOADED = {"type": "object", "properties": {"build": _BUILD, "status_url": {"type": "string"}}}


class Projects(viewsets.ModelViewSet[Project]):
    """A project is addressed by its name."""

    queryset = Project.objects.prefetch_related("destinations").order_by("id")
    serializer_class = ProjectSerializer
    filterset_class = ProjectFilter
    lookup_field = "name"
    lookup_value_regex = NAME_PATTERN
    http_method_names = METHODS

    def get_object(self) -> Project:
        return find_project(self.kwargs["name"])

    def _receiver(self, candidate: bool) -> Project:
        """A candidate creates no project: with a mistyped name it would always pass."""
        return self.get_object() if candidate else ensure_project(self.kwargs["name"])

    @transaction.atomic
    def perform_create(self, serializer: serializers.BaseSerializer[Project]) -> None:
        add_default_rules(serializer.save())

    def perform_destroy(self, instance: Project) -> None:
        delete_project(instance)

    @extend_schema(request=None, responses={202: None})
    @action(["POST"], True)
    def sync(self, request: Request, name: str) -> Response:
        """Have the workers poll its sources now."""
        polling.request_poll(self.get_object())
        return Response(status=202)

    @extend_schema(responses={200: document(Message)})
    @action(["GET"], True)
    def digest(self, request: Request, name: str) -> Response:
        """The weekly digest, as it would be sent now."""
        return Response(digest_of(self.get_object()))

    @extend_schema(
        parameters=[parameters.ChartQuery],
        responses={(200, "application/json"): document(Chart), (200, "text/csv"): OpenApiTypes.STR},
    )
    @action(["GET"], True, renderer_classes=[JSONRenderer, CSV])
    def chart(self, request: Request, name: str) -> HttpResponse:
        """The lines, jumps, limits and forecasts of the chart. Its CSV has a row for each build."""
        query, project = parameters.ChartQuery.read(request), self.get_object()
        selection = select(project, query, query["variant"], not query["outlines"])
        view = View.of(query, selection)
        if request.accepted_renderer.format == "csv":
            return csv_response(f"{project.name}-{view.size}", *spreadsheet(selection, view))
        return Response(chart(selection, view))

    @extend_schema(parameters=[parameters.VariantsQuery], responses={200: document(SideBySide)})
    @action(["GET"], True, throttle_classes=[Costly])
    def variants(self, request: Request, name: str) -> Response:
        """One version's variants side by side, with each step between them explained."""
        query = parameters.VariantsQuery.read(request)
        return Response(side_by_side(*choose(self.get_object(), query), query["size"]))

    @extend_schema(parameters=[parameters.ReadinessQuery], responses={200: document(Readiness)})
    @action(["GET"], True, permission_classes=[ReaderOrItsPusher])
    def readiness(self, request: Request, name: str) -> Response:
        """Whether a version may ship."""
        query = parameters.ReadinessQuery.read(request)
        asked = query["version"], query["variant"], query["package"]
        return Response(readiness(self.get_object(), *asked))

    @extend_schema(
        methods=["GET"],
        description="The signatures that a pushed report should be measured with.",
        responses=inline_serializer("PushSettings", {"signatures": serializers.CharField()}),
    )
    @extend_schema(
        methods=["POST"],
        parameters=[parameters.PushQuery],
        request={"application/json": document(Report)},
        responses={200: _PUSHED, 201: _PUSHED},
    )
    @action(["GET", "POST"], True, permission_classes=[Pusher], parser_classes=[ReportParser])
    def push(self, request: Request, name: str) -> Response:
        """Store a report, which may be gzipped, and judge it."""
        if request.method != "POST":
            known = Project.objects.filter(name=name).first()
            return Response({"signatures": known.signatures if known else ""})
        query = parameters.PushQuery.read(request)
        data: Any = request.data
        if "report" not in data:
            raise ValidationError({"report": "The body must be a report."})
        project = self._receiver(query["candidate"])
        build, created = pushes.push_report(project, data["report"], **query)
        judge_and_announce(project)
        answer = {"created": created, "build": BuildSerializer(build).data, "verdict": judge(build)}
        return Response(answer, status=201 if created else 200)

    @extend_schema(
        parameters=[parameters.PushQuery], request=UploadSerializer, responses={202: _UPLOADED}
    )
    @action(["POST"], True, permission_classes=[Pusher], parser_classes=[MultiPartParser])
    def upload(self, request: Request, name: str) -> Response:
        """Send the file itself, for a worker to measure."""
        query = parameters.PushQuery.read(request, request.POST)
        form = checked(UploadSerializer, request)
        file = form.validated_data["file"]
        if file.size > settings.MAX_UPLOAD:
            raise TooLarge({"file": f"It is over the limit of {format_size(settings.MAX_UPLOAD)}."})
        build = pushes.upload_file(self._receiver(query["candidate"]), file, file.name, **query)
        status = reverse("build-detail", [build.pk], request=request)
        return Response(
            {"build": BuildSerializer(build).data, "status_url": status},
            202,
            headers={"Location": status},
        )

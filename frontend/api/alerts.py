"""Rules, incidents and deliveries."""

from typing import Any, cast

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.access import actor
from frontend.api.errors import as_conflict
from frontend.api.formats import CSV, JSONRenderer
from frontend.api.lists import METHODS, DeliveryFilter, IncidentFilter, RuleFilter
from frontend.api.records import DeliverySerializer, IncidentSerializer
from frontend.api.schema import page_of
from frontend.api.serializers import AcceptSerializer, AssignSerializer, RuleSerializer, checked
from frontend.queries.finding import ID
from frontend.queries.incidents import incidents, spreadsheet
from frontend.spreadsheets import csv_response
from ingest.alerts.resending import dismiss, resend
from ingest.judging.incidents import accept, assign
from ingest.judging.replay import Firing, replay
from ingest.models import Delivery, Incident, Rule
from ingest.pipeline import rules_changed


class Rules(viewsets.ModelViewSet[Rule]):
    """A new or changed rule is also applied to history, which sends nothing."""

    queryset = Rule.objects.select_related("project").order_by("id")
    serializer_class = RuleSerializer
    filterset_class = RuleFilter
    lookup_value_regex = ID
    http_method_names = METHODS

    def perform_create(self, serializer: serializers.BaseSerializer[Rule]) -> None:
        if twin := cast(RuleSerializer, serializer).draft.twin():
            raise ValidationError(f"The project has this rule already: {twin.text}.")
        rules_changed(serializer.save().project)

    perform_update = perform_create

    def perform_destroy(self, instance: Rule) -> None:
        instance.delete()
        rules_changed(instance.project)

    @extend_schema(responses={200: page_of(Firing)})
    @action(["POST"], False)
    def replay(self, request: Request) -> Response:
        """What this rule would have fired over stored history. Nothing is saved."""
        form = checked(RuleSerializer, request)
        return self.get_paginated_response(self.paginate_queryset(replay(form.draft)))


class Incidents(viewsets.ReadOnlyModelViewSet[Incident]):
    """One thing that happened, however many series it hit."""

    queryset = incidents()
    serializer_class = IncidentSerializer
    filterset_class = IncidentFilter
    lookup_value_regex = ID

    def get_renderers(self) -> list[BaseRenderer]:
        return [JSONRenderer(), CSV()] if self.action == "list" else super().get_renderers()

    @extend_schema(
        responses={
            (200, "application/json"): IncidentSerializer(many=True),
            (200, "text/csv"): OpenApiTypes.STR,
        }
    )
    def list(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        """The CSV is not paged."""
        if request.accepted_renderer.format != "csv":
            return super().list(request)
        return csv_response("incidents", *spreadsheet(self.filter_queryset(self.get_queryset())))

    @extend_schema(request=AssignSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Set its owner, or the link to its ticket."""
        incident, form = self.get_object(), checked(AssignSerializer, request)
        assign(incident, form.validated_data.get("owner"), form.validated_data.get("ticket"))
        return Response(self.get_serializer(incident).data)

    @extend_schema(request=AcceptSerializer)
    @action(["POST"], True)
    def accept(self, request: Request, pk: str) -> Response:
        """The new size becomes normal."""
        incident, form = self.get_object(), checked(AcceptSerializer, request)
        with as_conflict():
            accept(incident, actor(request), form.validated_data["reason"])
        return Response(self.get_serializer(incidents().get(pk=pk)).data)


class Deliveries(viewsets.ReadOnlyModelViewSet[Delivery]):
    """Messages to Slack and to webhooks."""

    queryset = Delivery.objects.select_related("project").order_by("-id")
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter
    lookup_value_regex = ID

    @extend_schema(request=None, responses={202: None})
    @action(["POST"], True)
    def resend(self, request: Request, pk: str) -> Response:
        """Try a failed message again, at the destination's present address."""
        with as_conflict():
            resend(self.get_object())
        return Response(status=202)

    @extend_schema(request=None)
    @action(["POST"], True)
    def dismiss(self, request: Request, pk: str) -> Response:
        """Give up on a failed message."""
        with as_conflict():
            dismiss(self.get_object())
        return Response(self.get_serializer(self.get_object()).data)

"""Where a project's messages go."""

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.lists import METHODS, DestinationFilter
from frontend.api.serializers import DestinationSerializer, checked
from frontend.queries.finding import ID
from ingest.alerts.delivery import send_test
from ingest.models import Destination

_TEST_RESULTS = {"type": "object", "additionalProperties": {"type": "string"}}


class Destinations(viewsets.ModelViewSet[Destination]):
    """Slack channels and signed webhooks. Their addresses and secrets are never shown."""

    queryset = Destination.objects.select_related("project").order_by("id")
    serializer_class = DestinationSerializer
    filterset_class = DestinationFilter
    lookup_value_regex = ID
    http_method_names = METHODS

    @transaction.atomic
    def perform_update(self, serializer: serializers.BaseSerializer[Destination]) -> None:
        """Messages wait under its name."""
        old = self.get_object()
        old.project.deliveries.filter(destination=old.name).update(
            destination=serializer.save().name
        )

    @extend_schema(request=None, responses={200: _TEST_RESULTS})
    @action(["POST"], True)
    def test(self, request: Request, pk: str) -> Response:
        """Send it a test message. Its value is the error, empty if the message arrived."""
        destination = self.get_object()
        return Response(send_test(destination.project, [destination] if destination.url else []))

    @extend_schema(responses={200: _TEST_RESULTS})
    @action(["POST"], False, "try")
    def try_out(self, request: Request) -> Response:
        """Send a test message to one that is not saved."""
        form = checked(DestinationSerializer, request)
        return Response(send_test(form.draft.project, [form.draft]))

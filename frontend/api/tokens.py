"""API tokens."""

from typing import Any

from rest_framework import mixins, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from frontend.api.access import Writer
from frontend.api.lists import TokenFilter
from frontend.api.serializers import TokenSerializer, checked
from frontend.queries.finding import ID
from ingest.models import Token


class Tokens(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet[Token],
):
    """A token is shown once, when it is created. Deleting one revokes it."""

    queryset = Token.objects.select_related("project").order_by("id")
    serializer_class = TokenSerializer
    filterset_class = TokenFilter
    permission_classes = [Writer]
    lookup_value_regex = ID

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        form = checked(TokenSerializer, request)
        token, secret = Token.issue(**form.validated_data)
        return Response(
            {**TokenSerializer(token).data, "token": secret},
            201,
            headers={"Cache-Control": "no-store"},
        )

    def perform_destroy(self, instance: Token) -> None:
        instance.revoke()

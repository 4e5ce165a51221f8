"""What all lists share: their methods, pages and filters."""

from typing import Any

import django_filters as filters
from django import forms
from django.db.models import F, QuerySet
from drf_spectacular.utils import OpenApiParameter
from rest_framework.pagination import PageNumberPagination

from frontend.queries.incidents import CHANGE
from ingest.models import (
    Build,
    Delivery,
    Destination,
    Incident,
    OutlinedFile,
    Project,
    Rule,
    Series,
    Source,
    Token,
)
from ingest.models.builds import SERIES_KEY
from ingest.models.incidents import IncidentQuerySet
from sizetrack.sizes import MAX_BYTES

METHODS = ["get", "post", "patch", "delete", "head", "options"]
PAGING = [OpenApiParameter("page", int), OpenApiParameter("page_size", int)]


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class HistoryPages(Pages):
    page_size = max_page_size = 5000


class IdFilter(filters.NumberFilter):
    field_class = forms.IntegerField

    def __init__(self, field_name: str, **kwargs: Any) -> None:
        super().__init__(field_name, min_value=0, max_value=MAX_BYTES, **kwargs)


class Ordering(filters.OrderingFilter):
    """Puts empty values last and breaks ties, so that both databases give the same pages."""

    def filter(self, queryset: QuerySet[Any], value: list[str] | None) -> QuerySet[Any]:
        columns = [self.get_ordering_value(name) for name in value or () if name]
        order = [
            F(name[1:]).desc(nulls_last=True)
            if name.startswith("-")
            else F(name).asc(nulls_last=True)
            for name in columns
        ]
        return queryset.order_by(*order, "id") if order else queryset


class ProjectFilter(filters.FilterSet):
    ordering = Ordering(fields=["id", "name"])

    class Meta:
        model = Project
        fields = ["name"]


class _InProject(filters.FilterSet):
    project = filters.CharFilter("project__name")


class SourceFilter(_InProject):
    ordering = Ordering(fields=["id", "polled_at"])

    class Meta:
        model = Source
        fields = ["kind", "enabled"]


class RuleFilter(_InProject):
    ordering = Ordering(fields=["id", "kind"])

    class Meta:
        model = Rule
        fields = ["kind", "enabled"]


class SeriesFilter(_InProject):
    ordering = Ordering(
        fields={
            "id": "id",
            "variant": "variant",
            "latest__download_bytes": "download_bytes",
            "latest__installed_bytes": "installed_bytes",
        }
    )

    class Meta:
        model = Series
        fields = list(SERIES_KEY)


class BuildFilter(filters.FilterSet):
    project = filters.CharFilter("series__project__name")
    series = IdFilter("series")
    source = IdFilter("source")
    package = filters.CharFilter("series__package")
    variant = filters.CharFilter("series__variant")
    python = filters.CharFilter("series__python")
    since = filters.DateFilter("day", "gte")
    until = filters.DateFilter("day", "lte")
    ordering = Ordering(
        fields={
            "position": "version",
            **{name: name for name in ("id", "day", "download_bytes", "installed_bytes")},
        }
    )

    class Meta:
        model = Build
        fields = ["state", "version", "filename", "sha256", "candidate"]


class OutlineFilter(filters.FilterSet):
    project = filters.CharFilter("series__project__name")
    series = IdFilter("series")
    queued = filters.BooleanFilter("build", "isnull", exclude=True)
    ordering = Ordering(fields={"position": "version", "id": "id", "day": "day"})

    class Meta:
        model = OutlinedFile
        fields = ["version"]


class IncidentFilter(_InProject):
    series = IdFilter("hits__series", distinct=True)
    state = filters.ChoiceFilter(
        choices=Incident.State.choices,
        method="_by_state",
        help_text="`open` leaves out what was found in history, unless `historic` is given.",
    )
    since = filters.DateFilter("day", "gte")
    until = filters.DateFilter("day", "lte")
    ordering = Ordering(
        fields={
            "project__name": "project",
            **{n: n for n in ("id", "day", "kind", "state", "change")},
        }
    )

    class Meta:
        model = Incident
        fields = ["state", "reason", "kind", "historic"]

    def filter_queryset(self, queryset: QuerySet[Incident]) -> Any:
        return super().filter_queryset(queryset.alias(change=CHANGE))

    def _by_state(self, found: IncidentQuerySet, name: str, state: str) -> QuerySet[Incident]:
        if state == Incident.State.OPEN and self.form.cleaned_data.get("historic") is None:
            return found.open_work()
        return found.filter(state=state)


class DeliveryFilter(_InProject):
    ordering = Ordering(fields=["id"])

    class Meta:
        model = Delivery
        fields = ["state", "destination"]


class DestinationFilter(_InProject):
    ordering = Ordering(fields=["id", "name"])

    class Meta:
        model = Destination
        fields = ["kind", "name"]


class TokenFilter(_InProject):
    ordering = Ordering(fields=["id", "name", "used_at"])

    class Meta:
        model = Token
        fields = ["name"]

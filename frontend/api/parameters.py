"""Query parameters. The pages read theirs with the same classes."""

from typing import Any

from django.http import HttpRequest, QueryDict
from rest_framework import serializers
from rest_framework.request import Request

from frontend.queries.contents import ORDERINGS
from frontend.queries.finding import BUILD_REFERENCE, FILE_REFERENCE
from frontend.queries.series import DIMENSIONS
from sizetrack.model.quantities import MEASURES, SHOWN
from sizetrack.sizes import MAX_BYTES


def _text(help_text: str, length: int = 300) -> serializers.CharField:
    return serializers.CharField(
        default="", allow_blank=True, max_length=length, help_text=help_text
    )


def _many(help_text: str) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(max_length=100),
        default=list,
        max_length=100,
        help_text=help_text,
    )


class Query(serializers.Serializer[Any]):
    @classmethod
    def read(cls, request: HttpRequest | Request, form: QueryDict | None = None) -> dict[str, Any]:
        return cls.of(request.GET, form or QueryDict())

    @classmethod
    def of(cls, *sources: QueryDict) -> dict[str, Any]:
        """An empty value counts as left out, as an untouched form field is."""
        given = QueryDict(mutable=True)
        for name, values in (each for source in sources for each in source.lists()):
            if any(values):
                given.setlist(name, values)
        query = cls(data=given)
        query.is_valid(raise_exception=True)
        return dict(query.validated_data)


class DatesQuery(Query):
    since = serializers.DateField(default=None, help_text="The first day to include.")
    until = serializers.DateField(default=None, help_text="The last day to include.")


class BoundsQuery(DatesQuery):
    first = _text("For releases: the first version to include.", 100)
    last = _text("Likewise, the last.", 100)


class HistoryQuery(DatesQuery):
    by = serializers.ChoiceField(DIMENSIONS, default="total")
    ordering = serializers.ChoiceField(["version", "-version"], default="version")


class SizeQuery(Query):
    size = serializers.ChoiceField(MEASURES, default="download")


class RankingQuery(Query):
    rank = serializers.ChoiceField(MEASURES, default=None)


class SelectionQuery(SizeQuery):
    package = _text("Default: the project's main package.")
    channel = _text("nightly or release.")
    platform = _text("Such as linux-x86_64, or all.")
    python = _text("Such as cp312, or all. Default: enough to show the whole history.")
    variant = _many("Default: all.")


class BadgeQuery(Query):
    size = serializers.ChoiceField(SHOWN, default="download")


class ChartQuery(SelectionQuery, BoundsQuery):
    size = serializers.ChoiceField(
        SHOWN, default=None, help_text="Default: download, or footprint if stacked by package."
    )
    stack = serializers.ChoiceField(DIMENSIONS, default="total")
    outlines = serializers.BooleanField(
        default=False, help_text="Add the files that are not measured."
    )
    series = serializers.IntegerField(
        default=None, min_value=0, max_value=MAX_BYTES, help_text="The one to stack."
    )
    binary = _text("Follow this library, by its path without version or hash.", 4096)


class VariantsQuery(SelectionQuery):
    version = _text("Default: the newest.")


class CompareQuery(Query):
    old = serializers.RegexField(
        f"^{BUILD_REFERENCE}$", help_text="A build's id, or latest-SERIES."
    )
    new = serializers.RegexField(f"^{BUILD_REFERENCE}$", help_text="Likewise.")
    size = serializers.ChoiceField(
        SHOWN,
        default=None,
        help_text="What causes are ranked and worded by. `footprint` adds the dependencies.",
    )
    binary = _text("Compare this library alone.", 4096)


class ComparePageQuery(CompareQuery):
    old = serializers.RegexField(f"^{FILE_REFERENCE}$", default="")
    new = serializers.RegexField(f"^{FILE_REFERENCE}$", default="")


class AdviceQuery(Query):
    size = serializers.ChoiceField(MEASURES, default=None, help_text="What remedies are ranked by.")
    drop_arch = _many("Archs to leave out in `what_if`.")
    target = _text(
        "A size or named limit to plan for. Default: a ceiling that the build is over.", 40
    )
    binary = _text("The target is for the binary with this name or glob.")
    keep_arch = _many("The archs of `what_if`'s rebuild. A plan spares their GPUs.")


class ItemsQuery(Query):
    search = _text("Words that the name must hold.")
    binary = _text("Only in the binary with this path.", 4096)
    component = _text("Only of this component.")
    ordering = serializers.ChoiceField(ORDERINGS, default="-bytes")


class ReadinessQuery(Query):
    version = serializers.CharField(
        max_length=100, help_text="A local part such as +cu126 is ignored."
    )
    variant = _many("The variants that must be there. Default: each series of the last version.")
    package = _text("Only this package.")


class PushQuery(Query):
    variant = serializers.RegexField(
        r"^[a-z0-9][a-z0-9._-]{0,59}$", default="", help_text="If the file does not say."
    )
    candidate = serializers.BooleanField(
        default=False, help_text="Judge it, and keep it out of history."
    )

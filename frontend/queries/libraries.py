"""Following one library through a history."""

from collections.abc import Iterable
from typing import Any

from django.db.models import BigIntegerField, Case, F, Func, Value, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import IsNull

from frontend.queries.series import breakdowns_of
from ingest.models import Breakdown, Build, Series
from ingest.models.builds import BuildQuerySet
from ingest.storage.breakdowns import SMALL
from sizetrack.model.quantities import Shown

_MOST_BUILDS, _MOST_NAMES = 150, 100


class _Part(Func):
    """One size of one name. Django's own lookup would take a name like `-1` for an index."""

    output_field = BigIntegerField()

    def __init__(self, name: str, column: int) -> None:
        super().__init__(F("breakdowns__sizes"), Value(name), column=column)

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "(%(expressions)s::text ->> %(column)s)::bigint"
        return self.as_sql(compiler, connection, template=template, arg_joiner=" -> ")

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        template = "(SELECT json_extract(value, '$[%(column)s]') FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE key = ")


def with_size(builds: BuildQuerySet, size: Shown, binary: str) -> Any:
    """Adds `shown`: the build's size, or its library's.

    A library that is absent counts 0, and is null where it could be among the unnamed small ones.
    """
    if not binary:
        return builds.annotate(shown=F(f"{size}_bytes"))
    absent = Case(When(IsNull(_Part(SMALL, 0), True), then=0), output_field=BigIntegerField())
    return builds.filter(breakdowns__dimension=Breakdown.Dimension.BINARY).annotate(
        shown=Coalesce(_Part(binary, Breakdown.COLUMNS[size]), absent)
    )


def libraries_of(builds: Iterable[Build | int]) -> list[str]:
    """Largest first."""
    sizes: dict[str, int] = {}
    for rows in breakdowns_of(builds, "binary").values():
        for name, (size, _) in rows.items():
            sizes[name] = max(size, sizes.get(name, 0))
    names = (name for name in sizes if not name.startswith("["))
    return sorted(names, key=lambda name: (-sizes[name], name))[:_MOST_NAMES]


def followable(shown: list[Series], around_jumps: Iterable[int]) -> list[str]:
    """Those of the latest builds, of the jumps and, as far as is quick, of recent builds."""
    ids = [*(series.latest_id for series in shown[: _MOST_BUILDS // 3]), *around_jumps]
    ids += [row[0] for series in shown for row in series.recent]
    return libraries_of([pk for pk in dict.fromkeys(ids) if pk][:_MOST_BUILDS])

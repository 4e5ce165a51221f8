"""The published files of some series, each with how much is known of it. Every page reads this.

A file is a build, or an outline until its build is measured. Candidates were never published.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from django.db.models import (
    CharField,
    Count,
    Exists,
    OuterRef,
    Q,
    QuerySet,
    Sum,
)
from django.db.models.functions import Cast, Coalesce
from django.urls import reverse

from frontend.queries.libraries import with_size
from ingest.intake.allowance import needs_a_yes
from ingest.models import Build, OutlinedFile, Series
from ingest.models.builds import BuildQuerySet
from sizetrack.model.quantities import MEASURES, Shown
from sizetrack.naming.order import moment_of, release_position, version_key
from sizetrack.sizes import format_size

State = Literal["listed", "outlined", "measured", "failed"]

NOT_MEASURED = "not measured yet"
_NOTES: dict[State, str] = {
    "listed": NOT_MEASURED,
    "outlined": NOT_MEASURED,
    "measured": "",
    "failed": "failed",
}
OUTLINE_PREFIX = "outline-"

IN_ORDER = attrgetter("position", "build", "outline")
_FAILED = Q(state=Build.State.FAILED)


class ListedFile(NamedTuple):
    """Of `build` and `outline`, one is 0. Its sizes are known once its directory has been read."""

    build: int
    outline: int
    state: State
    series: int
    position: str
    version: str
    day: str
    download_bytes: int | None
    installed_bytes: int | None
    shown: int | None = None  # the size that was asked for

    @property
    def reference(self) -> int | str:
        return self.build or f"{OUTLINE_PREFIX}{self.outline}"

    @property
    def url(self) -> str:
        return reverse("build" if self.build else "outline", args=[self.build or self.outline])

    @property
    def note(self) -> str:
        return _NOTES[self.state]


@dataclass(frozen=True)
class Unmeasured:
    """How many files are in each case."""

    waiting: int
    failed: int
    unasked: int  # nobody will measure these until somebody asks
    unasked_bytes: int
    unsized: int  # of those

    @property
    def download(self) -> str:
        if self.unsized == self.unasked:
            return "files of unknown size"
        return f"{'at least ' * bool(self.unsized)}{format_size(self.unasked_bytes)}"

    @property
    def is_large(self) -> bool:
        return needs_a_yes(self.unasked_bytes, self.unsized)


@dataclass(frozen=True)
class FileHistory:
    measured: BuildQuerySet
    others: BuildQuerySet  # queued or failed, with no outline
    outlines: QuerySet[OutlinedFile]

    @classmethod
    def of(cls, series: Iterable[Series | int], only_measured: bool = False) -> "FileHistory":
        ids = [each if isinstance(each, int) else each.pk for each in series]
        return cls.of_all(only_measured).where(series__in=ids)

    @classmethod
    def of_all(cls, only_measured: bool = False) -> "FileHistory":
        outlined = OutlinedFile.objects.filter(build=OuterRef("pk"))
        others = Build.objects.unmeasured().filter(candidate=False).exclude(Exists(outlined))
        outlines = OutlinedFile.objects.filter(Q(build=None) | _with_build(Q()))
        rest = (others.none(), outlines.none()) if only_measured else (others, outlines)
        return cls(Build.objects.history().order_by(), *rest)

    def where(self, **conditions: object) -> "FileHistory":
        return self._each(lambda rows: rows.filter(**conditions))

    def within(
        self, since: date | None = None, until: date | None = None, first: str = "", last: str = ""
    ) -> "FileHistory":
        """`first` and `last` are versions of releases."""
        bounds = {
            "day__gte": since,
            "day__lte": until,
            "position__gte": first and moment_of(release_position(first, 0)),
            "position__lte": last and release_position(last, 999_999),
        }
        return self.where(**{name: value for name, value in bounds.items() if value})

    def only(self, builds: Collection[int], outlines: Collection[int] = ()) -> "FileHistory":
        return FileHistory(
            self.measured.filter(pk__in=builds),
            self.others.filter(pk__in=builds),
            self.outlines.filter(pk__in=outlines),
        )

    def files(self, size: Shown = "download", binary: str = "") -> list[ListedFile]:
        """Oldest first."""
        measured = _rows(with_size(self.measured, size, binary), "shown")
        files = [ListedFile(row[0], 0, "measured", *row[1:]) for row in measured]
        for row in _rows(self.others.annotate(has_failed=_FAILED), "has_failed"):
            files.append(ListedFile(row[0], 0, "failed" if row[-1] else "listed", *row[1:-1]))
        for row in _rows(self.outlines.annotate(has_failed=_with_build(_FAILED)), "has_failed"):
            file = ListedFile(0, row[0], "failed" if row[-1] else "outlined", *row[1:-1])
            if file.download_bytes is None and file.state != "failed":
                file = file._replace(state="listed")
            if size in MEASURES and not binary:
                file = file._replace(shown=getattr(file, f"{size}_bytes"))
            files.append(file)
        return sorted(files, key=IN_ORDER)

    def has_more_than(self, count: int) -> bool:
        for rows in (self.measured, self.others, self.outlines):
            if (count := count - rows[: count + 1].count()) < 0:
                return True
        return False

    def count(self) -> int:
        return self.measured.count() + self.others.count() + self.outlines.count()

    def end(self, count: int, newest: bool = True) -> "FileHistory":
        """With at least that many files of one end, and few others."""
        order = ("-position", "-id") if newest else ("position", "id")
        return self._each(
            lambda rows: rows.model.objects.filter(
                pk__in=rows.order_by(*order).values("pk")[:count]
            )
        )

    def beside(self, position: str, later: bool = False) -> ListedFile | None:
        """The nearest file before this position, or after it."""
        beyond = self.where(**{f"position__{'gt' if later else 'lt'}": position})
        files = beyond.end(1, newest=not later).files()
        return files[0 if later else -1] if files else None

    def series(self) -> set[int]:
        return self._distinct("series")

    def versions(self) -> list[str]:
        """Newest first."""
        found = self._distinct("version")
        return sorted(found, key=lambda version: (version_key(version), version), reverse=True)

    def unmeasured(self) -> Unmeasured:
        size, is_unasked = Coalesce("download_bytes", "published_bytes"), Q(build=None)
        outlines = self.outlines.alias(size=size).aggregate(
            all=Count("pk"),
            failed=Count("pk", filter=_with_build(_FAILED)),
            unasked=Count("pk", filter=is_unasked),
            bytes=Sum(size, filter=is_unasked, default=0),
            unsized=Count("pk", filter=is_unasked & Q(size=None)),
        )
        builds = self.others.aggregate(all=Count("pk"), failed=Count("pk", filter=_FAILED))
        failed = outlines["failed"] + builds["failed"]
        waiting = outlines["all"] + builds["all"] - failed - outlines["unasked"]
        return Unmeasured(
            waiting, failed, outlines["unasked"], outlines["bytes"], outlines["unsized"]
        )

    def _distinct(self, column: str) -> set[Any]:
        parts = (self.measured, self.others, self.outlines)
        return {each for rows in parts for each in rows.values_list(column, flat=True).distinct()}

    def _each(self, change: Callable[[Any], Any]) -> "FileHistory":
        return FileHistory(change(self.measured), change(self.others), change(self.outlines))


def _with_build(condition: Q) -> Q:
    """An outline whose build is not measured. There are few such, and a join would read all."""
    return Q(build__in=Build.objects.unmeasured().filter(condition).values("pk"))


def _rows(rows: Any, last: str) -> Any:
    """Days are text, since making dates would take most of the time."""
    day, sizes = Cast("day", CharField()), ("download_bytes", "installed_bytes")
    return rows.values_list("id", "series", "position", "version", day, *sizes, last)

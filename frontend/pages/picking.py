"""The two sides of a comparison: their names, and what else could be picked."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.html import format_html_join

from frontend.queries.finding import find_file
from frontend.queries.history import NOT_MEASURED, OUTLINE_PREFIX, FileHistory, ListedFile
from ingest.judging.baselines import baseline_of
from ingest.models import Build, OutlinedFile

Row = Build | OutlinedFile


@dataclass(frozen=True)
class Pick:
    row: Row
    other: Row

    @property
    def build(self) -> Build | None:
        return self.row if isinstance(self.row, Build) else self.row.build

    @property
    def is_measured(self) -> bool:
        return self.build is not None and self.build.state == Build.State.MEASURED

    @property
    def reference(self) -> str:
        return reference_of(self.row)

    @property
    def url(self) -> str:
        return reverse("build" if isinstance(self.row, Build) else "outline", args=[self.row.pk])

    @property
    def name(self) -> str:
        """Package, version and variant, and whatever else differs."""
        own, other = _words(self.row, self.other), _words(self.other, self.row)
        return f"{own} (build {self.reference})" if own == other and self.row != self.other else own

    @property
    def options(self) -> str:
        files = FileHistory.of([self.row.series]).files()[::-1]
        rows = [(str(each.reference), each.version, each.note or each.day) for each in files]
        if self.reference not in (row[0] for row in rows):
            is_candidate = self.build and self.build.candidate
            rows.insert(
                0, (self.reference, self.row.version, "candidate" if is_candidate else NOT_MEASURED)
            )
        return format_html_join(
            "",
            '<option value="{}"{}>{} ({})</option>',
            ((value, " selected" * (value == self.reference), *rest) for value, *rest in rows),
        )


def reference_of(row: Row) -> str:
    return f"{OUTLINE_PREFIX * isinstance(row, OutlinedFile)}{row.pk}"


def partner_of(row: Row, later: bool) -> Row:
    """Its nearest measured neighbour, or else the file beside it. It is paired with no stranger."""
    if isinstance(row, Build) and (found := row.neighbour(True) if later else baseline_of(row)):
        return found
    beside: ListedFile | None = FileHistory.of([row.series]).beside(row.position, later)
    return find_file(str(beside.reference)) if beside else row


def _words(row: Row, other: Row) -> str:
    series = row.series
    words = [series.package, row.version, series.variant]
    for facet in ("python", "platform", "format", "channel"):
        if getattr(series, facet) != getattr(other.series, facet):
            words.append(getattr(series, facet))
    if series.project_id != other.series.project_id:
        words.insert(0, f"{series.project.name}:")
    return " ".join(words)

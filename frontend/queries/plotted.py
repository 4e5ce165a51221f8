"""A view's files and the steps among them, as its chart and its table of jumps both need them."""

from django.db.models import OuterRef, Subquery

from frontend.queries.history import IN_ORDER, FileHistory, ListedFile
from frontend.queries.jumps import Step, found_steps, large_steps
from frontend.queries.sampling import is_crowded
from frontend.queries.selection import Selection
from frontend.queries.view import View
from ingest.models import Series


def plotted(
    selection: Selection, view: View, most_found: int | None = None
) -> tuple[list[ListedFile] | None, list[Step]]:
    """The files are None where there are too many to read. Then only the rules' steps are known."""
    shown, history = view.shown(selection), view.history(selection)
    steps = found_steps(shown, view, most_found)
    if is_crowded(history):
        return None, steps
    files = history.files(view.size, view.binary)
    earlier = _just_before(view, files) if files and (view.since or view.first) else []
    return files, [*steps, *large_steps([*earlier, *files], view)]


def _just_before(view: View, files: list[ListedFile]) -> list[ListedFile]:
    """So that a jump keeps its marker when a zoom begins with it."""
    starts = {file.series: file.position for file in reversed(files)}
    whole = FileHistory.of_all(not view.outlines)
    outside = (
        whole.where(day__lt=view.since)
        if view.since
        else whole.where(position__lt=files[0].position)
    )
    builds, outlines = (
        Subquery(rows.filter(series=OuterRef("pk")).order_by("-position", "-id").values("pk")[:1])
        for rows in (outside.measured, outside.outlines.exclude(download_bytes=None))
    )
    ids = Series.objects.filter(pk__in=starts).values_list(builds, outlines)
    found = whole.only(*zip(*ids, strict=True)).files(view.size, view.binary)
    last = {f.series: f for f in found if f.position < starts[f.series]}
    return sorted(last.values(), key=IN_ORDER)

"""The jumps and recoveries that a chart marks and its table lists."""

from collections.abc import Iterator

from django.db.models import OuterRef, Q, Subquery
from msgspec import Struct

from frontend.queries.history import IN_ORDER, FileHistory, ListedFile
from frontend.queries.view import View
from ingest.models import Build, Hit, Series
from sizetrack.model.grouping import chunks
from sizetrack.watch.jumps import is_large
from sizetrack.watch.rules import EVENT_KINDS

_JUMP_KINDS = [name for name, kind in EVENT_KINDS.items() if kind.is_jump]
_BY_NO_RULE = "No rule has found this jump. Open it for its causes."
_IDS_AT_ONCE = 10_000


class Jump(Struct, frozen=True):
    """`y` and `delta` are the library's if one is followed. A side may be `outline-ID`."""

    series: int
    old: int | str
    new: int | str
    x: str
    y: int
    delta: int
    cause: str
    version: str = ""
    build_delta: int = 0
    owner: str = ""  # of its incident
    ticket: str = ""


class Step(Struct, frozen=True):
    old: ListedFile
    new: ListedFile
    cause: str = ""
    owner: str = ""
    ticket: str = ""


_Found = tuple[int, str, str, str]  # the build before, and the texts of a step


def found_steps(shown: list[Series], view: View, most: int | None = None) -> list[Step]:
    """Those that the rules have found, within the view's bounds. With `most`, only the newest."""
    found = _found(shown, view, most)
    history = FileHistory.of_all(only_measured=True)
    new = _by_id(history.within(**view.bounds), set(found), view)
    # The build before a jump may be out of bounds, or in the series of an older Python.
    old = new | _by_id(history, {found[pk][0] for pk in new} - new.keys(), view)
    return [
        Step(old[before], new[pk], *texts)
        for pk, (before, *texts) in found.items()
        if pk in new and before in old
    ]


def large_steps(files: list[ListedFile], view: View) -> Iterator[Step]:
    """Those that are large for their wheel, whether or not a rule minds them."""
    last: dict[int, tuple[ListedFile, int]] = {}
    for file in files:
        if (size := _whole(file, view)) is not None:
            old, before = last.get(file.series, (file, size))
            if is_large(before, size):
                note = old.note or file.note
                yield Step(
                    old, file, f"No causes: one side is marked “{note}”." if note else _BY_NO_RULE
                )
            last[file.series] = file, size


def jumps_of(steps: list[Step], view: View, by_day: bool) -> list[Jump]:
    """Those that moved the view's size, newest first. Of two to one file, the first counts."""
    once = {step.new: step for step in reversed(steps)}
    jumps = []
    for step in sorted(once.values(), key=lambda step: IN_ORDER(step.new), reverse=True):
        old, new = step.old, step.new
        if old.shown is not None and new.shown is not None and old.shown != new.shown:
            jump = Jump(
                series=new.series,
                old=old.reference,
                new=new.reference,
                x=new.day if by_day else new.version,
                y=new.shown,
                delta=new.shown - old.shown,
                cause=step.cause,
                version=new.version,
                build_delta=(_whole(new, view) or 0) - (_whole(old, view) or 0),
                owner=step.owner,
                ticket=step.ticket,
            )
            jumps.append(jump)
    return jumps


def _whole(file: ListedFile, view: View) -> int | None:
    return getattr(file, f"{view.size}_bytes") if view.binary else file.shown


def _by_id(history: FileHistory, ids: set[int], view: View) -> dict[int, ListedFile]:
    parts = (history.only(some) for some in chunks(ids, _IDS_AT_ONCE))
    return {file.build: file for part in parts for file in part.files(view.size, view.binary)}


def _found(shown: list[Series], view: View, most: int | None) -> dict[int, _Found]:
    """By the build that the step led to."""
    hits = Hit.objects.filter(series__in=shown, incident__kind__in=_JUMP_KINDS).exclude(bad=None)
    of_footprints = Q(incident__size="footprint")
    hits = hits.filter(of_footprints if view.size == "footprint" else ~of_footprints)
    found: dict[int, _Found] = {}
    steps = hits.exclude(good=None).order_by("-until", "id")
    columns = ("good", "bad", f"cause__{view.measure}", "incident__owner", "incident__ticket")
    for good, bad, cause, owner, ticket in steps.values_list(*columns)[:most]:
        text = f"In the whole build: {cause}" if view.binary and cause else cause or ""
        if owner or ticket or bad not in found or not any(found[bad][-2:]):
            found[bad] = good, text, owner, ticket
    earlier = Build.objects.history().filter(
        series=OuterRef("series"), position__lte=OuterRef("recovered_by__position")
    )
    before = Subquery(earlier.exclude(pk=OuterRef("recovered_by")).reverse().values("id")[:1])
    recoveries = hits.exclude(recovered_by=None).order_by("-recovered_by__position", "-until")
    for old, new, version in recoveries.values_list(before, "recovered_by", "bad__version")[:most]:
        if old and new not in found:
            found[new] = old, f"It recovered from the jump in {version}.", "", ""
    return found

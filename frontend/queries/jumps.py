"""The jumps and recoveries that a chart marks and its table lists."""

from itertools import islice
from typing import Any

from django.db.models import OuterRef, Q, Subquery
from msgspec import Struct

from frontend.queries.libraries import with_size
from frontend.queries.view import View
from ingest.models import Build, Hit, Series
from sizetrack.watch.rules import EVENT_KINDS

_JUMP_KINDS = [name for name, kind in EVENT_KINDS.items() if kind.is_jump]
_IDS_AT_ONCE = 20_000


class Jump(Struct, frozen=True):
    """`y` and `delta` are the library's if one is followed."""

    series: int
    old: int
    new: int
    x: str
    y: int
    delta: int
    cause: str
    version: str = ""
    build_delta: int = 0
    owner: str = ""  # of its incident
    ticket: str = ""


class Marked(Struct, frozen=True):
    series: Series
    old: int
    new: int
    cause: str
    owner: str = ""
    ticket: str = ""


def marked_steps(shown: list[Series], view: View) -> list[Marked]:
    """Newest first, whatever their days."""
    series = {each.pk: each for each in shown}
    earlier = Build.objects.history().filter(
        series=OuterRef("series"), position__lte=OuterRef("recovered_by__position")
    )
    before_recovery = earlier.exclude(pk=OuterRef("recovered_by")).reverse().values("id")[:1]
    hits = Hit.objects.filter(series__in=shown, incident__kind__in=_JUMP_KINDS).exclude(bad=None)
    of_footprints = Q(incident__size="footprint")
    hits = hits.filter(of_footprints if view.size == "footprint" else ~of_footprints)
    hits = hits.order_by("-until", "id")
    steps: dict[int, Marked] = {}
    for pk, good, bad, cause, *assigned in hits.exclude(good=None).values_list(
        "series", "good", "bad", "cause", "incident__owner", "incident__ticket"
    ):
        text = cause.get(view.measure, "")
        text = f"In the whole build: {text}" if view.binary and text else text
        if any(assigned) or bad not in steps or not (steps[bad].owner or steps[bad].ticket):
            steps[bad] = Marked(series[pk], good, bad, text, *assigned)
    for pk, old, new, version in hits.exclude(recovered_by=None).values_list(
        "series", Subquery(before_recovery), "recovered_by", "bad__version"
    ):
        if old and new not in steps:
            steps[new] = Marked(series[pk], old, new, f"It recovered from the jump in {version}.")
    return list(steps.values())


def jumps_of(steps: list[Marked], view: View) -> list[Jump]:
    """Those in the view's days that moved its size, newest first."""
    ids = iter({pk for step in steps for pk in (step.old, step.new)})
    builds: dict[int, Any] = {}
    while some := list(islice(ids, _IDS_AT_ONCE)):
        rows = with_size(Build.objects.filter(pk__in=some), view).values_list(
            "id", "day", "version", "position", "shown", f"{view.size}_bytes", named=True
        )
        builds |= {row.id: row for row in rows if row.shown is not None}
    jumps = []
    for step in steps:
        old, new = builds.get(step.old), builds.get(step.new)
        if old and new and old.shown != new.shown and view.has(new.day):
            x = str(new.day) if step.series.channel == Series.Channel.NIGHTLY else new.version
            deltas = {"delta": new.shown - old.shown, "build_delta": new[-1] - old[-1]}
            sides = step.series.pk, step.old, step.new
            jumps.append(
                Jump(
                    *sides,
                    x,
                    new.shown,
                    cause=step.cause,
                    version=new.version,
                    owner=step.owner,
                    ticket=step.ticket,
                    **deltas,
                )
            )
    return sorted(jumps, key=lambda jump: builds[jump.new].position, reverse=True)

"""A series' latest size as a small picture, for a README."""

from django.template.loader import render_to_string

from frontend.queries.recent import recent_of
from frontend.queries.series import standings
from ingest.models import Series
from sizetrack.model.quantities import Shown
from sizetrack.naming.variants import UNLABELLED
from sizetrack.sizes import format_size

_CHARACTER_WIDTH = 7


def badge_of(series: Series, size: Shown) -> str:
    (standing,) = standings([series])
    label = " ".join(word for word in (series.package, series.variant, size) if word != UNLABELLED)
    over = any(r.applies_to == size and r.headroom_bytes < 0 for r in standing.headroom)
    value = _latest_size(series, size) + " · over" * over
    left, right = (len(text) * _CHARACTER_WIDTH + 12 for text in (label, value))
    colour = "#c0392b" if over else "#a86400" if standing.incidents else "#1f6fc4"
    context = {
        "label": label,
        "value": value,
        "colour": colour,
        "left": left,
        "width": left + right,
    }
    return render_to_string("parts/badge.svg", context)


def _latest_size(series: Series, size: Shown) -> str:
    """The newest that is known, and what has become of any newer file."""
    if not (found := recent_of([series])):
        return "no build"
    newest, sized = found[0].newest, found[0].sized
    if size == "footprint":
        count = series.latest.footprint_bytes if series.latest else None
        is_newest = newest.build == series.latest_id
    else:
        count, is_newest = sized and getattr(sized, f"{size}_bytes"), newest == sized
    if count is None:
        return newest.note or "unknown"
    return format_size(count) + ("" if is_newest else f" · newest {newest.note}")

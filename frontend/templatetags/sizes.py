"""Sizes in templates: short to read, and exact on hover."""

from datetime import datetime

from django import template
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe
from django.utils.timesince import timesince

from frontend import plotly_bundle
from frontend.colours import colour_of
from sizetrack.model.limits import Headroom
from sizetrack.render.reports import component_name
from sizetrack.sizes import format_delta, format_exact, format_size
from sizetrack.text import shorten

register = template.Library()
register.filter("exact", lambda count: "" if count is None else format_exact(count))
register.filter("shorten", shorten)
register.filter("component", component_name)

_LOW_SHARE = 0.9


@register.filter
def size(count: int | None) -> str:
    if count is None:
        return ""
    # Only a number goes in, and escaping it would take most of a wide table's time.
    return mark_safe(f'<span class="size" title="{count:,} bytes">{format_size(count)}</span>')


@register.filter
def delta(count: int | None) -> str:
    if count is None:
        return ""
    direction = "up" if count > 0 else "down" if count < 0 else "flat"
    return format_html(
        '<span class="size {}" title="{} bytes">{}</span>',
        direction,
        f"{count:+,}",
        format_delta(count),
    )


@register.filter
def path_end(path: str, width: int) -> str:
    """Paths differ at their ends."""
    return path if len(path) <= width else f"…{path[1 - width :]}"


@register.simple_tag(takes_context=True)
def colour(context: template.Context, name: str) -> str:
    """A page that shows names side by side gives their `colours`."""
    colours: dict[str, str] = context.get("colours") or {}
    return colours.get(name) or colour_of(name)


@register.filter
def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    passed = timesince(moment, depth=1)
    text = "just now" if passed.startswith("0") else f"{passed} ago"
    return format_html('<time title="{}">{}</time>', f"{moment:%Y-%m-%d %H:%M:%S} UTC", text)


@register.inclusion_tag("parts/meter.html")
def meter(room: Headroom) -> dict[str, object]:
    share = room.used_share
    return {
        "room": room,
        "left": abs(room.headroom_bytes),
        "percent": f"{min(share, 1) * 100:.1f}",
        "level": "over" if room.headroom_bytes < 0 else "low" if share > _LOW_SHARE else "",
    }


@register.simple_tag(takes_context=True)
def sparkline(context: template.Context, values: list[int], variant: str) -> str:
    """Download sizes. The scale spans at least 2%, so that noise does not look like a jump."""
    if len(values) < 2:
        return ""
    low, span = min(values), max(max(values) - min(values), max(values) / 50, 1)
    points = " ".join(
        f"{2 + i * 96 / (len(values) - 1):.1f},{24 - (v - low) / span * 21:.1f}"
        for i, v in enumerate(values)
    )
    return format_html(
        '<svg class="sparkline" viewBox="0 0 100 27" role="img" aria-label="{}">'
        '<polyline points="{}" stroke="{}"/></svg>',
        f"From {format_size(values[0])} to {format_size(values[-1])} in {len(values)} builds",
        points,
        colour(context, variant),
    )


@register.simple_tag
def options(texts: list[str], chosen: str) -> str:
    """A template's loop is too slow for a thousand nights."""
    rows = ((" selected" * (text == chosen), text) for text in texts)
    return format_html_join("", "<option{}>{}</option>", rows)


@register.simple_tag
def plotly_url() -> str:
    return reverse("plotly", args=[plotly_bundle.version()])

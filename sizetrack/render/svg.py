"""A plot, drawn for a page."""

from xml.etree.ElementTree import Element

from sizetrack.render.blocks import Plot
from sizetrack.render.elements import tag
from sizetrack.sizes import format_size

_GRID_LINES, _MOST_LABELS = 4, 5
_TOP, _BOTTOM = 8, 220  # pixels; across, places are in percent, so that text is never scaled


def draw(plot: Plot) -> Element:
    builds = plot.builds
    step = _round_step(max(build.download_bytes for build in builds) / _GRID_LINES)
    levels = range(0, max(build.download_bytes for build in builds) + step, step)
    last = max(len(builds) - 1, 1)

    def y(size: int) -> float:
        return round(_BOTTOM - size / levels[-1] * (_BOTTOM - _TOP), 1)

    def x(index: int) -> str:
        return f"{index / last:.2%}"

    parts = []
    for level in levels:
        parts.append(tag("line", x1=0, x2="100%", y1=y(level), y2=y(level), class_="grid"))
        parts.append(tag("text", format_size(level), x=-10, y=y(level) + 4, text_anchor="end"))
    for index in sorted(
        {round(n * (len(builds) - 1) / (_MOST_LABELS - 1)) for n in range(_MOST_LABELS)}
    ):
        side = "start" if index == 0 else "end" if index == last else "middle"
        place = {"x": x(index), "y": _BOTTOM + 20, "text_anchor": side}
        parts.append(tag("text", builds[index].version, **place, class_=side))
    for index, build in enumerate(builds[1:]):
        heights = {"y1": y(builds[index].download_bytes), "y2": y(build.download_bytes)}
        parts.append(tag("line", x1=x(index), x2=x(index + 1), **heights))
    for index, build in enumerate(builds):
        hint = tag("title", f"{build.version}: {format_size(build.download_bytes)}")
        mark = plot.marks.get(build)
        dot = tag("circle", hint, cx=x(index), cy=y(build.download_bytes), r=5 if mark else 2.5)
        if mark:
            way = "up" if build.download_bytes > builds[index - 1].download_bytes else "down"
            label = f"The jump to {build.version}"
            dot = tag("a", dot, href=f"#at-{mark}", class_=way, aria_label=label)
        parts.append(dot)
    return tag("div", tag("svg", *parts, height=_BOTTOM + 28), class_="chart")


def _round_step(rough: float) -> int:
    power: int = 10 ** (len(str(int(rough))) - 1)
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)

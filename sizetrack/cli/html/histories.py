"""A history: a chart for each series, and a waterfall for each jump."""

from xml.etree.ElementTree import Element

from sizetrack.cli.html.comparisons import explained
from sizetrack.cli.html.elements import tag, write_page
from sizetrack.history.document import History, Leap, Reading
from sizetrack.sizes import format_delta, format_size
from sizetrack.text import count_of

_GRID_LINES, _MOST_LABELS = 4, 5
_TOP, _BOTTOM = 8, 220  # pixels; across, places are in percent, so that text is never scaled


def write_history(path: str, history: History) -> None:
    notes = [history.followed, *([history.quota.text] if history.quota else []), *history.unread]
    content = [tag("p", note, class_="quiet") for note in notes]
    anchors = {jump.new: f"jump-{number}" for number, jump in enumerate(history.jumps, start=1)}
    for label, (builds, jumps) in history.by_series().items():
        heading = tag("h2", f"{label}: download size of {count_of(len(builds), 'build')}")
        content.append(tag("section", heading, _chart(builds, jumps, anchors), _table(builds)))
        for jump in reversed(jumps):
            title = tag("h3", f"{jump.title}: {format_delta(jump.download_delta)}")
            parts = explained(jump.comparison, jump.summary)
            content.append(tag("section", title, *parts, id=anchors[jump.new]))
    write_page(path, f"The size of {history.package}", content)


def _chart(builds: list[Reading], jumps: list[Leap], anchors: dict[Reading, str]) -> Element:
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
    ways = {jump.new: "up" if jump.download_delta > 0 else "down" for jump in jumps}
    for index, build in enumerate(builds):
        hint = tag("title", f"{build.version}: {format_size(build.download_bytes)}")
        way = ways.get(build, "")
        dot = tag("circle", hint, cx=x(index), cy=y(build.download_bytes), r=5 if way else 2.5)
        label = f"The jump to {build.version}"
        parts.append(
            tag("a", dot, href=f"#{anchors[build]}", class_=way, aria_label=label) if way else dot
        )
    return tag("div", tag("svg", *parts, height=_BOTTOM + 28), class_="chart")


def _round_step(rough: float) -> int:
    power: int = 10 ** (len(str(int(rough))) - 1)
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)


def _table(builds: list[Reading]) -> Element:
    rows = (
        (
            b.filename,
            str(b.day or ""),
            format_size(b.download_bytes),
            format_size(b.installed_bytes),
        )
        for b in reversed(builds)
    )
    head = tag("tr", *(tag("th", name) for name in ("File", "Day", "Download", "Installed")))
    table = tag("table", head, *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("details", tag("summary", "The builds as a table"), table)

"""Of all a package's files, one for each version and variant: one platform, and any Python."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from sizetrack.errors import SizetrackError
from sizetrack.naming.arranging import arrange
from sizetrack.naming.filenames import Name, parse_name
from sizetrack.naming.order import moment_of, version_key
from sizetrack.naming.published import Published
from sizetrack.naming.target import parse_platform, parse_python
from sizetrack.naming.variants import UNLABELLED, with_flavour, without_tags
from sizetrack.text import join_words, natural_key

Platform = tuple[str, str]  # a system and a processor

_ANY = ("any", "any")
_USUAL = [("linux", "x86_64"), ("linux", "aarch64"), ("windows", "x86_64"), ("macos", "aarch64")]
_UNDATED = datetime.min.replace(year=2000, tzinfo=UTC)


@dataclass(frozen=True)
class Stop:
    """One file on a line."""

    path: str
    uploaded: datetime | None
    name: Name

    @property
    def day(self) -> date | None:
        return self.name.built or (self.uploaded.date() if self.uploaded else None)

    @property
    def platform(self) -> Platform:
        return self.name.os, self.name.cpu


def readable(uploads: Mapping[str, datetime | None]) -> list[Stop]:
    """Of files by their paths, those that have a directory."""
    named = [(path, parse_name(path)) for path in uploads]
    files = [(path, name) for path, name in named if name and name.format in ("whl", "zip")]
    # A zip that names no platform, beside wheels, is a source distribution.
    if any(name.format == "whl" for _, name in files):
        files = [(path, name) for path, name in files if name.format == "whl"]
    names = arrange([Published(name, 0, "", uploads[path]) for path, name in files])
    return [Stop(path, uploads[path], name) for (path, _), name in zip(files, names, strict=True)]


def follow(stops: Sequence[Stop], python: str, platform: str) -> tuple[dict[str, list[Stop]], str]:
    """Each series, oldest first, and a sentence that says what was followed."""
    platforms = {stop.platform for stop in stops} - {_ANY}
    chosen = _named(platform, platforms) if platform else _sensible(stops)
    fitting = [s for s in stops if _fits(s.platform, chosen) and _runs_on(s.name.python, python)]
    if not fitting:
        wanted = join_words(filter(None, (python and f"Python {python}", platform)))
        raise SizetrackError(f"No file is for {wanted}; there are some for {_listed(platforms)}.")
    moments: dict[str, dict[str, list[Stop]]] = defaultdict(lambda: defaultdict(list))
    for stop in fitting:
        moment = moment_of(stop.name.position(stop.uploaded or _UNDATED))
        moments[_series_of(stop.name)][moment].append(stop)
    lines = {
        label: _line([moments[label][moment] for moment in sorted(moments[label])])
        for label in sorted(moments, key=natural_key)
    }
    pythons = {stop.name.python for line in lines.values() for stop in line}
    text = "Following the wheels for any platform"
    if chosen != _ANY:
        text = (
            f"Following {'-'.join(chosen)}, on {join_words(sorted(pythons, key=natural_key), 12)}"
        )
    followed = max((stop.name for stop in fitting), key=_rank).version
    if (newest := max((stop.name for stop in stops), key=_rank).version) != followed:
        text += f". That ends at {followed}, while other files go on to {newest}"
    if beside := _tags_passed_over(moments, lines):
        text += f". Beside those files lie others for {join_words(beside)}, which --match chooses"
    if others := {each for each in platforms - {chosen} if each[0] != "any"}:
        text += f". --platform chooses {join_words(sorted(map('-'.join, others)), 8, 'or')}"
    return lines, f"{text}."


def _tags_passed_over(
    moments: Mapping[str, Mapping[str, list[Stop]]], lines: Mapping[str, list[Stop]]
) -> list[str]:
    """Of files that differ from a followed one in their platform tag alone."""
    tags = {
        stop.path.removesuffix(".whl").rpartition("-")[2]
        for label, line in lines.items()
        for taken, moment in zip(line, sorted(moments[label]), strict=True)
        for stop in moments[label][moment]
        if stop.name.python == taken.name.python and stop.name.traits != taken.name.traits
    }
    return sorted(tags, key=natural_key)


def _rank(name: Name) -> str:
    return version_key(name.version)


def _named(platform: str, present: set[Platform]) -> Platform:
    """As `follow` names it, or as `--platform` is written elsewhere."""
    typed = platform.strip().lower().replace(" ", "-")
    if named := next((each for each in present if "-".join(each) == typed), None):
        return named
    if typed.endswith("universal2"):
        return "macos", "universal2"
    name = parse_name(f"x-1-py3-none-{parse_platform(platform)}.whl")
    assert name
    return name.os, name.cpu


def _sensible(stops: Sequence[Stop]) -> Platform:
    """The most usual one, of those that have at least half as many versions as any."""
    versions = defaultdict(set)
    for stop in stops:
        if stop.platform != _ANY:
            versions[stop.platform].add(stop.name.version)
    ranked = sorted(versions, key=lambda platform: (-len(versions[platform]), platform))
    usual = (
        p for p in _USUAL if p in versions and len(versions[p]) * 2 >= len(versions[ranked[0]])
    )
    return next(usual, ranked[0] if ranked else _ANY)


def _fits(platform: Platform, chosen: Platform) -> bool:
    return platform in (chosen, _ANY, (chosen[0], "universal2"))


def _runs_on(tag: str, python: str) -> bool:
    if not python or not tag.startswith(("cp", "pp")):
        return True
    return tag.removesuffix("m") == f"cp{parse_python(python).replace('.', '')}"


def _series_of(name: Name) -> str:
    """Files that differ only in their tags are rivals on one line."""
    variant = without_tags(with_flavour(name.variant, name.flavour))
    parts = name.package, "" if variant == UNLABELLED else variant
    return " ".join(filter(None, (*parts, "nightly" if name.channel == "nightly" else "")))


def _line(moments: list[list[Stop]]) -> list[Stop]:
    """A Python is kept for as long as it lasts, since another one has other bytes."""
    offered = [{stop.name.python: stop for stop in _best_last(stops)} for stops in moments]
    lasts: list[dict[str, int]] = [{}]  # how far back each Python goes from there
    for pythons in offered:
        lasts.append({python: lasts[-1].get(python, 0) + 1 for python in pythons})
    line, python = [], ""
    for pythons, run in zip(reversed(offered), reversed(lasts), strict=False):
        if python not in pythons:
            python = max(run, key=lambda tag: (_is_usual(tag), run[tag], natural_key(tag)))
        line.append(pythons[python])
    return line[::-1]


def _best_last(stops: list[Stop]) -> list[Stop]:
    native = [stop for stop in stops if stop.platform != _ANY] or stops
    return sorted(
        native,
        key=lambda s: (
            s.name.cpu != "universal2",
            not s.name.flavour,
            s.name.number,
            s.path,
        ),
    )


def _is_usual(python: str) -> bool:
    return not (python.startswith(("pp", "graal", "cp2")) or python.endswith("t"))


def _listed(platforms: set[Platform]) -> str:
    return join_words(sorted(map("-".join, platforms)), 8) or "any platform"

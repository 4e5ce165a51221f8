"""Facts that differ between two builds. A binary is compared only with its counterpart."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from sizetrack.explain.causes.images import PLAIN
from sizetrack.explain.pairing.groups import Group
from sizetrack.explain.theme import Context
from sizetrack.model.comparison import Change
from sizetrack.model.report import Binary
from sizetrack.text import join_words, natural_key, shorten

T = TypeVar("T")

_MOST_OF_A_KIND = 3
_CODEC_NAMES = {"lz4": "LZ4", PLAIN: "no compression", "concat": "nvcc --concat"}


def list_changes(context: Context) -> list[Change]:
    old, new = context.old.report.facts, context.new.report.facts
    groups = _changed_groups(context)
    changes = list(_regrouped(context))
    for title, was, now in (("CUDA", old.cuda, new.cuda), ("HIP", old.hip, new.hip)):
        if was and now and was != now:
            changes.append(Change("toolkit", f"{title}: {was} → {now}"))

    def stripping(group: Group) -> list[str]:
        was, now = (all(b.facts.stripped for b in side) for side in (group.old, group.new))
        return [] if was == now else ["Now stripped" if now else "No longer stripped"]

    def needs(group: Group) -> Iterable[str]:
        was, now = context.old.needed_by(group.old), context.new.needed_by(group.new)
        return _keyed("Needed libraries", was, now)

    facts: dict[str, Callable[[Group], Iterable[str]]] = {
        "toolkit": _fact("Toolkits in the GPU code", lambda b: b.facts.cuda_versions),
        "compiler": _fact("Compilers", lambda b: map(_short_compiler, b.facts.compilers)),
        "codec": lambda group: [f"Fatbin codec: {a} → {b}" for a, b in _codecs(group)],
        "stripped": stripping,
        "needed": needs,
    }
    for kind, describe in facts.items():
        for text, alike in _by_fact(groups, describe)[:_MOST_OF_A_KIND]:
            changes.append(Change(kind, f"{text} (in {context.names.of_groups(alike)})"))
    dependencies = _keyed("Dependencies", context.old.dependencies, context.new.dependencies)
    return changes + [Change("dependency", text) for text in dependencies]


def codec_changes(context: Context) -> list[tuple[tuple[str, str], list[Group]]]:
    """Each pair of old and new codecs, with the binaries that it happened in."""
    return _by_fact(_changed_groups(context), _codecs)


def codec_name(codec: str) -> str:
    return _CODEC_NAMES.get(codec, codec)


def _changed_groups(context: Context) -> list[Group]:
    """Largest first."""
    groups = [group for group in context.groups if group.paired and not group.unchanged]
    return sorted(groups, key=lambda group: -group.main.bytes)


def _by_fact(
    groups: list[Group], describe: Callable[[Group], Iterable[T]]
) -> list[tuple[T, list[Group]]]:
    found = defaultdict(list)
    for group in groups:
        for fact in describe(group):
            found[fact].append(group)
    return list(found.items())


def _fact(title: str, values_of: Callable[[Binary], Iterable[str]]) -> Callable[[Group], list[str]]:
    def describe(group: Group) -> list[str]:
        was, now = ({v for b in side for v in values_of(b)} for side in (group.old, group.new))
        if was == now or not (was and now):
            return []
        if was - now and now - was:
            was, now = was - now, now - was
        return [f"{title}: {_listed(was)} → {_listed(now)}"]

    return describe


def _codecs(group: Group) -> list[tuple[str, str]]:
    """The old and new codecs by name, if they differ. Small images are plain under any codec."""
    was, now = ({c for b in side for c in b.facts.fatbin_codecs} for side in (group.old, group.new))
    if not (was and now) or was - {PLAIN} == now - {PLAIN}:
        return []
    before, after = (_listed(map(codec_name, side - {PLAIN} or side)) for side in (was, now))
    return [(before, after)]


def _short_compiler(text: str) -> str:
    """`GCC: (GNU) 7.3.1 20180303 (Red Hat 7.3.1-5)` is `GCC 7.3.1`."""
    return shorten(re.sub(r"^GCC: \(.*?\) ([0-9.]+).*", r"GCC \1", text), 60)


def _listed(values: Iterable[str]) -> str:
    return join_words(sorted(values, key=natural_key))


def _regrouped(context: Context) -> Iterator[Change]:
    renamed = []
    for group in context.groups:
        old, new = (
            join_words(context.names.short(b.path) for b in side) for side in (group.old, group.new)
        )
        if len(group.binaries) > 2:
            kind = "split" if len(group.new) > len(group.old) else "merged"
            yield Change(kind, f"Compared as one library: {old} → {new}")
        elif group.renamed:
            renamed.append(f"{old} → {new}")
    if renamed:
        yield Change("renamed", f"Renamed: {join_words(renamed)}")


def _keyed(title: str, old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    for verb, items in (
        ("added", [new[key] for key in new.keys() - old.keys()]),
        ("removed", [old[key] for key in old.keys() - new.keys()]),
        ("changed", [f"{old[k]} → {new[k]}" for k in old.keys() & new.keys() if old[k] != new[k]]),
    ):
        if items:
            yield f"{title} {verb}: {join_words(sorted(items), most=12)}"

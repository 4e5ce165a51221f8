"""What a summary says of two reports: their causes, and what stands out beside them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from sizetrack.explain.changes import codec_changes
from sizetrack.explain.findings import gpu, host, moves
from sizetrack.explain.findings.causes import findings_of
from sizetrack.explain.pairing.groups import Group
from sizetrack.explain.theme import MOSTLY, NOTABLE, Context, Theme
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding, sentences
from sizetrack.explain.words.summary import change_of, multiple_of, summarise
from sizetrack.model.code_index import CodeIndex
from sizetrack.model.comparison import Side
from sizetrack.model.generators import support_code
from sizetrack.model.quantities import Measure, Sizes
from sizetrack.model.report import Binary, is_library
from sizetrack.model.signatures import load_signatures


@dataclass(frozen=True)
class _Topic:
    theme: Theme

    @property
    def delta(self) -> int:
        return self.theme.delta

    @property
    def weight(self) -> int:
        return abs(self.theme.delta)

    def findings(self, in_detail: bool) -> list[Finding]:
        found = findings_of(self.theme)
        is_whole = in_detail or gpu.names_a_new_codec(self.theme)
        return (found if is_whole else found[:1]) + moves.homes(self.theme)


def summary_of(
    sides: tuple[Side, Side], binary: str, themes: list[Theme], size: Measure, context: Context
) -> str:
    """`themes` hold one account each, largest first."""
    subject = binary or forms.THE_BUILD()
    if not themes:
        return sentences([forms.UNCHANGED(subject=subject)])
    total = sides[1].bytes(size) - sides[0].bytes(size)
    if sliced := _other_slices(context, size, total):
        return summarise(subject, sides, size, [], before=sliced)

    def beside(told: list[_Topic], detailed: list[_Topic]) -> list[Finding]:
        found = _new_dependencies([topic.theme for topic in detailed], context)
        if not any(gpu.names_a_new_codec(topic.theme) for topic in told):
            found += [
                forms.CODEC_CHANGED(place=context.names.of_groups(groups), old=old, new=new)
                for (old, new), groups in codec_changes(context)[:1]
            ]
        return found

    before = [] if binary else _multiplied_binary(themes, total, size, change_of(*sides, size))
    before += _regrouping(themes, context) + _repeated_support(context, sides)
    topics = [_Topic(each) for each in _combine([t for t in themes if t.size == size and t.delta])]
    return summarise(subject, sides, size, topics, before=before, after=beside)


def _other_slices(context: Context, size: Measure, total: int) -> list[Finding]:
    """A universal binary has all its code once for each processor, so no symbol is to blame."""

    def processors(binaries: Sequence[Binary]) -> list[str]:
        return sorted({name for b in binaries for name in b.slices if not name.startswith("[")})

    groups = [
        group
        for group in context.groups
        if group.paired and max(len(processors(group.old)), 1) != max(len(processors(group.new)), 1)
    ]
    delta = sum((Sizes.of(*group.new) - Sizes.of(*group.old))[size] for group in groups)
    if not total or delta / total < MOSTLY:
        return []
    old, new = (
        processors(side) or forms.ONE_PROCESSOR() for side in (groups[0].old, groups[0].new)
    )
    place = context.names.of_groups(groups)
    went = forms.OTHER_SLICES(place=place, delta=delta, size=size, old=old, new=new)
    return [went, forms.SLICES_HIDE_ALL()]


def _regrouping(themes: list[Theme], context: Context) -> list[Finding]:
    """A split or a merge costs nothing, but a reader who lists the files sees it first."""
    joined = [group for group in context.groups if len(group.binaries) > 2]
    group = max(joined, key=lambda group: group.main.bytes, default=None)
    if group is None or len({b.facts.bundled or b.path for b in group.binaries}) == 1:
        return []
    old, new = ({binary.path: binary for binary in side} for side in (group.old, group.new))
    parts = [binary for path, binary in (old | new).items() if (path in old) != (path in new)]
    if sum(part.bytes for part in parts) < abs(themes[0].account.change.installed) * NOTABLE:
        return []
    stayed = [context.names.short(path) for path in old if path in new]
    if len(parts) == 1 and len(stayed) > 1 and _repeat_code(min(old, new, key=len), parts[0]):
        form = forms.SHARED if len(new) > len(old) else forms.NO_LONGER_SHARED
        return [form(holders=stayed, library=context.names.short(parts[0].path))]
    before, after = ([*map(context.names.short, side)] for side in (old, new))
    return [forms.REGROUPED(old=before, new=after, is_split=len(new) > len(old))]


def _repeat_code(holders: dict[str, Binary], library: Binary) -> bool:
    code = CodeIndex()
    return not code.common(list(holders.values())).isdisjoint(code.names(library))


def _repeated_support(context: Context, sides: tuple[Side, Side]) -> list[Finding]:
    """A generator's support code, where much of the change is in how often it is there."""
    old = [support_code(b) for group in context.groups for b in group.old]
    new = [support_code(b) for group in context.groups for b in group.new]
    total, found = sides[1].installed_bytes - sides[0].installed_bytes, []
    if not total or not context.analysers.same:
        return []
    if any(len({b.facts.stripped for b in group.binaries}) > 1 for group in context.groups):
        return []
    for generator in sorted({name for sizes in (*old, *new) for name in sizes}):
        before, after = ([sizes[generator] for sizes in side] for side in (old, new))
        delta, floor = sum(after) - sum(before), max(before + after) * MOSTLY
        was, now = (sum(size >= floor for size in side) for side in (before, after))
        if was and now and (now - was) * total > 0 and delta / total >= 2 * NOTABLE:
            times = [forms.TIMES(count=n) if n > 1 else forms.ONCE() for n in (was, now)]
            found.append(
                forms.SUPPORT_REPEATED(generator=generator, delta=delta, old=times[0], new=times[1])
            )
    return found


def _new_dependencies(told: list[Theme], context: Context) -> list[Finding]:
    """Where files or code left, a reader wants to know of any new dependency."""
    left = [theme for theme in told if _may_have_moved_out(theme)]
    if not left or any(moves.likely_homes(theme) or moves.providers(theme) for theme in left):
        return []
    packages = sorted(context.new.dependencies.keys() - context.old.dependencies.keys())
    return [forms.NOW_DEPENDS(packages=packages)] if packages else []


def _may_have_moved_out(theme: Theme) -> bool:
    if theme.kind not in ("file_removed", "component_removed"):
        return theme.delta < 0 and bool(host.exchanged_libraries(theme))
    # The packages of known libraries are known too, and a family's other builds stay.
    known = {library.name for library in load_signatures().libraries}
    siblings = theme.share(lambda entry: theme.context.names.family_of(entry.where))
    return not known.issuperset(theme.subjects) and siblings < MOSTLY


def _multiplied_binary(themes: list[Theme], total: int, size: Measure, verb: str) -> list[Finding]:
    """`libtorch_cuda.so doubled`, where that is most of the change and the build did not."""
    deltas: Counter[Group] = Counter()
    for theme in themes:
        for entry in theme.account.entries:
            if entry.group and entry.group.paired:
                deltas[entry.group] += entry.change[size]
    group = max(deltas, key=lambda group: abs(deltas[group]), default=None)
    if group is None or not total or deltas[group] / total < MOSTLY:
        return []
    multiple = multiple_of(Sizes.of(*group.old)[size], Sizes.of(*group.new)[size])
    if multiple in ("", verb) or len(group.binaries) > 2 or group.main.facts.bundled:
        return []
    return [forms.MULTIPLIED(name=themes[0].context.names.short(group.path), multiple=multiple)]


def _combine(themes: list[Theme]) -> list[Theme]:
    """Causes that read well together share a sentence: "the new sm_80 and sm_86 added ..."."""
    topics: dict[Hashable, list[Theme]] = {}
    for theme in themes:
        alike = topics.setdefault(_topic(theme), [])
        counts_all = theme.kind.startswith(("file_", "duplicate_"))
        if not alike or counts_all or abs(theme.delta) >= abs(alike[0].delta) * NOTABLE:
            alike.append(theme)
    return [
        replace(alike[0], accounts=[theme.account for theme in alike]) for alike in topics.values()
    ]


def _topic(theme: Theme) -> Hashable:
    subject = theme.subjects[0]
    apart: Hashable = None
    if theme.kind.startswith(("component_", "file_")):
        ways = () if moves.likely_homes(theme) else tuple(moves.providers(theme))
        apart = ways, any(group.paired for group in theme.account.groups)
    elif theme.kind in ("gpu_code", "host_code"):
        is_bundled = all(binary.facts.bundled == subject for binary in theme.binaries)
        apart = is_bundled if subject and is_library(subject) else subject
    elif theme.kind.startswith("arch_"):
        # An arch that the other build has elsewhere is told with its own binaries.
        elsewhere = subject in theme.lacking.report.gpu_archs
        apart = (gpu.only_stubs(theme), *theme.main_groups) if elsewhere else None
    return theme.kind, theme.delta > 0, apart

"""The few sentences that a release manager forwards."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

from sizetrack.explain.changes import codec_changes
from sizetrack.explain.comparison import Side
from sizetrack.explain.pairing.groups import Group
from sizetrack.explain.words import files, gpu, host
from sizetrack.explain.words.causes import sentences
from sizetrack.explain.words.theme import MOSTLY, NOTABLE, Context, Theme
from sizetrack.measure.report import Binary, is_library
from sizetrack.measure.signatures import load_signatures
from sizetrack.quantities import Measure, Sizes
from sizetrack.sizes import format_change, format_delta
from sizetrack.text import join_words

_MOST_ALONG, _MOST_AGAINST = 4, 2
# Only a cause with this much of the largest one's bytes gets more than its first sentence.
_WORTH_DETAIL = 0.3
_MULTIPLES = [(0.45, 0.55, "halved"), (1.9, 2.15, "doubled"), (2.85, 3.2, "tripled")]
_SIZE_WORDS: dict[Measure, str] = {"installed": "installed", "download": "to download"}
_PLAIN_STARTS = (
    *("The ", "Host ", "Dropping ", "Building ", "Removing ", "Real ", "Debug ", "Symbol "),
    *("Padding", "Weaker ", "Better ", "Fatbin "),
)


def summarise(
    old: Side, new: Side, binary: str, themes: list[Theme], size: Measure, context: Context
) -> str:
    """`themes` hold one account each, largest first."""
    subject = binary or "The build"
    if not themes:
        return f"{subject} did not change in size."
    verb, lines = _change_verb(old, new, size), [headline(subject, old, new, size)]
    total = new.bytes(size) - old.bytes(size)
    if not binary:
        lines += _multiplied_binary(themes, total, size, verb)

    if sliced := _other_slices(context, size, total):
        return " ".join(f"{line}." for line in (lines[0], *sliced))

    along, against = _worth_telling([t for t in themes if t.size == size and t.delta], total)
    told = along + against
    largest = max((abs(theme.delta) for theme in told), default=0)
    major = [theme for theme in told if abs(theme.delta) >= largest * _WORTH_DETAIL]
    lines += _regrouping(themes, context)
    for theme in told:
        first, *more = sentences(theme)
        if theme is told[0]:
            first = _after(f"In {size} bytes, ", first)
        elif against and theme is against[0]:
            first = _after("Against that, ", first)
        lines += [first, *more] if theme in major or gpu.names_a_new_codec(theme) else [first]
        if homes := files.likely_homes(theme):
            lines.append(files.home_sentence(theme, homes))
    lines += _new_dependencies(major, context)
    if not any(map(gpu.names_a_new_codec, told)):
        lines += [
            f"The fatbin codec of {context.names.of_groups(groups)} changed {change}"
            for change, groups in codec_changes(context)[:1]
        ]
    return " ".join(f"{line}." for line in dict.fromkeys(lines))


def headline(subject: str, old: Side, new: Side, size: Measure) -> str:
    order: list[Measure] = [size, "download" if size == "installed" else "installed"]
    amounts = ", ".join(_amount(old, new, each) for each in order)
    return f"{subject} {_change_verb(old, new, size)}: {amounts}"


def _change_verb(old: Side, new: Side, size: Measure) -> str:
    verb = _verb(old.bytes(size), new.bytes(size))
    disagree = (new.installed_bytes - old.installed_bytes) * (
        new.download_bytes - old.download_bytes
    ) < 0
    return "changed" if disagree and verb != "barely changed" else verb


def _other_slices(context: Context, size: Measure, total: int) -> list[str]:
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
    old, new = (join_words(processors(side)) for side in (groups[0].old, groups[0].new))
    return [
        f"{context.names.of_groups(groups)} ({format_delta(delta)} in {size} bytes) went from "
        f"code for {old or 'one processor'} to code for {new or 'one processor'}",
        "Its other changes cannot be told apart from that",
    ]


def _regrouping(themes: list[Theme], context: Context) -> list[str]:
    """A split or a merge costs nothing, but a reader who lists the files sees it first."""
    joined = [group for group in context.groups if len(group.binaries) > 2]
    group = max(joined, key=lambda group: group.main.bytes, default=None)
    if group is None or len({b.facts.bundled or b.path for b in group.binaries}) == 1:
        return []
    old, new = ({binary.path: binary for binary in side} for side in (group.old, group.new))
    parts = [binary for path, binary in (old | new).items() if (path in old) != (path in new)]
    if sum(part.bytes for part in parts) < abs(themes[0].account.change.installed) * NOTABLE:
        return []
    before, after = (join_words(map(context.names.short, side), most=4) for side in (old, new))
    how = "split" if len(new) > len(old) else "merged"
    return [
        f"{before} {'was' if len(old) == 1 else 'were'} {how} into {after}, and compared as one"
    ]


def _new_dependencies(told: list[Theme], context: Context) -> list[str]:
    """Where files or code left, a reader wants to know of any new dependency."""
    left = [theme for theme in told if _may_have_moved_out(theme)]
    if not left or any(files.likely_homes(theme) or files.providers(theme) for theme in left):
        return []
    packages = sorted(context.new.dependencies.keys() - context.old.dependencies.keys())
    return [f"The build also now depends on {join_words(packages, most=4)}"] if packages else []


def _may_have_moved_out(theme: Theme) -> bool:
    if theme.kind not in ("file_removed", "component_removed"):
        return theme.delta < 0 and bool(host.exchanged_libraries(theme))
    # The packages of known libraries are known too, and a family's other builds stay.
    known = {library.name for library in load_signatures().libraries}
    siblings = theme.share(lambda entry: theme.context.names.family_of(entry.where))
    return not known.issuperset(theme.subjects) and siblings < MOSTLY


def _amount(old: Side, new: Side, size: Measure) -> str:
    before, after = old.bytes(size), new.bytes(size)
    amount = f"{format_delta(after - before)} {_SIZE_WORDS[size]}"
    return f"{amount} ({format_change(before, after)})" if before and after != before else amount


def _after(opening: str, sentence: str) -> str:
    """A name, such as `NCCL`, keeps its capital."""
    if sentence.startswith(_PLAIN_STARTS):
        sentence = sentence[0].lower() + sentence[1:]
    return opening + sentence


def _verb(old: int, new: int) -> str:
    if not old or not new:
        return "is new" if new else "is gone"
    if abs(new - old) * 2000 < old:
        return "barely changed"
    return _multiple(old, new) or ("grew" if new > old else "shrank")


def _multiple(old: int, new: int) -> str:
    return next((word for low, high, word in _MULTIPLES if low * old <= new <= high * old), "")


def _multiplied_binary(themes: list[Theme], total: int, size: Measure, verb: str) -> list[str]:
    """`libtorch_cuda.so doubled`, where that is most of the change and the build did not."""
    deltas: Counter[Group] = Counter()
    for theme in themes:
        for entry in theme.account.entries:
            if entry.group and entry.group.paired:
                deltas[entry.group] += entry.change[size]
    group = max(deltas, key=lambda group: abs(deltas[group]), default=None)
    if group is None or not total or deltas[group] / total < MOSTLY:
        return []
    multiple = _multiple(Sizes.of(*group.old)[size], Sizes.of(*group.new)[size])
    if multiple in ("", verb) or len(group.binaries) > 2 or group.main.facts.bundled:
        return []
    return [f"{themes[0].context.names.short(group.path)} {multiple}"]


def _worth_telling(themes: list[Theme], total: int) -> tuple[list[Theme], list[Theme]]:
    """The causes that moved with the whole, and those that moved against it."""
    combined = _combine(themes)
    if not combined:
        return [], []
    rising = (total or combined[0].delta) > 0
    floor = abs(combined[0].delta) * NOTABLE
    along = [theme for theme in combined if (theme.delta > 0) == rising]
    against = [t for t in combined if (t.delta > 0) != rising and abs(t.delta) >= floor]
    along = along[:1] + [theme for theme in along[1:_MOST_ALONG] if abs(theme.delta) >= floor]
    return along, against[:_MOST_AGAINST]


def _combine(themes: list[Theme]) -> list[Theme]:
    """Causes that read well together share a sentence: "the new sm_80 and sm_86 added ..."."""
    topics: dict[Hashable, list[Theme]] = {}
    for theme in themes:
        alike = topics.setdefault(_topic(theme), [])
        counts_all = theme.kind.startswith(("file_", "duplicate_"))
        if not alike or counts_all or abs(theme.delta) >= abs(alike[0].delta) * NOTABLE:
            alike.append(theme)
    combined = [
        replace(alike[0], accounts=[theme.account for theme in alike]) for alike in topics.values()
    ]
    return sorted(combined, key=lambda theme: -abs(theme.delta))


def _topic(theme: Theme) -> Hashable:
    subject = theme.subjects[0]
    apart: Hashable = None
    if theme.kind.startswith(("component_", "file_")):
        ways = () if files.likely_homes(theme) else tuple(files.providers(theme))
        apart = ways, any(group.paired for group in theme.account.groups)
    elif theme.kind in ("gpu_code", "host_code"):
        is_bundled = all(binary.facts.bundled == subject for binary in theme.binaries)
        apart = is_bundled if subject and is_library(subject) else subject
    elif theme.kind.startswith("arch_"):
        # An arch that the other build has elsewhere is told with its own binaries.
        elsewhere = subject in theme.lacking.report.gpu_archs
        apart = (gpu.only_stubs(theme), *theme.main_groups) if elsewhere else None
    return theme.kind, theme.delta > 0, apart

"""Sentences about GPU code: archs, more or less code, debug information and compression."""

from collections.abc import Iterable

from sizetrack.archs import Arch
from sizetrack.explain.causes.gpu import ONE_ARCH, RELOCATABLE, STUBS, UNMATCHED
from sizetrack.explain.causes.images import PLAIN
from sizetrack.explain.causes.owners import ANYONE
from sizetrack.explain.changes import codec_name
from sizetrack.explain.comparison import Row
from sizetrack.explain.pairing.groups import Group
from sizetrack.explain.words.theme import MOSTLY, NOTABLE, Theme
from sizetrack.measure.report import OWN, UNKNOWN, UNNAMED_UNIT, is_library
from sizetrack.measure.signatures import load_signatures
from sizetrack.sizes import format_delta, format_size
from sizetrack.text import count_of, join_words, shorten

_OWNERS = {
    OWN: "The project's own GPU code",
    UNKNOWN: "GPU code of unknown origin",
    ANYONE: "GPU code",
}
_LINK_STEPS = ("link.stub", "devlink")  # their image holds the code of many source files
_MOST_NAMED = 3
_LONGEST_NAME = 60
# Names that account for less than this do not lead anything.
_LEADING = 0.25


def archs(theme: Theme) -> list[str]:
    names, more = _arch_list(theme.subjects), []
    if theme.share(lambda entry: _has_no_kernels(entry.group, theme.arrived)) >= MOSTLY:
        if theme.arrived:
            text = f"GPU code in {theme.places}, which had none, {theme.added} for {names}"
        else:
            text = f"Dropping all GPU code from {theme.places} {theme.added} for {names}"
        more = _same_in_each(theme)
    elif only_stubs(theme):
        if theme.arrived:
            text = f"Real code for {names}, where {theme.places} had only stubs, {theme.added}"
        else:
            text = f"Dropping {names} from {theme.places}, which keeps only stubs, {theme.added}"
    elif theme.lacking.report.gpu_archs.isdisjoint(theme.subjects):
        text = f"{'The new' if theme.arrived else 'Dropping'} {names} {theme.added}"
    elif theme.arrived:
        text = f"Building {theme.places} for {names} too {theme.added}"
    else:
        text = f"Dropping {names} from {theme.places} {theme.added}"
    libraries = [row for row in theme.by(lambda e: e.component) if row[0] and is_library(row[0])]
    share = sum(share for _, share in libraries)
    itself = load_signatures().of_package(theme.having.report.facts.name)
    if share >= _LEADING and [name for name, _ in libraries] != [itself]:
        part = "all" if share > 0.9995 else format_size(abs(share * theme.delta))
        text += f", {part} of it in {join_words((name for name, _ in libraries), most=5)}"
    return [text, *more]


def _has_no_kernels(group: Group | None, in_old: bool) -> bool:
    binaries = () if group is None else group.old if in_old else group.new
    return not any(b.detail.kernels if b.detail else b.gpu_archs for b in binaries)


def _same_in_each(theme: Theme) -> list[str]:
    binaries = [b for g in theme.account.groups for b in (g.new if theme.arrived else g.old)]
    kernels = {
        frozenset(k.name for k in b.detail.kernels) if b.detail else b.path for b in binaries
    }
    return ["Each holds the same kernels"] if len(binaries) > 1 and len(kernels) == 1 else []


def only_stubs(theme: Theme) -> bool:
    return theme.share(lambda entry: entry.note == STUBS) >= MOSTLY


def code(theme: Theme) -> list[str]:
    who = _OWNERS.get(theme.subjects[0], f"The GPU code of {join_words(theme.subjects)}")
    return [f"{who} {theme.grew} in {theme.places}", *_what_code(theme)]


def debug_info(theme: Theme) -> list[str]:
    text = f"Debug information inside the GPU code of {theme.places} {theme.grew}"
    if theme.share(lambda entry: entry.note == UNMATCHED) < MOSTLY:
        return [text]
    now = "now" if theme.delta > 0 else "no longer"
    return [text, f"That code is {now} compiled with line or debug information (-lineinfo, -G)"]


def compression(theme: Theme) -> list[str]:
    if theme.delta * theme.account.change.installed <= 0:
        how = "worse" if theme.delta > 0 else "better"
        text = f"GPU code that packs {how} in the archive {theme.added}"
    else:
        text = f"{'Weaker' if theme.delta > 0 else 'Better'} fatbin compression {theme.added}"
    notes = [note for note, share in theme.by(lambda e: e.note) if note and share >= 2 * NOTABLE]
    return [text, *(_codec_sentence(theme, note) for note in notes[:2])]


def names_a_new_codec(theme: Theme) -> bool:
    return (
        theme.kind == "gpu_compression"
        and theme.share(lambda e: len(set(e.note.split(" → "))) > 1) >= MOSTLY
    )


def _codec_sentence(theme: Theme, note: str) -> str:
    old, new = note.split(" → ")
    if old == new:
        return f"About the same code is stored with the same codec, {codec_name(new)}"
    entries = [entry for entry in theme.account.entries if entry.note == note]
    groups = list(dict.fromkeys(entry.group for entry in entries if entry.group))
    changed = {entry.arch for entry in entries}
    shared = {arch for g in groups for arch in g.old[0].gpu_archs & g.new[0].gpu_archs}
    which = "GPU" if changed >= shared else _arch_list(changed)
    what = f"The {which} code of {theme.context.names.of_groups(groups)}"
    if old == PLAIN:
        return f"{what} is now compressed with {codec_name(new)}"
    if new == PLAIN:
        return f"{what} is no longer compressed with {codec_name(old)}"
    return f"{what} went from {codec_name(old)} to {codec_name(new)}"


def _what_code(theme: Theme) -> list[str]:
    grew = theme.delta > 0
    if theme.share(lambda entry: entry.note == ONE_ARCH) >= MOSTLY:
        return [_some_archs(theme)]
    if theme.share(lambda entry: entry.note == RELOCATABLE) >= MOSTLY:
        now = "now" if grew else "no longer"
        return [f"It {now} holds the relocatable code that -rdc leaves in __nv_relfatbin"]
    movers = theme.context.gpu_movers
    installed = theme.account.change.installed
    source_files = [row for row in movers.units(theme.account) if row.name not in _LINK_STEPS]
    if units := _leaders(source_files, installed):
        alone = {e.unit for e in theme.account.entries if e.note == UNMATCHED}
        alone -= {e.unit for e in theme.account.entries if e.note != UNMATCHED}
        new = ("new " if grew else "removed ") if all(r.name in alone for r in units) else ""
        names = join_words(f"{row.name} ({format_delta(row.delta)})" for row in units)
        files = "file" if len(units) == 1 else "files"
        return [f"That includes the {new}source {files} {names}{_installed(theme)}"]
    expanded = sum(entry.expanded for entry in theme.account.entries)
    if expanded * installed > 0 and (
        families := _leaders(movers.kernel_families(theme.account), expanded)
    ):
        names = join_words(
            shorten(row.name, _LONGEST_NAME) + (f" ({row.note})" if row.note else "")
            for row in families
        )
        return [f"That is led by the kernels {names}"]
    if (
        expanded * installed > 0
        and (count := movers.kernel_count_change(theme.account)) * installed > 0
    ):
        return [f"It has {count_of(abs(count), 'more kernel' if grew else 'fewer kernel')}"]
    if theme.share(lambda entry: entry.note == UNMATCHED) >= MOSTLY:
        return [f"Most of that is in source files that {'are new' if grew else 'are gone'}"]
    return []


def _some_archs(theme: Theme) -> str:
    entries = [
        entry
        for entry in theme.account.entries
        if entry.note == ONE_ARCH and entry.change[theme.size] * theme.delta > 0
    ]
    units = {entry.unit for entry in entries}
    which, several = "Some source files", True
    if UNNAMED_UNIT not in units:
        several = len(units) > 1
        which = count_of(len(units), "source file")
        which += f" ({join_words(sorted(units))})" if len(units) <= _MOST_NAMED else ""
    by_arch = theme.by(lambda entry: entry.arch if entry.note == ONE_ARCH else "")
    names = _arch_list(arch for arch, share in by_arch if arch and share >= NOTABLE / 2)
    verb = "are" if several else "is"
    if theme.delta > 0:
        return f"{which} {verb} now built for {names or 'more archs'} too"
    return f"{which} {verb} no longer built for {names or 'some archs'}, while others still are"


def _leaders(rows: list[Row], whole: int) -> list[Row]:
    """The few rows that moved most with the whole, if they are much of it."""
    along = sorted((row for row in rows if row.delta * whole > 0), key=lambda row: -abs(row.delta))
    top = [row for row in along[:_MOST_NAMED] if abs(row.delta) >= abs(whole) * NOTABLE / 2]
    return top if abs(sum(row.delta for row in top)) >= abs(whole) * _LEADING else []


def _installed(theme: Theme) -> str:
    return "" if theme.size == "installed" else ", in installed bytes"


def _arch_list(archs: Iterable[str]) -> str:
    ordered = sorted(map(Arch.of, archs))
    return join_words((f"{a.name} PTX" if a.is_ptx else a.name for a in ordered), most=12)

"""Findings about GPU code: archs, more or less code, debug information and compression."""

from collections.abc import Iterable

from sizetrack.explain.causes.gpu import ONE_ARCH, RELOCATABLE, STUBS, UNMATCHED
from sizetrack.explain.causes.images import PLAIN
from sizetrack.explain.causes.owners import ANYONE
from sizetrack.explain.changes import codec_name
from sizetrack.explain.findings.parts import both_sides, with_bytes
from sizetrack.explain.pairing.groups import Group
from sizetrack.explain.theme import MOSTLY, NOTABLE, Theme
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding
from sizetrack.model.archs import Arch
from sizetrack.model.comparison import Row
from sizetrack.model.report import OWN, UNKNOWN, UNNAMED_UNIT, is_library
from sizetrack.model.signatures import load_signatures
from sizetrack.text import shorten

_OWNERS = {OWN: forms.OWN_GPU_CODE, UNKNOWN: forms.UNKNOWN_GPU_CODE, ANYONE: forms.GPU_CODE}
_LINK_STEPS = ("link.stub", "devlink")  # their image holds the code of many source files
_MOST_NAMED = 3
_LONGEST_NAME = 60
# Names that account for less than this do not lead anything.
_LEADING = 0.25
_ALL = 0.9995


def archs(theme: Theme) -> list[Finding]:
    facts, more = {"archs": _in_order(theme.subjects), "delta": theme.delta}, []
    if theme.share(lambda entry: _has_no_kernels(entry.group, theme.arrived)) >= MOSTLY:
        form = forms.FIRST_GPU_CODE if theme.arrived else forms.LAST_GPU_CODE
        found, more = form(**facts, place=theme.place), _same_in_each(theme)
    elif only_stubs(theme):
        form = forms.STUBS_FILLED if theme.arrived else forms.STUBS_KEPT
        found = form(**facts, place=theme.place)
    elif theme.lacking.report.gpu_archs.isdisjoint(theme.subjects):
        found = forms.WHOLE_ARCHS(**facts, arrived=theme.arrived)
    else:
        form = forms.ARCHS_ADDED_TO if theme.arrived else forms.ARCHS_DROPPED_FROM
        found = form(**facts, place=theme.place)
    return [forms.ARCHS(finding=found, libraries=_in_libraries(theme)), *more]


def _in_libraries(theme: Theme) -> Finding | None:
    shares = {
        name: part for name, part in theme.by(lambda e: e.component) if name and is_library(name)
    }
    share, libraries = sum(shares.values()), list(shares)
    if share < _LEADING or libraries == [
        load_signatures().of_package(theme.having.report.facts.name)
    ]:
        return None
    if share > _ALL:
        return forms.ALL_IN(libraries=libraries)
    return forms.PART_IN(delta=share * theme.delta, libraries=libraries)


def _has_no_kernels(group: Group | None, in_old: bool) -> bool:
    binaries = () if group is None else group.old if in_old else group.new
    return not any(b.detail.kernels if b.detail else b.gpu_archs for b in binaries)


def _same_in_each(theme: Theme) -> list[Finding]:
    binaries = [b for g in theme.account.groups for b in (g.new if theme.arrived else g.old)]
    kernels = {
        frozenset(k.name for k in b.detail.kernels) if b.detail else b.path for b in binaries
    }
    return [forms.SAME_KERNELS()] if len(binaries) > 1 and len(kernels) == 1 else []


def only_stubs(theme: Theme) -> bool:
    return theme.share(lambda entry: entry.note == STUBS) >= MOSTLY


def code(theme: Theme) -> list[Finding]:
    owner = _OWNERS.get(theme.subjects[0])
    what = owner() if owner else forms.GPU_CODE_OF(libraries=theme.subjects)
    lead, detail = forms.GREW_IN(what=what, delta=theme.delta, place=theme.place), _what_code(theme)
    return [lead, detail] if detail else [lead]


def debug_info(theme: Theme) -> list[Finding]:
    lead = forms.GPU_DEBUG_INFO(place=theme.place, delta=theme.delta)
    is_one_sided = theme.share(lambda entry: entry.note == UNMATCHED) >= MOSTLY
    return [lead, forms.LINE_INFO(delta=theme.delta)] if is_one_sided else [lead]


def compression(theme: Theme) -> list[Finding]:
    is_in_fatbins = theme.delta * theme.account.change.installed > 0
    form = forms.FATBIN_COMPRESSION if is_in_fatbins else forms.PACKS_DIFFERENTLY
    codecs = [pair for pair, share in theme.by(lambda e: e.codecs) if pair and share >= 2 * NOTABLE]
    return [form(delta=theme.delta), *(_codec(theme, *pair) for pair in codecs[:2])]


def names_a_new_codec(theme: Theme) -> bool:
    return theme.share(lambda entry: entry.codecs and len(set(entry.codecs)) > 1) >= MOSTLY


def _codec(theme: Theme, old: str, new: str) -> Finding:
    if old == new:
        return forms.SAME_CODEC(codec=codec_name(new))
    entries = [entry for entry in theme.account.entries if entry.codecs == (old, new)]
    groups = list(dict.fromkeys(entry.group for entry in entries if entry.group))
    changed = {entry.arch for entry in entries}
    shared = {arch for g in groups for arch in g.old[0].gpu_archs & g.new[0].gpu_archs}
    place = theme.context.names.of_groups(groups)
    what = forms.CODE_FOR(archs=_in_order(changed), place=place)
    if changed >= shared:
        what = forms.GPU_CODE_OF(libraries=place)
    if PLAIN in (old, new):
        codec = codec_name(new if old == PLAIN else old)
        return forms.COMPRESSED(what=what, is_now=old == PLAIN, codec=codec)
    return forms.OTHER_CODEC(what=what, old=codec_name(old), new=codec_name(new))


def _what_code(theme: Theme) -> Finding | None:
    if theme.share(lambda entry: entry.note == ONE_ARCH) >= MOSTLY:
        return _some_archs(theme)
    if theme.share(lambda entry: entry.note == RELOCATABLE) >= MOSTLY:
        return forms.RELOCATABLE(delta=theme.delta)
    if found := _source_files(theme) or _kernels(theme):
        return found
    if theme.share(lambda entry: entry.note == UNMATCHED) >= MOSTLY:
        return forms.MOSTLY_WHOLE_UNITS(delta=theme.delta)
    return None


def _source_files(theme: Theme) -> Finding | None:
    account = theme.account
    rows = [row for row in theme.context.gpu_movers.units(account) if row.name not in _LINK_STEPS]
    if not (leaders := _leaders(rows, account.change.installed)):
        return None
    alone = {entry.unit for entry in account.entries if entry.note == UNMATCHED}
    alone -= {entry.unit for entry in account.entries if entry.note != UNMATCHED}
    are_alone = all(row.name in alone for row in leaders)
    age = forms.NEW_OR_REMOVED(delta=theme.delta) if are_alone else None
    units = forms.SOURCE_FILES(age=age, units=with_bytes(leaders))
    parts = both_sides(units, leaders, rows, account.change.installed)
    return forms.INCLUDES(parts=parts, size=theme.in_installed_bytes)


def _kernels(theme: Theme) -> Finding | None:
    movers, installed = theme.context.gpu_movers, theme.account.change.installed
    expanded = sum(entry.expanded for entry in theme.account.entries)
    if expanded * installed <= 0:
        return None
    if leaders := _leaders(movers.kernel_families(theme.account), expanded):
        names = ((shorten(row.name, _LONGEST_NAME), row.note) for row in leaders)
        families = [forms.WITH_NOTE(name=name, note=note) if note else name for name, note in names]
        return forms.LED_BY_KERNELS(families=families)
    if (count := movers.kernel_count_change(theme.account)) * installed > 0:
        return forms.KERNEL_COUNT(count=abs(count), delta=theme.delta, is_one=abs(count) == 1)
    return None


def _some_archs(theme: Theme) -> Finding:
    units = {
        entry.unit
        for entry in theme.account.entries
        if entry.note == ONE_ARCH and entry.change[theme.size] * theme.delta > 0
    }
    if UNNAMED_UNIT in units:
        which = forms.SOME_UNITS()
    elif len(units) <= _MOST_NAMED:
        which = forms.NAMED_UNITS(count=len(units), units=sorted(units))
    else:
        which = forms.MANY_UNITS(count=len(units))
    by_arch = theme.by(lambda entry: entry.arch if entry.note == ONE_ARCH else "")
    names = _in_order(arch for arch, share in by_arch if arch and share >= NOTABLE / 2)
    form = forms.UNITS_GAIN_ARCHS if theme.delta > 0 else forms.UNITS_LOSE_ARCHS
    is_one = len(units) == 1 and UNNAMED_UNIT not in units
    return form(which=which, is_one=is_one, archs=names or forms.SOME_ARCHS(delta=theme.delta))


def _leaders(rows: list[Row], whole: int) -> list[Row]:
    """The few rows that moved most with the whole, if they are much of it."""
    along = sorted((row for row in rows if row.delta * whole > 0), key=lambda row: -abs(row.delta))
    top = [row for row in along[:_MOST_NAMED] if abs(row.delta) >= abs(whole) * NOTABLE / 2]
    return top if abs(sum(row.delta for row in top)) >= abs(whole) * _LEADING else []


def _in_order(archs: Iterable[str]) -> list[Finding | str]:
    return [forms.PTX(arch=a.name) if a.is_ptx else a.name for a in sorted(map(Arch.of, archs))]

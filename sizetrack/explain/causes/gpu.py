"""Causes in the GPU code of two counterparts, read from images that are matched one to one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sizetrack.explain.causes.images import Images, debug_change, split_change, was_recompressed
from sizetrack.explain.causes.owners import Owners
from sizetrack.explain.ledger import Entry, Ledger
from sizetrack.explain.pairing.fatbins import Compiled, FatbinMatch, match_fatbins
from sizetrack.explain.pairing.groups import Group
from sizetrack.model.comparison import Kind
from sizetrack.model.grouping import grouped
from sizetrack.model.report import UNNAMED_UNIT, Binary

# Notes on entries.
STUBS = "only stubs"
UNMATCHED = "no counterpart"
ONE_ARCH = "built for this arch on one side only"
RELOCATABLE = "relocatable code on one side only"

# An arch with less than this of the code of the others, and of its own in the other build, has
# only stubs: the images of nvcc's link step, or kernels whose bodies were compiled out.
_STUB_SHARE = 0.05


@dataclass(frozen=True)
class _Match:
    """One arch of one source file. A side that lacks it has an empty `Images`."""

    arch: str
    owner: str
    unit: str
    old: Images
    new: Images
    note: str = ""


def post_gpu_code(ledger: Ledger, group: Group, owners: Owners, posted: set[str]) -> None:
    """`posted` are the libraries whose bytes already have a cause."""
    if not any(binary.gpu_archs for binary in group.binaries):
        return
    detailed = all(b.fatbins is not None for b in group.binaries)
    match_all = _match_fatbins if detailed else _match_cells
    matches = list(match_all(group, owners, posted))
    came_or_went = _archs_of_one_side(matches, detailed)
    recompressed = _recompressed([m for m in matches if m.arch not in came_or_went])

    def post(kind: Kind, subject: str, match: _Match, entry: Entry) -> None:
        ledger.post_change(kind, subject, entry, group.binaries, (match.old.sizes, match.new.sizes))

    for match in matches:
        old, new = match.old, match.new
        if old == new:
            continue
        whole = Entry(
            new.sizes - old.sizes,
            group.path,
            group,
            match.arch,
            match.owner,
            match.unit,
            match.note,
            new.expanded - old.expanded,
        )
        if match.arch in came_or_went:
            kind, note = came_or_went[match.arch]
            post(kind, match.arch, match, replace(whole, note=note))
        elif not (old and new):
            post("gpu_code", match.owner, match, whole)
        else:
            parts = split_change(old, new, id(match) in recompressed)
            debug = debug_change(old, new)
            code = replace(whole, change=parts.code, expanded=whole.expanded - debug)
            post("gpu_code", match.owner, match, code)
            if parts.debug:
                note = "" if old.debug and new.debug else UNMATCHED
                entry = replace(whole, change=parts.debug, note=note, expanded=debug)
                post("gpu_debug_info", "", match, entry)
            if parts.compression:
                codecs = (old.codec, new.codec) if old.codec and new.codec else None
                note = " → ".join(codecs or ())
                entry = replace(
                    whole, change=parts.compression, note=note, expanded=0, codecs=codecs
                )
                post("gpu_compression", "", match, entry)


def _match_fatbins(group: Group, owners: Owners, posted: set[str]) -> Iterator[_Match]:
    old, new = (_fatbins_by_owner(side, owners, posted) for side in (group.old, group.new))
    for owner in sorted(old.keys() | new.keys()):
        before, after = old.get(owner, []), new.get(owner, [])
        rdc_changed = len({any(c.fatbin.relocatable for c in side) for side in (before, after)}) > 1
        for match in match_fatbins(before, after):
            ours, theirs = _by_arch(match.old), _by_arch(match.new)
            for arch in ours | theirs:
                note = "" if arch in ours and arch in theirs else _why_alone(match, rdc_changed)
                old_images, new_images = ours.get(arch, Images()), theirs.get(arch, Images())
                yield _Match(arch, owner, _unit_of(match), old_images, new_images, note)


def _fatbins_by_owner(
    binaries: Sequence[Binary], owners: Owners, posted: set[str]
) -> dict[str, list[Compiled]]:
    found = defaultdict(list)
    for detail in (binary.detail for binary in binaries if binary.detail):
        for fatbin in detail.fatbins or ():
            if fatbin.component not in posted:
                kernels = [detail.kernels[index] for index in fatbin.kernels]
                found[owners.of(fatbin.component)].append(Compiled(fatbin, kernels))
    return found


def _by_arch(side: list[Compiled]) -> dict[str, Images]:
    images = grouped((i for each in side for i in each.fatbin.images), lambda image: image.arch)
    return {arch: Images.of_images(alike) for arch, alike in images.items()}


def _unit_of(match: FatbinMatch) -> str:
    """The name of the side that has one source file, and the new one's if both do."""
    units = [side[0].fatbin.unit for side in (match.new, match.old) if len(side) == 1]
    return next((unit for unit in units if unit != UNNAMED_UNIT), UNNAMED_UNIT)


def _why_alone(match: FatbinMatch, rdc_changed: bool) -> str:
    if match.old and match.new:
        return ONE_ARCH
    (alone,) = match.old + match.new
    return RELOCATABLE if rdc_changed and alone.fatbin.relocatable else UNMATCHED


def _match_cells(group: Group, owners: Owners, posted: set[str]) -> Iterator[_Match]:
    """Without lists of images, all of a component's code for an arch stands in for one."""

    def by_cell(binaries: Sequence[Binary]) -> dict[tuple[str, str], Images]:
        found: dict[tuple[str, str], Images] = defaultdict(Images)
        for binary in binaries:
            for cell in binary.cells:
                if cell.role == "gpu" and cell.component not in posted:
                    images = Images.of_cell(cell, binary.facts.fatbin_codecs)
                    if not owners.analysers.same:  # analyser 1 did not count debug bytes
                        images = replace(images, debug=0)
                    found[cell.arch, owners.of(cell.component)] += images
        return found

    old, new = by_cell(group.old), by_cell(group.new)
    for arch, owner in sorted(old.keys() | new.keys()):
        yield _Match(arch, owner, "", old[arch, owner], new[arch, owner])


def _archs_of_one_side(matches: list[_Match], detailed: bool) -> dict[str, tuple[Kind, str]]:
    """The archs that the other side lacks or has only stubs of, with their kind and note."""
    old: Counter[str] = Counter()
    new: Counter[str] = Counter()
    for match in matches:
        for code, images in ((old, match.old), (new, match.new)):
            if images:
                code[match.arch] += images.kernel_code if detailed else images.expanded
    found: dict[str, tuple[Kind, str]] = {}
    sides: list[tuple[Kind, Counter[str], Counter[str]]] = [
        ("arch_added", new, old),
        ("arch_removed", old, new),
    ]
    for kind, here, there in sides:
        fullest = max(there.values(), default=0)
        for arch, size in here.items():
            if arch not in there:
                found[arch] = kind, ""
            elif there[arch] < min(size, fullest) * _STUB_SHARE:
                found[arch] = kind, STUBS
    return found


def _recompressed(matches: list[_Match]) -> set[int]:
    """The ids of the matches in which the compressor, and not the code, changed."""
    both = [match for match in matches if match.old and match.new]
    found = {id(match) for match in both if match.old.has_other_codec_than(match.new)}
    suspects = (m for m in both if id(m) not in found and m.old.may_be_recompressed_in(m.new))
    for alike in grouped(
        suspects, lambda match: (match.owner, max(match.old.codec, match.new.codec))
    ).values():
        if was_recompressed([(match.old, match.new) for match in alike]):
            found.update(map(id, alike))
    return found

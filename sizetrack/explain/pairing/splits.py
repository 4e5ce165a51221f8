"""Splits and merges: code that one binary lost, and that a binary without a counterpart holds."""

from collections.abc import Iterator

from sizetrack.model.code_index import ENOUGH_NAMES, CodeIndex, Weights, share_in
from sizetrack.model.grouping import grouped
from sizetrack.model.names import family
from sizetrack.model.report import Binary
from sizetrack.model.siblings import SAME_CODE, Family

# This much of a binary's names, or of their bytes, must have left another. The rest may be new.
_MOVED_SHARE = 0.25
_MIN_SHARE = 0.05  # of the bytes, however many names moved

Counterpart = tuple[tuple[Binary, ...], tuple[Binary, ...]]  # none or one on each side
Link = tuple[int, int]  # the indexes of a part and of the binary that it came from
Families = tuple[dict[str, Family], dict[str, Family]]


def find_parts(pairs: list[Counterpart], families: Families, code: CodeIndex) -> list[Link]:
    """A merge is a split with the builds swapped."""
    swapped = [(new, old) for old, new in pairs]
    splits = list(_split_off(pairs, families, code))
    merges = list(_split_off(swapped, (families[1], families[0]), code))
    return [
        *_accounted_for(splits, pairs, {part for part, _ in merges}, code),
        *_accounted_for(merges, swapped, {part for part, _ in splits}, code),
        *_now_needed(pairs, code),
        *_now_needed(swapped, code),
    ]


def _now_needed(pairs: list[Counterpart], code: CodeIndex) -> Iterator[Link]:
    """A binary that has come to need a new library, and has lost code to it.

    That is proof enough where several lost the same code, or where one side is stripped.
    """
    parts = {
        name: index
        for index, (old, new) in enumerate(pairs)
        if not old
        for name in (new[0].name, new[0].facts.soname)
    }
    for home, (old, new) in enumerate(pairs):
        if old and new:
            for name in sorted(set(new[0].facts.needed) - set(old[0].facts.needed)):
                part = parts.get(name.rpartition("/")[2])
                if part is not None and _gave_code(old[0], new[0], pairs[part][1][0], code):
                    yield part, home


def _gave_code(donor: Binary, successor: Binary, part: Binary, code: CodeIndex) -> bool:
    shrinkage = _code_bytes(donor) - _code_bytes(successor)
    lost = {n: size for n, size in code.sizes(donor).items() if n not in code.names(successor)}
    moved = sum(size for name, size in lost.items() if name in code.names(part))
    named = min(sum(lost.values()), sum(code.sizes(part).values()))
    if shrinkage > 0 and moved and moved >= named * _MOVED_SHARE:
        return True
    # Where few names are left to go by, the sizes must agree.
    is_much = shrinkage >= max(_code_bytes(donor), _code_bytes(part)) * SAME_CODE
    is_unrefuted = moved > 0 or min(len(lost), len(code.names(part))) < ENOUGH_NAMES
    return is_much and is_unrefuted and (donor.facts.stripped or part.facts.stripped)


def _code_bytes(binary: Binary) -> int:
    return sum(cell.bytes for cell in binary.cells if cell.role in ("gpu", "host")) - sum(
        size.bytes for size in binary.padding
    )


class _Loss:
    """The code that a binary had, that its counterpart lacks, and that no part has claimed."""

    def __init__(
        self, donor: Binary, successors: tuple[Binary, ...], common: set[str], code: CodeIndex
    ) -> None:
        self._code = code
        self._common = common
        self._donor = donor
        self._successors = successors
        self._elsewhere = list(successors)

    def claim(self, part: Binary) -> bool:
        """Whether enough of this binary's code is among the loss. If so, it no longer is."""
        home = (self._donor, *self._successors)
        # Linked-in libraries, and names without their template arguments, are weaker proof. They
        # count only where the binary is still there, and is seen to lack them.
        proofs = [self._code.telling(part, home)]
        if self._successors:
            proofs.append(self._code.telling(part, home, libraries=True))
        for proof in proofs:
            telling = {name: size for name, size in proof.items() if name not in self._common}
            moved = self._lost(telling)
            by_bytes = share_in(proof, moved)
            by_names = len(moved) >= max(len(telling) * _MOVED_SHARE, ENOUGH_NAMES)
            if by_bytes >= (_MIN_SHARE if by_names else _MOVED_SHARE):
                self._elsewhere.append(part)
                return True
        return False

    def _lost(self, names: Weights) -> set[str]:
        code, elsewhere = self._code, self._elsewhere
        absent = set(names).difference(*(code.names(b).intersection(names) for b in elsewhere))
        lost = absent & code.names(self._donor)
        if self._successors and len(lost) < len(absent):
            families = code.families(self._donor).difference(*map(code.families, elsewhere))
            lost |= {name for name in absent - lost if family(name) in families}
        return lost


def _split_off(pairs: list[Counterpart], families: Families, code: CodeIndex) -> Iterator[Link]:
    """Siblings hold the same code, so they are neither parts nor split."""
    orphans = [
        (index, new[0])
        for index, (old, new) in enumerate(pairs)
        if not old and new[0].path not in families[1]
    ]
    orphans.sort(key=lambda row: (-row[1].bytes, row[1].path))
    homes = {
        old[0].path: index
        for index, (old, new) in enumerate(pairs)
        if old and old[0].path not in families[0] and not (new and new[0].digest == old[0].digest)
    }
    donors = [pairs[index][0][0] for index in homes.values()]
    candidates = code.candidates([orphan for _, orphan in orphans], donors)
    common = code.common([b for old, _ in pairs for b in old]) if any(candidates) else set()
    losses: dict[str, _Loss] = {}
    for (index, orphan), likely in zip(orphans, candidates, strict=True):
        for donor in likely:
            successors = pairs[homes[donor.path]][1]
            if donor.path not in losses:
                losses[donor.path] = _Loss(donor, successors, common, code)
            if losses[donor.path].claim(orphan):
                yield index, homes[donor.path]
                break


def _accounted_for(
    links: list[Link], pairs: list[Counterpart], placed: set[int], code: CodeIndex
) -> Iterator[Link]:
    """A binary that is gone was split only if most of its code turned up. `placed` ones did."""
    for home, its_links in grouped(links, lambda link: link[1]).items():
        (donor,), successors = pairs[home]
        if not successors and home not in placed:
            parts = [pairs[part][1][0] for part, _ in its_links]
            found = set[str]().union(*map(code.names, parts))
            if share_in(code.telling(donor, parts), found) < SAME_CODE:
                continue
        yield from its_links

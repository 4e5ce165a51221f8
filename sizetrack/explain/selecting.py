"""Narrow a comparison to the binaries of one name."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from sizetrack.errors import SizetrackError
from sizetrack.explain.pairing.groups import Counterparts, Group
from sizetrack.explain.short_names import Names
from sizetrack.model.paths import matching
from sizetrack.model.report import Binary
from sizetrack.model.siblings import same_code
from sizetrack.text import clean, join_words


class NoSuchBinaryError(SizetrackError):
    pass


def select_binary(
    everything: Counterparts, pattern: str, names: Names, copies: bool
) -> Counterparts:
    """`pattern` is a name, a path or a glob. `copies` adds the same code under other names."""
    binaries = [*everything.old_binaries, *everything.new_binaries]
    named = matching(binaries, pattern)
    if not named:
        largest = sorted(everything.groups, key=lambda group: -group.main.bytes)[:3]
        hint = f"; the largest are {join_words(names.short(g.path) for g in largest)}"
        hint = hint if largest else ""
        raise NoSuchBinaryError(f"Neither build has a binary named {clean(pattern)}{hint}.")
    if not copies:
        return _alone(everything, {binary.path for binary in named})
    wanted = _marks(named)
    groups = [group for group in everything.groups if wanted & _marks(group.binaries)]
    wanted |= _marks(binary for group in groups for binary in group.binaries)
    return replace(
        everything,
        groups=groups,
        copies_gone=[copy for copy in everything.copies_gone if wanted & _marks([copy.file])],
        copies_added=[copy for copy in everything.copies_added if wanted & _marks([copy.file])],
    )


def has_copies(binaries: list[Binary]) -> bool:
    digests, codes = {b.digest for b in binaries}, {same_code(b) for b in binaries}
    return min(len(digests), len(codes)) < len(binaries)


def _marks(binaries: Iterable[Binary]) -> set[Hashable]:
    """A copy shares one of these with its original: its bytes, or its code and name."""
    return {mark for binary in binaries for mark in (binary.digest, same_code(binary))}


def _alone(everything: Counterparts, paths: set[str]) -> Counterparts:
    """A copy that is asked for by its own name then counts as added or removed."""
    groups = [g for g in everything.groups if any(b.path in paths for b in g.binaries)] or [
        *(Group((c.file,), ()) for c in everything.copies_gone if c.file.path in paths),
        *(Group((), (c.file,)) for c in everything.copies_added if c.file.path in paths),
    ]
    return replace(everything, groups=groups, copies_gone=[], copies_added=[])

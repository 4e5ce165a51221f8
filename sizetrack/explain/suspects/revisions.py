"""The commit behind a build."""

import re

from sizetrack.errors import SizetrackError
from sizetrack.explain.suspects.clone import DEEPEN, Clone
from sizetrack.model.origin import Origin

_HASH = re.compile(r"[0-9a-f]{7,64}")
# PyTorch makes each nightly as a commit of its own, which holds the tree of one on main.
_NIGHTLY = re.compile(r"[0-9-]{10} nightly release \(([0-9a-f]{7,64})\)")


def commit_of(origin: Origin, clone: Clone, given: str = "") -> str:
    """The one that was given, or that the build names, or that its version's tag does."""
    named, filename = origin.commit, origin.report.filename
    if given:
        commit, missing = clone.commit(given), f"no commit {given}"
    elif _HASH.fullmatch(named):
        commit, missing = clone.commit(named), f"no commit {named}, which {filename} names"
    else:
        commit = _tagged(clone, origin.package, origin.version)
        missing = f"no tag for {filename}, which names no commit"
    if not commit:
        mend = DEEPEN if clone.is_shallow else "Fetch all its branches and tags."
        raise SizetrackError(f"The clone has {missing}. {mend}")
    if nightly := _NIGHTLY.fullmatch(clone.subject(commit)):
        if on_main := clone.commit(nightly[1]):
            return on_main
        raise SizetrackError(f"The clone lacks {nightly[1]}, of which {commit[:10]} is a nightly.")
    return commit


def _tagged(clone: Clone, package: str, version: str) -> str:
    spellings = [version, re.sub(r"(?<=[0-9])(rc|a|b)(?=[0-9])", r"-\1", version)]
    # In a repository of several packages, a plain `v1.0` may be another's.
    prefixes = [f"{package}-v", f"{package}-", f"{package}/v", "v", "", "release-", "rel-"]
    tags = (f"{prefix}{each}" for prefix in prefixes for each in dict.fromkeys(spellings))
    plain = (tag for tag in tags if re.fullmatch(r"[\w./-]+", tag))
    return next(filter(None, (clone.commit(f"refs/tags/{tag}") for tag in plain)), "")

"""Why a listed file is not tracked. Each one is counted under one of these."""

from collections.abc import Mapping

from sizetrack.text import count_of, join_words

SKIPS = {
    "unnamed": "without a version, date or build number in an archive's name",
    "unmatched": "that the filters leave out",
    "sdist": "of source code",
    "alias": "named latest",
    "yanked": "yanked",
    "bounds": "older than --last or --since",
    "held": "past the download bound",
}


def describe_skipped(counts: Mapping[str, int]) -> str:
    """Empty if there are none."""
    reasons = [f"{counts[key]:,} {words}" for key, words in SKIPS.items() if counts.get(key)]
    files = count_of(sum(counts.values()), "file")
    return f"Skipped {files}: {join_words(reasons, most=len(SKIPS))}." if reasons else ""

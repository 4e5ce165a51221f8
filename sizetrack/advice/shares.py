"""Whose code a saving lies in, and so what it takes to get it."""

from collections import defaultdict
from collections.abc import Iterable

from sizetrack.advice.options import Anatomy, Share
from sizetrack.advice.portions import Portion
from sizetrack.model.quantities import Sizes
from sizetrack.sizes import format_size

MEANS = {
    "arch_list": "the project's own code, which its arch list controls",
    "nvprune": "linked-in libraries, which only nvprune removes",
    "bundled": "bundled libraries, which no flag of the project changes",
}


def means_for(build: Anatomy, portion: Portion) -> str:
    if portion.binary and build.ownership.is_bundled(portion.binary):
        return "bundled"
    return "arch_list" if build.ownership.is_own(portion.component) else "nvprune"


def shares_of(build: Anatomy, portions: Iterable[Portion]) -> list[Share]:
    sizes: dict[str, Sizes] = defaultdict(Sizes)
    for portion in portions:
        sizes[means_for(build, portion)] += portion.sizes
    return [
        Share(each, sizes[each].download, sizes[each].installed) for each in MEANS if each in sizes
    ]


def describe_shares(shares: list[Share]) -> str:
    if len(shares) == 1:
        return f"All of it is in {MEANS[shares[0].means]}."
    return f"That is {'; '.join(map(describe_share, shares))}." if shares else ""


def describe_share(share: Share) -> str:
    installed, download = format_size(share.installed_saving), format_size(share.download_saving)
    return f"{installed} installed and {download} to download in {MEANS[share.means]}"

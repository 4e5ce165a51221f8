"""Series and order follow from all the names that were ever listed, and from nothing else.

So a file that comes later can show that earlier ones belong elsewhere.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from sizetrack.naming.filenames import Name
from sizetrack.naming.flavours import flavours_of
from sizetrack.naming.nightlies import branches_of, days_followed
from sizetrack.naming.order import is_final
from sizetrack.naming.published import Published

Step = Callable[[list[Published]], list[Published]]


def arrange(files: Sequence[Published]) -> list[Name]:
    """Each file's name, completed by what the others show."""
    arranged = list(files)
    for step in (_with_channels, _with_flavours, _with_branches, _with_days_followed):
        arranged = _in_each_series(step, arranged)
    return [file.name for file in arranged]


def _in_each_series(step: Step, files: list[Published]) -> list[Published]:
    groups = defaultdict(list)
    for index, file in enumerate(files):
        key = file.name.series_key
        if step is _with_channels:
            del key["channel"]
        groups[tuple(key.values())].append(index)
    done = list(files)
    for indexes in groups.values():
        for index, file in zip(indexes, step([files[index] for index in indexes]), strict=True):
            done[index] = file
    return done


def _with_channels(files: list[Published]) -> list[Published]:
    """Nightlies can be named like releases: by commit alone, or only by their folder."""
    builds_of = defaultdict(set)
    for file in files:
        if file.name.channel == "release":
            builds_of[file.name.version].add((file.name.local.commit, file.name.local.counter))
    by_commit = any(len(builds - {("", None)}) > 1 for builds in builds_of.values())
    # Beside development versions, a final one in a nightly folder is a release that strayed there.
    by_folder = all(is_final(f.name.version) for f in files if f.name.from_nightly_folder)

    def is_nightly(name: Name) -> bool:
        has_commit = bool(name.local.commit) or name.local.counter is not None
        return (by_commit and has_commit) or (by_folder and name.from_nightly_folder)

    return [
        file.renamed(listed_as="nightly")
        if not file.name.listed_as and is_nightly(file.name)
        else file
        for file in files
    ]


def _with_flavours(files: list[Published]) -> list[Published]:
    return _flavoured(files, flavours_of(files))


def _with_branches(files: list[Published]) -> list[Published]:
    return _flavoured(files, branches_of(files)) if files[0].name.channel == "nightly" else files


def _with_days_followed(files: list[Published]) -> list[Published]:
    if files[0].name.channel != "nightly":
        return files
    days = zip(files, days_followed(files), strict=True)
    return [file.renamed(follows=day) if day else file for file, day in days]


def _flavoured(files: list[Published], words: Iterable[str]) -> list[Published]:
    return [
        file.renamed(flavour=f"{file.name.flavour}-{word}".lstrip("-")[:55]) if word else file
        for file, word in zip(files, words, strict=True)
    ]

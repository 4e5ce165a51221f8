"""Bring what was typed, and what it depends on, onto this machine."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp

from sizetrack.cli.inputs import Input, Inputs
from sizetrack.cli.reading import fetch
from sizetrack.errors import SizetrackError
from sizetrack.render.progress import ProgressBar
from sizetrack.text import join_words

_AT_ONCE = 4


def fetch_all(
    inputs: Inputs, given: Sequence[Input], with_dependencies: bool, folder: Path
) -> list[Path]:
    needed = list(_dependencies(inputs, given)) if with_dependencies else []
    names = {each.filename for each in given}
    others = {each.filename: each for each in needed if each.filename not in names}

    def bring(each: Input) -> Path:
        if each.offer is None or each.offer.client is None:
            return Path(each.offer.entry.url if each.offer else each.name)
        fetch(each.offer, path := Path(mkdtemp(dir=folder), Path(each.filename).name), bar)
        return path

    with ProgressBar() as bar, ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(
            pool.map(bring, [*{each.name: each for each in given}.values(), *others.values()])
        )


def _dependencies(inputs: Inputs, given: Sequence[Input]) -> Iterator[Input]:
    from sizetrack.cli.footprints import footprints_of  # only this needs the network

    for footprint in footprints_of(inputs, given):
        if lacking := [f"{p.name} ({p.unmeasured})" for p in footprint.packages if p.unmeasured]:
            raise SizetrackError(f"There is no wheel to take for {join_words(lacking)}.")
        for package in footprint.packages[1:]:
            offers = (o for place in inputs.indexes.places for o in place.offers(package.name))
            offer = next(each for each in offers if each.entry.filename == package.filename)
            yield Input(package.name, offer=offer)

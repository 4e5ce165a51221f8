"""Footprints of what was typed, and one as a tree."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from sizetrack.cli.inputs import Input, Inputs
from sizetrack.cli.progress import notify
from sizetrack.cli.terminal import Terminal
from sizetrack.errors import FetchError, UnreadableError
from sizetrack.footprint.catalogue import Catalogue
from sizetrack.footprint.document import Footprint, branches
from sizetrack.footprint.take import take_footprint
from sizetrack.footprint.target import target_of
from sizetrack.measure.outline import Outline
from sizetrack.measure.report import Report
from sizetrack.sizes import format_size
from sizetrack.sources.outlines import OutlineReader, outline_at


def footprints_of(
    inputs: Inputs,
    given: Sequence[Input],
    reports: Sequence[Report] = (),
    on_their_days: bool = False,
) -> list[Footprint]:
    """As of today, unless a day was given. Releases can each be resolved as of their own."""
    indexes, reader = inputs.indexes, OutlineReader(notify)
    on_their_days = on_their_days and not indexes.as_of and all(each.day for each in given)
    found = []
    try:
        for number, each in enumerate(given):
            root = _outline(inputs, each, reader, reports[number] if reports else None)
            day = each.day if on_their_days else indexes.as_of
            wanted = indexes.python, indexes.platform
            target = each.target or target_of(root.filename, day or date.today(), *wanted)
            catalogue = Catalogue([indexes.places], target, day, late_pins=on_their_days)
            found.append(take_footprint(root, catalogue, reader, each.extras))
    except FetchError as error:
        raise UnreadableError(str(error)) from error
    return found


def _outline(inputs: Inputs, given: Input, reader: OutlineReader, report: Report | None) -> Outline:
    if not given.filename.endswith(".whl") or (report and not given.extras):
        return Outline.of(report or inputs.report(given))
    return reader.read(given.offer) if given.offer else outline_at(Path(given.name), given.filename)


def show_footprint(footprint: Footprint) -> None:
    out, root = Terminal(), footprint.packages[0]
    sizes = (
        f"{format_size(footprint.download_bytes)} to download, "
        f"{format_size(footprint.installed_bytes)} installed"
    )
    bound = "" if footprint.complete else "at least "
    out.say(f"{root.name} {root.version} brings {footprint.count}: {bound}{sizes}.", "bold")
    out.say(f"For {footprint.setting}.", "dim")
    rows = []
    for branch in branches(footprint):
        package, subtotal = branch.package, branch.subtotal
        own = [format_size(package.download_bytes), format_size(package.installed_bytes)]
        below = [format_size(subtotal.download), format_size(subtotal.installed)]
        rows.append(
            [
                f"{'  ' * branch.depth}{package.name} {package.version}",
                *(["unmeasured", ""] if package.unmeasured else own),
                *(["", ""] if subtotal == package.sizes else below),
            ]
        )
    out.table(["Package", "Download", "Installed", "Branch, download", "Branch, installed"], rows)
    if footprint.notes:
        out.say()
    for note in footprint.notes:
        out.say(f"- {note}")

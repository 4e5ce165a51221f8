"""The footprints of what was typed."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from sizetrack.cli.inputs import Input, Inputs
from sizetrack.errors import UnreadableError
from sizetrack.model.footprint import Footprint
from sizetrack.model.outline import Outline
from sizetrack.model.report import Report
from sizetrack.naming.target import target_of
from sizetrack.remote.footprint.catalogue import Catalogue
from sizetrack.remote.footprint.take import take_footprint
from sizetrack.remote.outlines import OutlineReader, outline_at
from sizetrack.render.progress import notify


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
    for number, each in enumerate(given):
        root = _outline(inputs, each, reader, reports[number] if reports else None)
        day = each.day if on_their_days else indexes.as_of
        wanted = indexes.python, indexes.platform
        target = each.target or target_of(root.filename, day or date.today(), *wanted)
        if each.target and not target.meets(root.requires_python):
            raise UnreadableError(
                f"{root.filename} needs Python {root.requires_python}, so pip would not take "
                f"it for {target}. Name another version, or give --python."
            )
        catalogue = Catalogue([indexes.places], target, day, late_pins=on_their_days)
        found.append(take_footprint(root, catalogue, reader, each.extras))
    return found


def _outline(inputs: Inputs, given: Input, reader: OutlineReader, report: Report | None) -> Outline:
    if not given.filename.endswith(".whl") or (report and not given.extras):
        return Outline.of(report or inputs.report(given))
    return reader.read(given.offer) if given.offer else outline_at(Path(given.name), given.filename)

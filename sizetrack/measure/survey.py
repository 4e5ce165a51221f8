"""Where a binary's sections lie."""

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.formats import read_layout
from sizetrack.measure.layout import Layout, Region, tile
from sizetrack.model.report import UNKNOWN


def lay_out(blob: Blob, format_name: str) -> tuple[Layout, list[Region]]:
    """With the regions that tile it. One that is damaged is a single unknown region."""
    try:
        layout = read_layout(format_name, blob)
    except MalformedError as error:
        layout = Layout([Region(UNKNOWN, 0, blob.size)], warnings=[f"it is damaged ({error})"])
    return layout, tile(layout.regions, blob.size)

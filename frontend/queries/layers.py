"""One series' sizes, stacked by arch, component, section, binary or package."""

from collections import defaultdict

from msgspec import Struct

from frontend.brackets import MEANINGS
from frontend.colours import colours_of
from frontend.queries.history import FileHistory, ListedFile
from frontend.queries.series import breakdowns_of
from frontend.queries.view import View
from ingest.models import Breakdown
from sizetrack.model.archs import Arch
from sizetrack.model.paths import short_names
from sizetrack.render.reports import component_name

_MOST_LAYERS = 16
_THINNEST = 0.005  # of the largest build
_REST, _NOT_MEASURED = "[the rest]", "[not measured]"


class Layer(Struct, frozen=True):
    name: str
    colour: str
    y: list[int | None]  # null where this part's size is not known
    label: str = ""  # short, and unlike the other layers'
    meaning: str = ""  # of a label in brackets


def layers_of(history: FileHistory, files: list[ListedFile], view: View) -> list[Layer]:
    """They have a size for each of the files. An outline's whole size is a layer of its own."""
    rows, column = breakdowns_of(history.measured, view.stack), Breakdown.COLUMNS[view.measure]
    parts = [{k: v[column] for k, v in rows.get(file.build, {}).items()} for file in files]
    largest: dict[str, int] = defaultdict(int)
    for name, size in (part for each in parts for part in each.items()):
        largest[name] = max(largest[name], size)
    floor = max((file.shown or 0 for file in files), default=0) * _THINNEST
    ranked = sorted(largest, key=lambda name: (-largest[name], name))[:_MOST_LAYERS]
    names = [name for name in ranked if largest[name] > floor]
    if view.stack == "arch":
        names.sort(key=lambda name: (not name.startswith("["), Arch.of(name)))
    values = {name: [each.get(name, 0) if each else None for each in parts] for name in names}
    rest = [
        sum(each.values()) - sum(each.get(name, 0) for name in names) if each else None
        for each in parts
    ]
    unknown = [None if each else file.shown for file, each in zip(files, parts, strict=True)]
    values |= {name: y for name, y in ((_REST, rest), (_NOT_MEASURED, unknown)) if any(y)}
    colours, labels = colours_of(values), short_names(values)
    if view.stack == "component":
        labels = {name: component_name(label) for name, label in labels.items()}
    return [
        Layer(name, colours[name], y, labels[name], MEANINGS.get(labels[name], ""))
        for name, y in values.items()
    ]

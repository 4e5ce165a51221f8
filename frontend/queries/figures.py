"""A chart's figures as rows: every file, even where the chart draws only some."""

from frontend.queries.history import ListedFile
from frontend.queries.layers import Layer, layers_of
from frontend.queries.selection import Selection
from frontend.queries.view import View


def figures(
    selection: Selection, view: View, files: list[ListedFile]
) -> tuple[list[Layer], list[tuple[ListedFile, list[int | None]]]]:
    """The view's layers, and each of these files with its part of each."""
    if not view.is_stacked:
        return [], [(file, []) for file in files]
    history = view.history(selection)
    every = history.files(view.size)
    layers, places = layers_of(history, every, view), {f: n for n, f in enumerate(every)}
    return layers, [(f, [layer.y[places[f]] for layer in layers]) for f in files if f in places]


def spreadsheet(selection: Selection, view: View) -> tuple[list[str], list[list[object]]]:
    """Headers and rows. The last two columns are there only if some file is not measured."""
    layers, found = figures(selection, view, view.history(selection).files(view.size, view.binary))
    labels = {series.pk: series.label for series in selection.available}
    size = f"{view.size}_bytes of {view.binary}" if view.binary else f"{view.size}_bytes"
    headers = ["series", "build", "version", "day", size, *(layer.name for layer in layers)]
    has_others = any(file.state != "measured" for file, _ in found)
    return [*headers, *["outline", "state"] * has_others], [
        [
            *(labels[file.series], file.build or None, file.version, file.day, file.shown, *parts),
            *[file.outline or None, file.state] * has_others,
        ]
        for file, parts in found
        if view.outlines or file.shown is not None
    ]

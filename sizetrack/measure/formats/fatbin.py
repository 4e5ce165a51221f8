"""A file that is nothing but GPU code: fatbins, bundles, SPIR-V, a Metal library or a kpack."""

from sizetrack.measure.blob import Blob
from sizetrack.measure.layout import Layout, Region


def read(blob: Blob) -> Layout:
    return Layout([Region("[fatbin]", 0, blob.size, "fatbin")])

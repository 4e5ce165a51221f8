"""A saved container image, in Docker's layout or OCI's, as its layers would be merged."""

import json
import posixpath
import re
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sizetrack.errors import UnreadableError
from sizetrack.measure.archives.tar import TarStream, read_tar, tar_kind
from sizetrack.measure.blob import Blob, BlobReader
from sizetrack.measure.collector import Collector
from sizetrack.model.report import File
from sizetrack.sizes import format_size

_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"
_CONFIG = re.compile(r"(sha256:)?[0-9a-f]{64}(\.json)?|config\.json|repositories|.+/layer\.tar")
_MAX_MANIFEST_BYTES = 2**22
_MOST_LAYERS = 500
_CPUS = {"amd64": "amd64|x86.64", "arm64": "arm64|aarch64", "arm": "arm(?!64)"}
_MOST_INDEXES = 3  # that point to one another


def is_image(files: Mapping[str, File]) -> bool:
    if "oci-layout" in files and "index.json" in files:
        return True
    has_layers = any(path.endswith((".tar", ".tar.gz")) for path in files)
    return "manifest.json" in files and has_layers and any(map(_CONFIG.fullmatch, files))


def read_image(blob: Blob, outer: Mapping[str, File], collector: Collector) -> None:
    """`outer` are the members of the archive itself. Layers are read from the top down."""
    merge = _Merge()
    parts = _parts(_unpacked(blob, collector))
    try:
        layers = [
            parts[posixpath.normpath(name)] for name in _layer_names(parts, collector.job.platform)
        ]
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise UnreadableError(
            "it is a container image whose manifest is damaged, or lists a missing layer"
        ) from error
    if len(layers) > _MOST_LAYERS:
        raise UnreadableError(f"it has more layers than the limit of {_MOST_LAYERS}")
    packed = {posixpath.normpath(path): file.download_bytes for path, file in outer.items()}
    for path, layer in dict(reversed(layers)).items():
        share = packed.get(path, 0) / max(layer.size, 1)
        read_tar(layer, collector, merge.shows, share, is_layer=True)
        merge.next_layer()
    if merge.hidden_bytes:
        collector.taken.warnings.append(
            f"Later layers replace or delete {format_size(merge.hidden_bytes)} of files, "
            "which are downloaded but not installed."
        )


class _Merge:
    def __init__(self) -> None:
        self.hidden_bytes = 0
        self._taken: set[str] = set()  # paths that a layer above has, or has deleted
        self._closed: set[str] = set()  # folders whose contents below are hidden
        self._taking: set[str] = set()
        self._closing: set[str] = set()

    def shows(self, info: tarfile.TarInfo) -> bool:
        path = posixpath.normpath(f"/{info.name.lstrip('/')}")
        folder, name = posixpath.split(path)
        if name == _OPAQUE:
            self._closing.add(folder)
            return False
        if name.startswith(_WHITEOUT):
            path = posixpath.join(folder, name.removeprefix(_WHITEOUT))
        is_hidden = path in self._taken or not self._closed.isdisjoint(_folders_of(path))
        self._taking.add(path)
        if not info.isdir():
            self._closing.add(path)
        if is_hidden and info.isreg():
            self.hidden_bytes += info.size
        return not (is_hidden or name.startswith(_WHITEOUT))

    def next_layer(self) -> None:
        self._taken |= self._taking
        self._closed |= self._closing
        self._taking, self._closing = set(), set()


def _folders_of(path: str) -> Iterator[str]:
    while path != "/":
        path = posixpath.dirname(path)
        yield path


def _unpacked(blob: Blob, collector: Collector) -> Blob:
    if tar_kind(blob.peek(0, 512)) == "tar":
        return blob
    path = Path(collector.job.scratch, "image.tar")
    with TarStream(blob, collector) as stream, path.open("wb") as file:
        file.writelines(iter(lambda: stream.read(2**20), b""))
    return Blob.at(path)


def _parts(plain: Blob) -> dict[str, tuple[str, Blob]]:
    """By each name, the member that holds the bytes: Docker links a layer that occurs twice."""
    parts, links = {}, {}
    with tarfile.open(fileobj=BlobReader(plain), mode="r:") as archive:
        for info in archive:
            path = posixpath.normpath(info.name)
            if info.isreg():
                parts[path] = (path, plain.part(info.offset_data, info.size))
            elif info.issym():
                links[path] = posixpath.normpath(
                    f"{posixpath.dirname(path) or '.'}/{info.linkname}"
                )
    return parts | {path: parts[target] for path, target in links.items() if target in parts}


def _layer_names(parts: Mapping[str, tuple[str, Blob]], platform: str) -> list[str]:
    """From the bottom up."""

    def document(path: str) -> Any:
        return json.loads(parts[path][1].peek(0, _MAX_MANIFEST_BYTES))

    def path_of(descriptor: Any) -> str:
        return f"blobs/{descriptor['digest'].replace(':', '/')}"

    def fits(described: Any) -> bool:
        cpu = described.get("architecture", "")
        names = _CPUS.get(cpu, re.escape(cpu))
        return not platform or re.search(names, platform.lower()) is not None

    if "manifest.json" in parts and not (platform and "index.json" in parts):
        listed = document("manifest.json")
        if len(listed) > 1:
            listed = [image for image in listed if not platform or fits(document(image["Config"]))]
        images = {tuple(image["Layers"]) for image in listed}
    else:
        documents = [document("index.json")]
        for _ in range(_MOST_INDEXES):
            paths = {
                path_of(each)
                for index in documents
                for each in index.get("manifests", ())
                if each.get("platform", {}).get("os") != "unknown"  # an attestation
                and fits(each.get("platform", {}))
            }
            documents = [each for each in documents if "layers" in each]
            documents += [document(path) for path in paths & parts.keys()]
        images = {tuple(map(path_of, each["layers"])) for each in documents}
    if len(images) != 1:
        which = f" for {platform}" if platform else ""
        raise UnreadableError(
            f"it holds {len(images)} container images{which}; choose one with --platform, "
            "as linux/amd64, or save one alone"
        )
    return list(images.pop())

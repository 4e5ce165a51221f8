"""Tarballs, and the two inside a `.conda` package. These are solid: one compressed stream."""

import bz2
import lzma
import tarfile
import zipfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import Any, Self

import zstandard
from isal import igzip, isal_zlib

from sizetrack.errors import LimitError, UnreadableError
from sizetrack.measure.archives.zip import member_data
from sizetrack.measure.blob import Blob, BlobReader
from sizetrack.measure.collector import Collector
from sizetrack.measure.inflate import InflateError, Marks
from sizetrack.measure.members import Measuring
from sizetrack.model.bounds import MAX_INSTALLED_BYTES, check_member
from sizetrack.text import clean

_CODECS: dict[bytes, tuple[str, Callable[[Any], Any]]] = {
    b"\x1f\x8b": ("tar.gz", lambda file: igzip.IGzipFile(fileobj=file)),
    b"BZh": ("tar.bz2", bz2.BZ2File),
    b"\xfd7zXZ\x00": ("tar.xz", lzma.LZMAFile),
    b"\x28\xb5\x2f\xfd": (
        "tar.zst",
        lambda file: zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True),
    ),
}
_CODEC_ERRORS = (EOFError, OSError, lzma.LZMAError, zstandard.ZstdError, InflateError)
_CHUNK_BYTES = 2**20
_MAX_HEADER_BYTES = 2**20
_LONG_HEADERS = b"LKxgX"


def tar_kind(head: bytes) -> str | None:
    for magic, (kind, _) in _CODECS.items():
        if head.startswith(magic):
            return kind
    return "tar" if head[257:262] == b"ustar" else None


def is_conda(infos: list[zipfile.ZipInfo]) -> bool:
    names = [info.filename for info in infos]
    return "metadata.json" in names and any(
        name.startswith("pkg-") and name.endswith(".tar.zst") for name in names
    )


class _Input(BlobReader):
    crc = 0

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer)
        self.crc = isal_zlib.crc32(memoryview(buffer)[:size], self.crc)
        return size


class TarStream:
    """The expanded stream, with a mark wherever the decoder had to read on.

    `share` is how much of its size the blob takes in a download that compresses it again.
    """

    def __init__(self, blob: Blob, collector: Collector, share: float = 1) -> None:
        self._share = share
        self.input = _Input(blob)
        head = blob.peek(0, 8)
        opener = next((o for magic, (_, o) in _CODECS.items() if head.startswith(magic)), None)
        self.stored = opener is None
        self._decoder = opener(self.input) if opener else self.input
        self._collector = collector
        self.expanded, self._packed = [0], [0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._decoder.close()

    def read(self, size: int) -> bytes:
        try:
            chunk: bytes = self._decoder.read(size)
        except _CODEC_ERRORS as error:
            raise UnreadableError(
                f"its compressed stream is cut short or corrupt ({error})"
            ) from error
        if chunk:
            self.expanded.append(self.expanded[-1] + len(chunk))
            self._packed.append(int(self.input.position * self._share))
            self._collector.progress(self.input.position / self.input.blob.size)
        if self.expanded[-1] > 2 * MAX_INSTALLED_BYTES:
            raise LimitError("its compressed stream expands past the limit on installed bytes")
        return chunk

    def marks(self, start: int, end: int) -> Marks:
        inner = self.expanded[
            bisect_right(self.expanded, start) : bisect_right(self.expanded, end - 1)
        ]
        offsets = [start, *inner, end]
        base = self._packed_at(start)
        return [at - start for at in offsets], [self._packed_at(at) - base for at in offsets]

    def _packed_at(self, offset: int) -> int:
        after = min(bisect_right(self.expanded, offset), len(self.expanded) - 1)
        span = self.expanded[after] - self.expanded[after - 1]
        rise = self._packed[after] - self._packed[after - 1]
        return self._packed[after - 1] + rise * (offset - self.expanded[after - 1]) // span


class _StrictInfo(tarfile.TarInfo):
    """tarfile takes a cut or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise UnreadableError(f"it is not a whole tar archive ({error})") from error

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if self.size < 0 or (self.type in _LONG_HEADERS and self.size > _MAX_HEADER_BYTES):
            raise LimitError("a member's name or header is over the limit of 1 MiB")
        return super()._proc_member(archive)  # type: ignore[misc]


class _TarMember:
    def __init__(
        self, archive: tarfile.TarFile, info: tarfile.TarInfo, path: str, stream: TarStream
    ) -> None:
        self.path, self.size = path, info.size
        self.stored = stream.stored
        self._archive, self._info, self._stream = archive, info, stream

    def cache_key(self, job: Measuring) -> None:
        return None

    def chunks(self) -> Iterator[bytes]:
        file = self._archive.extractfile(self._info)
        while file and (chunk := file.read(_CHUNK_BYTES)):
            yield chunk

    def finish(self, crc: int) -> Marks:
        start = self._info.offset_data
        pieces: Any = self._info.sparse
        if pieces:
            _, packed = self._stream.marks(start, start + sum(n for _, n in pieces))
            return [0, self.size], [0, packed[-1]]
        return self._stream.marks(start, start + self.size)


def read_tar(
    blob: Blob,
    collector: Collector,
    shows: Callable[[tarfile.TarInfo], bool] = lambda info: True,
    share: float = 1,
    is_layer: bool = False,
) -> int:
    """Links count no bytes. Returns the checksum of the compressed stream."""
    with TarStream(blob, collector, share) as stream:
        _take_members(_Ended(stream) if is_layer else stream, stream, collector, shows)
        while stream.read(_CHUNK_BYTES):  # the codec checks its own checksum at the very end
            pass
    collector.wait()
    return stream.input.crc


class _Ended:
    """Adds the two empty blocks that end a tar, which some builders of images leave out."""

    def __init__(self, stream: TarStream) -> None:
        self._stream, self._has_ended = stream, False

    def read(self, size: int) -> bytes:
        if (chunk := self._stream.read(size)) or self._has_ended:
            return chunk
        self._has_ended = True
        return bytes(-self._stream.expanded[-1] % tarfile.BLOCKSIZE + 2 * tarfile.BLOCKSIZE)


def _take_members(
    file: TarStream | _Ended,
    stream: TarStream,
    collector: Collector,
    shows: Callable[[tarfile.TarInfo], bool],
) -> None:
    total = 0
    try:
        with tarfile.open(  # type: ignore[call-overload]
            fileobj=file, mode="r|", bufsize=2**18, tarinfo=_StrictInfo, encoding="utf-8"
        ) as archive:
            for count, info in enumerate(archive, start=1):
                total += info.size if info.isreg() else 0
                check_member(info.name, count, total)
                if shows(info) and info.isreg():
                    path = collector.unique(clean(info.name.removeprefix("./")))
                    collector.take_next(_TarMember(archive, info, path, stream))
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise UnreadableError(f"it is not a whole tar archive ({error})") from error


def read_conda(blob: Blob, infos: list[zipfile.ZipInfo], collector: Collector) -> None:
    parts = [info for info in infos if info.filename.endswith(".tar.zst")]
    if len(parts) > 2 or sum(info.compress_size for info in parts) > blob.size:
        raise UnreadableError("it is not a conda package: it should hold two tarballs")
    for info in sorted(parts, key=lambda info: info.compress_size):
        if info.compress_type != zipfile.ZIP_STORED:
            raise UnreadableError("it is not a conda package: its tarballs are compressed twice")
        if read_tar(member_data(blob, info), collector) != info.CRC:
            raise UnreadableError(f"{clean(info.filename)} is corrupt (its checksum is wrong)")

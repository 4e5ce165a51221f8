"""Take the digest of a file as its bytes pass."""

import hashlib

import xxhash
from isal import isal_zlib

from sizetrack.measure.blob import Blob
from sizetrack.model.digests import checksum_digest

_CHUNK_BYTES = 2**18  # it stays in the processor's cache


class Digest:
    def __init__(self) -> None:
        self.crc = self._size = 0
        self._hash = xxhash.xxh3_64()

    def update(self, chunk: bytes) -> None:
        self.crc = isal_zlib.crc32(chunk, self.crc)
        self._size += len(chunk)
        self._hash.update(chunk)

    def __str__(self) -> str:
        return f"{checksum_digest(self.crc, self._size)}-{self._hash.hexdigest()}"


def sha256_of(blob: Blob) -> str:
    digest = hashlib.sha256()
    for chunk in blob.chunks(_CHUNK_BYTES):
        digest.update(chunk)
    return digest.hexdigest()

"""Binary formats. Each module turns a Blob into a Layout."""

from importlib import import_module
from typing import TYPE_CHECKING

from sizetrack.measure.blob import Blob

if TYPE_CHECKING:
    from sizetrack.measure.layout import Layout

HEAD_BYTES = 4096

_MAGIC = {
    b"\x7fELF": "elf",
    b"!<arch>\n": "ar",
    b"\x50\xed\x55\xba\x01\x00": "fatbin",
    b"__CLANG_OFFLOAD_BUNDLE__": "fatbin",
    b"CCOB\x01\x00": "fatbin",
    b"CCOB\x02\x00": "fatbin",
    b"CCOB\x03\x00": "fatbin",
    b"\x03\x02\x23\x07\x00": "fatbin",
    b"MTLB\x01": "fatbin",
    b"KPAK\x01\x00\x00\x00": "fatbin",
    b"\xcf\xfa\xed\xfe": "macho",
    b"\xce\xfa\xed\xfe": "macho",
    b"\xfe\xed\xfa\xcf": "macho",
    b"\xfe\xed\xfa\xce": "macho",
}
_PREFIXES = tuple(_MAGIC)


def identify(head: bytes) -> str | None:
    """The format that a file's first bytes announce."""
    if head.startswith(_PREFIXES):
        return next(name for magic, name in _MAGIC.items() if head.startswith(magic))
    if head.startswith(b"MZ"):
        signature = int.from_bytes(head[60:64], "little")
        return "pe" if head[signature : signature + 4] == b"PE\0\0" else None
    # Java classes share this magic, but have a version of 45 or more where the slice count is.
    if head[:4] in (b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf"):
        return "macho" if 0 < int.from_bytes(head[4:8], "big") < 45 else None
    return None


def read_layout(format_name: str, blob: Blob) -> "Layout":
    """Readers are imported on first use: start-up is most of a small wheel's time."""
    layout: Layout = import_module(f"{__name__}.{format_name}").read(blob)
    return layout

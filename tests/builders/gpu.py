"""CUDA fatbins, ROCm bundles, and libraries that hold them."""

import random
import struct
import zlib
from dataclasses import dataclass

import lz4.block
import msgspec
import zstandard

from tests.builders.elf import FILE, OBJECT, Symbol, elf

_KINDS = {"compute": 1, "sm": 2, "lto": 8}
_FLAGS = {"none": 0, "lz4": 0x2000, "zstd": 0x8000, "a": 0x100000, "f": 0x200000, "": 0}


def code(seed, size):
    """Repeatable bytes that compress to about half. More of them start with the same bytes."""
    noise = random.Random(seed).randbytes(size // 128 * 64 + 64)
    return b"".join(noise[at : at + 64] * 2 for at in range(0, len(noise), 64))[:size]


def mangled(name, argument=0):
    """`mangled("at::add", 3)` is `at::add<3>()`."""
    scopes = "".join(f"{len(part)}{part}" for part in name.split("::"))
    return f"_ZN{scopes}ILi{argument}EEEvv"


def cubin(kernels, seed="", debug=0):
    sections = {f".text.{name}": code(seed + name, size) for name, size in kernels.items()}
    return elf(sections | ({".debug_line": code("lines", debug)} if debug else {}), machine=190)


def image(arch, kernels, codec="none", debug=0):
    kind, _, target = arch.partition("_")
    number = target.rstrip("af")
    data = cubin(kernels, arch, debug)
    if kind == "compute":
        data = b"".join(
            f".entry {name}(".encode() + code(name, size) for name, size in kernels.items()
        )
    packed = {
        "none": bytes,
        "zstd": zstandard.compress,
        "lz4": lambda d: lz4.block.compress(d, store_size=False),
    }[codec](data)
    payload = packed + bytes(-len(packed) % 8)
    length, expanded = (0, 0) if codec == "none" else (len(packed), len(data))
    flags = _FLAGS[codec] | _FLAGS[target[len(number) :]]
    fields = (_KINDS[kind], 64, len(payload), length, int(number), flags, expanded)
    return struct.pack("<H2xIQI8xI8xQ8xQ", *fields) + payload


def zstd_image(kind, data, expanded=0):
    """Of any bytes, whose size its header may misstate. `kind` is 1 for PTX, and 2 for a cubin."""
    packed = zstandard.ZstdCompressor(write_content_size=False).compress(data)
    payload = packed + bytes(-len(packed) % 8)
    fields = (kind, 64, len(payload), len(packed), 70, 0x8000, expanded or len(data))
    return struct.pack("<H2xIQI8xI8xQ8xQ", *fields) + payload


def fatbin(*images):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, sum(map(len, images))) + b"".join(images)


def offload_bundle(objects):
    """`objects` maps archs to code objects."""
    entries = {"host-x86_64-unknown-linux": b""} | {
        f"hipv4-amdgcn-amd-amdhsa--{a}": o for a, o in objects.items()
    }
    head, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)), b""
    for name, data in entries.items():
        head += struct.pack("<QQQ", 4096 + len(body), len(data), len(name)) + name.encode()
        body += data + bytes(-len(data) % 4096)
    return head.ljust(4096, b"\0") + body


def compressed_bundle(bundle, version, codec):
    packed = zlib.compress(bundle) if codec == "zlib" else zstandard.compress(bundle)
    sizes = {
        1: struct.pack("<I", len(bundle)),
        2: struct.pack("<II", len(packed) + 24, len(bundle)),
        3: struct.pack("<QQ", len(packed) + 32, len(bundle)),
    }
    return (
        b"CCOB" + struct.pack("<HH", version, codec == "zstd") + sizes[version] + bytes(8) + packed
    )


@dataclass
class Unit:
    """One source file, compiled for each arch."""

    name: str
    kernels: dict
    archs: tuple = ("sm_70",)
    codec: str = "none"
    debug: int = 0  # bytes of line information in each cubin

    def image(self, arch):
        return image(arch, self.kernels, self.codec, self.debug)


def library(*units, host=None, debug=0, needed=(), stripped=False, rodata=b""):
    """`host` maps symbol names to sizes."""
    text, fatbins, symbols = bytearray(), bytearray(), []
    for unit in units:
        symbols += [
            Symbol(f"{unit.name}.cu", kind=FILE),
            Symbol("fatbinData", ".nv_fatbin", len(fatbins), 0, OBJECT),
        ]
        fatbins += fatbin(*map(unit.image, unit.archs))
    for name, size in (host or {"main": 64}).items():
        symbols.append(Symbol(name, ".text", len(text), size))
        text += code(name, size)
    sections = {".text": text, ".rodata": rodata, ".nv_fatbin": fatbins}
    sections[".debug_info"] = code("debug", debug)
    return elf(
        {name: data for name, data in sections.items() if data},
        symbols=() if stripped else symbols,
        needed=needed,
    )


def concatenated(*images):
    """As `nvcc --concat` packs plain images. A member's header has its offset in the stream."""
    table, stream = b"", b""
    for each in images:
        table += each[:4] + struct.pack("<I", len(stream)) + each[8:64]
        stream += each[64:]
    packed, header = zstandard.compress(stream), 72 + len(table)
    payload = packed + bytes(-len(packed) % 8)
    fields = 256, header, len(payload), len(packed), 0x8000, len(stream), len(images), len(table)
    return struct.pack("<H2xIQI20xQ8xQII", *fields) + table + payload


def of_kind(kind, entry):
    return struct.pack("<H", kind) + entry[2:]


def kpack(objects, scheme):
    """`objects` maps archs to code objects."""
    table = {"toc": {"libdemo.so#0": {}}, "compression_scheme": scheme, "blobs": []}
    body = struct.pack("<I", len(objects)) if scheme != "none" else b""
    for ordinal, (arch, data) in enumerate(objects.items()):
        table["toc"]["libdemo.so#0"][arch] = {"ordinal": ordinal, "original_size": len(data)}
        if scheme == "none":
            table["blobs"].append({"offset": 64 + len(body), "size": len(data)})
            body += data
        else:
            table["zstd_offset"] = 64
            body += struct.pack("<I", len(frame := zstandard.compress(data))) + frame
    head = struct.pack("<4sIQ48x", b"KPAK", 1, 64 + len(body))
    return head + body + msgspec.msgpack.encode(table)

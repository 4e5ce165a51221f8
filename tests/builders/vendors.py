"""The GPU code of Intel and Apple, and clang's offload binaries."""

import struct

from tests.builders.elf import elf
from tests.builders.gpu import code


def spirv(kernels):
    """`kernels` maps names to the size of their functions, in multiples of 4 from 24 up."""
    head, body = struct.pack("<5I2I", 0x07230203, 0x10400, 0, 100, 0, 0x20011, 4), b""
    for number, (name, size) in enumerate(kernels.items(), start=1):
        text = name.encode() + bytes(4 - len(name) % 4)
        head += struct.pack("<HHII", 15, 3 + len(text) // 4, 6, number) + text
        body += struct.pack("<5I", 0x50036, 99, number, 0, 98) + code(name, size - 24)
        body += struct.pack("<I", 0x10038)
    return head + body


def zebin(kernels, version=(12, 60, 7)):
    number = version[0] << 22 | version[1] << 14 | version[2]
    note = struct.pack("<III8sI", 8, 4, 6, b"IntelGT", number)
    sections = {f".text.{name}": code(name, size) for name, size in kernels.items()}
    return elf(sections | {".note.intelgt.compat": note}, machine=205)


def fat_binary(kernels, devices):
    members = {f"64.{device}": zebin(kernels) for device in devices}
    members = {"pad_0": b" " * 8, **members, "generic_ir": elf({"SPIRV Object": spirv(kernels)})}
    return b"!<arch>\n" + b"".join(
        f"{name + '/':48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)
        for name, data in members.items()
    )


def offload_binary(triple, arch, image, kind=1):
    strings, table = b"", b""
    for word in ("triple", triple, "arch", arch):
        table += struct.pack("<Q", 104 + len(strings))
        strings += word.encode() + b"\0"
    start = 104 + len(strings) + -len(strings) % 8
    size = start + len(image) + -len(image) % 8
    head = struct.pack("<4sIQQQ", b"\x10\xff\x10\xad", 1, size, 32, 40)
    entry = struct.pack("<HHIQQQQ", kind, 1, 0, 72, 2, start, len(image))
    return ((head + entry + table + strings).ljust(start, b"\0") + image).ljust(size, b"\0")


def metallib(kernels):
    table = struct.pack("<I", len(kernels))
    for name, size in kernels.items():
        tags = b"NAME" + struct.pack("<H", len(name) + 1) + name.encode() + b"\0"
        tags += b"MDSZ" + struct.pack("<HQ", 8, size) + b"ENDT"
        table += struct.pack("<I", len(tags) + 4) + tags
    body = table + b"".join(code(name, size) for name, size in kernels.items())
    return struct.pack("<16sQQQ48x", b"MTLB\x01\x80", 88 + len(body), 88, len(table) - 4) + body

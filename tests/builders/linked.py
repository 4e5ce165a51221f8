"""Real shared libraries whose fatbins are wrapped as nvcc wraps them, and a way to load them."""

import json
import subprocess
import sys

SOURCE = """
#include <string.h>
struct wrapper {{ int magic, version; const void *data, *unused; }};
extern const unsigned char __attribute__((visibility("hidden"))) {names};
__asm__({blobs});
__attribute__((section(".nvFatBinSegment")))
static const struct wrapper wrappers[] = {{{wrappers}}};
static const char after[] = "constants are where they were";
const void *fatbin(int index) {{ return ((const volatile struct wrapper *)wrappers)[index].data; }}
const void *direct(void) {{ return {direct}; }}
int length(void) {{ return strlen(after); }}
"""
LOAD = """
import ctypes, hashlib, json, sys
library = ctypes.CDLL(sys.argv[1])
library.fatbin.restype = library.direct.restype = ctypes.c_void_p
def read(address):
    size = int.from_bytes(ctypes.string_at(address + 8, 8), "little")
    return hashlib.sha256(ctypes.string_at(address, 16 + size)).hexdigest()
assert library.length() == 29
places = [library.fatbin(index) for index in range(int(sys.argv[2]))] + [library.direct()]
print(json.dumps([read(place) for place in places if place]))
"""


def link(folder, fatbins, *flags, direct=None, section=".nv_fatbin", compiler="gcc"):
    """Its code also refers to the fatbin with the index `direct`, without a wrapper."""
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"data{index}" for index in range(len(fatbins))]
    for name, data in zip(names, fatbins, strict=True):
        (folder / name).write_bytes(data)
    lines = [f'.section {section},"a"']
    lines += (f'.balign 8\n{name}: .incbin "{name}"' for name in names)
    source = SOURCE.format(
        names=", ".join(f"{name}[]" for name in names),
        blobs=json.dumps("\n".join([*lines, ".text"])),
        wrappers=", ".join(f"{{0x466243b1, 1, {name}}}" for name in names),
        direct="0" if direct is None else names[direct],
    )
    command = [compiler, "-shared", "-fPIC", "-O1", *flags, "-xc", "-", "-o", "libdemo.so"]
    subprocess.run(command, input=source, text=True, cwd=folder, check=True)
    for name in names:
        (folder / name).unlink()
    return folder / "libdemo.so"


def loaded(path, count):
    """The SHA-256 of each fatbin as a process sees it, and then that of the direct one."""
    command = [sys.executable, "-S", "-c", LOAD, path, str(count)]
    return json.loads(subprocess.check_output(command))

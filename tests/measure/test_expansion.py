"""Small files whose GPU images expand to a lot are counted in full, but not opened."""

import struct

import pytest

from sizetrack.measure.gpu import kernels
from tests.builders.archives import measure
from tests.builders.elf import elf
from tests.builders.gpu import compressed_bundle, fatbin, offload_bundle, zstd_image

MIB = 2**20


def measured(section, name=".nv_fatbin"):
    report = measure(elf({name: section}), "bomb.so")
    (binary,) = report.binaries
    assert sum(cell.bytes for cell in binary.cells) == binary.bytes
    return binary, " ".join(report.warnings)


@pytest.mark.parametrize(("size", "count"), [(1000 * MIB, 100), (20 * MIB, 1000)])
def test_expansion_is_bounded_for_each_image_and_in_all(size, count, monkeypatch):
    expanded = []
    monkeypatch.setattr(kernels, "expand", lambda _, image: expanded.append(image.expanded) or b"")
    binary, warnings = measured(fatbin(*[zstd_image(2, b"x", size)] * count))
    assert binary.archs["sm_70"].images == count
    assert "would expand past the limit" in warnings
    assert sum(expanded) < 300 * MIB


def test_ptx_that_is_all_entries_is_not_listed():
    _, warnings = measured(fatbin(zstd_image(1, b".entry a(" * 500_000)))
    assert "more kernels than the limit" in warnings


def test_a_compressed_bundle_is_bounded_too():
    bundle = bytearray(compressed_bundle(offload_bundle({"gfx90a": b"x"}), 3, "zstd"))
    bundle[16:24] = struct.pack("<Q", 1000 * MIB)
    assert "would expand past the limit" in measured(bytes(bundle), ".hip_fatbin")[1]

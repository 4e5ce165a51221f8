"""Whatever saves time must give the report that the plain way gives."""

import random
import zipfile

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from sizetrack.measure import binary
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu import cubin_head, cuda, kernels
from tests.builders.archives import measure, report, wheel
from tests.builders.elf import elf
from tests.builders.gpu import library, mangled
from tests.support import compilers


def counting(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a: calls.append(a) or real(*a))
    return calls


@compilers.needs_nvcc
@pytest.mark.parametrize(("flags", "has_head"), [((), True), (("-lineinfo",), False)])
def test_the_head_of_a_real_cubin_says_what_the_whole_does(monkeypatch, flags, has_head):
    archs = compilers.SM_80, "-gencode=arch=compute_100,code=sm_100"
    built = compilers.compiled("nvcc", "first", (*archs, *compilers.ZSTD, *flags)).read_bytes()
    blob = Blob.of(built)
    for image in cuda.read_fatbin(blob, built.index(cuda.MAGIC), len(built)).images:
        monkeypatch.setattr(kernels, "_WORTH_A_HEAD", 2**40)
        expected = kernels.read_image(blob, image)
        monkeypatch.setattr(kernels, "_WORTH_A_HEAD", 0)
        assert kernels.read_image(blob, image) == expected
        packed = blob.read(image.payload, image.length)
        head = cubin_head.read_head(zstandard.ZstdDecompressor(), packed, image.expanded)
        assert (len(expected.kernels), bool(head)) == (8, has_head)


def test_a_member_is_measured_once_unless_only_its_crc_is_the_same(monkeypatch):
    first = elf({".rodata": random.Random(0).randbytes(2**21)})
    other = bytearray(first)
    other[5000:5005] = (a ^ b for a, b in zip(other[5000:], b"\x41\x06\x71\xdb\x01", strict=False))
    assert zipfile.crc32(first) == zipfile.crc32(other)
    wheels = [
        wheel({"lib.so": data, "night": n})
        for data, n in ((first, "1"), (first, "2"), (other, "3"))
    ]
    expected = [measure(data) for data in wheels]
    calls = counting(monkeypatch, binary, "measure_binary")
    for data, plain, count in zip(wheels, expected, (1, 1, 2), strict=True):
        assert measure(data, reuse=True) == plain
        assert len(calls) == count


def test_a_section_of_false_starts_is_searched_once(monkeypatch):
    searches = counting(monkeypatch, Blob, "search")
    found = report({"lib.so": elf({".nv_fatbin": (cuda.MAGIC + b"\xff\xff") * 2000})})
    assert "cannot be read" in found.warnings[0]
    assert len(searches) == 1


@given(st.lists(st.integers(0, 3000)), st.integers(0, 300))
def test_a_search_finds_every_needle_wherever_its_reads_end(places, start):
    data = bytearray(3003)
    for place in places:
        data[place : place + 3] = b"aba"
    expected = [at for at in range(start, len(data)) if data.startswith((b"aba", b"b\0"), at)]
    hits = Blob.of(bytes(data)).search((b"aba", b"b\0"), start, len(data))
    assert list(hits) == expected


@pytest.mark.parametrize("cores", [1, 16])
def test_threads_change_nothing_in_a_large_member_or_its_symbols(monkeypatch, cores):
    host = {mangled(f"scope{n % 7}::function{n}"): 100 + n for n in range(300)}
    data = wheel({"lib.so": library(host=host)})
    expected = measure(data)
    for name, value in {
        "collector.usable_cores": lambda: cores,
        "members.IN_MEMORY_BYTES": 1000,
        "members._RUN_BYTES": 1000,
        "symbols._ROWS_IN_A_PART": 16,
    }.items():
        monkeypatch.setattr(f"sizetrack.measure.{name}", value)
    assert measure(data) == expected

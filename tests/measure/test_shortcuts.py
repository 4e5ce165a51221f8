"""Whatever saves time must give the report that the plain way gives."""

import io
import random
import struct
import subprocess
import sys
import threading
import zipfile
from unittest.mock import Mock

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from sizetrack.cli.progress import ProgressBar
from sizetrack.cli.reading import ReportReader
from sizetrack.errors import UnreadableError
from sizetrack.measure import binary, spool
from sizetrack.measure.archives import inflater, processes
from sizetrack.measure.archives import zip as zip_archive
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu import cubin_head, cuda, kernels
from sizetrack.net.client import Client
from sizetrack.sources.entries import IndexEntry
from sizetrack.sources.places import Offer
from tests.builders.archives import demo_wheel, measure, report, wheel
from tests.builders.elf import Symbol, elf
from tests.builders.gpu import Unit, code, fatbin, library, mangled
from tests.support import compilers

UNITS = [Unit(f"u{n}", {mangled("demo::k", n): 400_000}, ("sm_70", "sm_80")) for n in range(12)]
FATBINS = b"".join(fatbin(*map(unit.image, unit.archs)) for unit in UNITS)

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs memfd_create")


def counting(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a: calls.append(a) or real(*a))
    return calls


@pytest.mark.parametrize(
    ("data", "passes"),
    [
        (library(*UNITS), 1),
        (elf({".nv_fatbin": FATBINS, "__nv_relfatbin": FATBINS}), 1),
        (elf({".rodata": FATBINS}, symbols=[Symbol("f", ".rodata")]), 1),
        (elf({".rodata": FATBINS}), 2),
        (library(*UNITS)[:-3_000_000], 2),
    ],
    ids=["in its section", "in two", "among constants", "where strings are read too", "cut short"],
)
def test_a_spooled_binary_has_the_report_of_one_in_memory(monkeypatch, data, passes):
    expected = report({"lib.so": data}, trials=False)
    monkeypatch.setattr("sizetrack.measure.members._IN_MEMORY_BYTES", 0)
    spools = counting(monkeypatch, spool.Spool, "__init__")
    assert report({"lib.so": data}, trials=False) == expected
    assert len(spools) == passes
    assert spools[0][0]._gaps


@compilers.needs_gcc
@pytest.mark.parametrize(("layout", "gaps"), [("separate-code", 1), ("noseparate-code", 0)])
def test_code_is_left_out_only_where_it_lies_apart_from_constants(
    monkeypatch, tmp_path, layout, gaps
):
    sections = (".text", ".rodata", ".bss", '.lrodata,"al"')
    source = tmp_path / "lib.s"
    source.write_text("".join(f".section {name}\n.skip {9 * 2**20}\n" for name in sections))
    spools = counting(monkeypatch, spool.Spool, "__init__")
    report(compilers.link([source], "-nostdlib", "-z", layout), trials=False)
    assert [len(spooled._gaps) for spooled, *_ in spools] == [gaps]


@given(st.lists(st.tuples(*[st.integers(0, 60)] * 4), min_size=1, max_size=8), st.randoms())
def test_a_spool_gives_the_true_bytes_or_none(steps, pick):
    whole = b""
    with spool.Spool(may_leave_out=True) as spooled:
        for size, start, length, lag in steps:
            chunk = pick.randbytes(size + 1)
            spooled.append(chunk)
            spooled.leave_out(len(whole) + start, len(whole) + start + length)
            whole += chunk
            spooled.settle(len(whole) - lag)
        for start in range(0, len(whole), 7):
            stop = min(start + 9, len(whole))
            try:
                assert spooled[start:stop] == whole[start:stop]
            except spool.LeftOutError:
                assert any(a < stop and start < b for a, b in spooled._gaps)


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


def fetched(index, data, **options):
    index.publish("demo-1.0-py3-none-any.whl", data, **options)
    entry = IndexEntry(f"{index.url}/files/demo-1.0-py3-none-any.whl", "demo-1.0-py3-none-any.whl")
    return ReportReader(trials=True).of(Offer(entry, Client(index.url)))


def test_a_binary_is_measured_before_the_download_ends(index, monkeypatch):
    data = wheel({"lib.so": library(*UNITS[:6]), "rest": random.Random(0).randbytes(2**22)})
    expected, measured, was_early = measure(data), threading.Event(), []
    real = binary.measure_binary
    monkeypatch.setattr(binary, "measure_binary", lambda *a: (real(*a), measured.set())[0])

    def update(_, what, share):
        if share > 0.9 and not was_early:
            was_early.append(measured.wait(60))

    monkeypatch.setattr(ProgressBar, "update", update)
    assert fetched(index, data) == expected
    assert was_early == [True]


def with_sizes_after_the_data(data):
    return data[:6] + struct.pack("<H", 8) + data[8:]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(
    "data",
    [demo_wheel(), with_sizes_after_the_data(demo_wheel()), wheel({"x": "1"})[:34] + demo_wheel()],
    ids=["plain", "streamed", "with a member that is not listed"],
)
def test_any_zip_from_a_url_has_the_report_of_the_file(index, data, restarts):
    index.ignores_ranges = restarts
    assert fetched(index, data, faults=["cut"]) == measure(data)


def test_a_section_of_false_starts_is_searched_once(monkeypatch):
    searches = counting(monkeypatch, Blob, "search")
    found = report({"lib.so": elf({".nv_fatbin": (cuda.MAGIC + b"\xff\xff") * 2000})})
    assert "cannot be read" in found.warnings[0]
    assert len(searches) == 1


def test_from_a_url_a_zip_is_refused_as_its_file_would_be(index):
    data = bytearray(demo_wheel())
    data[data.rindex(b"PK\x01\x02") + 8] |= 1
    for refused, words in ((bytes(data), "encrypted"), (b"junk" + wheel({}), "not a wheel")):
        with pytest.raises(UnreadableError, match=words):
            fetched(index, refused)


@pytest.fixture
def inflaters(monkeypatch):
    """Those that were started, for every deflated member."""
    started, start = [], processes.start
    monkeypatch.setattr(inflater, "is_worthwhile", lambda *sizes: True)
    monkeypatch.setattr(processes, "start", lambda *a: started.append(start(*a)) or started[-1])
    return started


def zipped(data, level=6):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("lib.so"), data, zipfile.ZIP_DEFLATED, level)
    return buffer.getvalue()


LONGER_THAN_THE_RING = elf({".nv_fatbin": FATBINS, ".rodata": bytes(2**24), ".text": code("f", 9)})


@on_linux
@pytest.mark.parametrize("data", [b"", library(*UNITS[:1]), LONGER_THAN_THE_RING], ids=len)
def test_an_inflater_gives_the_same_report(monkeypatch, request, data):
    expected = measure(zipped(data))
    started = request.getfixturevalue("inflaters")
    calls = counting(monkeypatch, zip_archive, "inflate")
    assert (measure(zipped(data)), calls) == (expected, [])
    assert [each.returncode is None for each in started] == [False]


@on_linux
@pytest.mark.parametrize("after_share", [0, 0.3, 0.99])
def test_an_inflater_that_is_killed_costs_only_time(request, after_share):
    expected = measure(zipped(LONGER_THAN_THE_RING))
    started = request.getfixturevalue("inflaters")

    def kill(share):
        if share > after_share:
            started[0].kill()

    assert measure(zipped(LONGER_THAN_THE_RING), progress=kill) == expected


@on_linux
@pytest.mark.parametrize("at", [40, 5000, 2**20])
def test_an_inflater_gives_the_same_error_and_is_gone_by_then(request, at):
    data = zipped(LONGER_THAN_THE_RING)
    damaged = data[:at] + b"\xff" * 600 + data[at + 600 :]
    with pytest.raises(UnreadableError) as expected:
        measure(damaged)
    started = request.getfixturevalue("inflaters")
    with pytest.raises(UnreadableError) as found:
        measure(damaged)
    assert str(found.value) == str(expected.value)
    assert started[0].returncode is not None


@on_linux
def test_an_inflater_is_gone_when_its_reader_gives_up(monkeypatch, inflaters):
    monkeypatch.setattr("sizetrack.measure.members._IN_MEMORY_BYTES", 0)
    monkeypatch.setattr("sizetrack.measure.prefetch._BLOCKS_AHEAD", 1)
    monkeypatch.setattr(spool.Spool, "append", Mock(side_effect=OSError(28, "No space left")))
    with pytest.raises(UnreadableError) as error:
        measure(zipped(LONGER_THAN_THE_RING))
    assert inflaters[0].returncode is not None
    assert "No space left" in str(error.value)


@on_linux
def test_a_member_that_an_inflater_read_is_known_the_next_time(inflaters):
    data = zipped(LONGER_THAN_THE_RING)
    assert measure(data, reuse=True) == measure(data, reuse=True)
    assert len(inflaters) == 1


HOST = """
import multiprocessing, os, signal, sys, time
from sizetrack import measure_file
from sizetrack.measure.archives import inflater
inflater.is_worthwhile, pools = lambda *sizes: True, []
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
def progress(share):
    time.sleep(0.05)
    if sys.argv[2] == "forks" and not pools:
        pools.append(multiprocessing.get_context("fork").Pool(1))
if sys.argv[2] == "has no stderr":
    os.close(2)
try:
    print(measure_file(sys.argv[1], progress=progress).installed_bytes)
except Exception as error:
    print(error)
"""


@on_linux
@pytest.mark.parametrize("host", ["forks", "has no stderr", "meets damage"])
def test_an_inflater_does_no_harm_to_an_unusual_host(tmp_path, host):
    data, expected = bytearray(zipped(LONGER_THAN_THE_RING, 0)), str(len(LONGER_THAN_THE_RING))
    if host == "meets damage":
        data[-200_000:-200], expected = bytes(199_800), "lib.so is corrupt"
    (path := tmp_path / "demo.whl").write_bytes(data)
    command = [sys.executable, "-c", HOST, path, host]
    assert expected in subprocess.check_output(command, text=True, timeout=60)


def test_only_so_many_fatbins_are_remembered(monkeypatch):
    data = {"lib.so": elf({".text": fatbin() * 50, ".nv_fatbin": FATBINS})}
    expected = report(data)
    monkeypatch.setattr("sizetrack.measure.members._IN_MEMORY_BYTES", 0)
    monkeypatch.setattr("sizetrack.measure.lookahead._MOST_REMEMBERED", 20)
    scans = counting(monkeypatch, binary, "scan")
    assert report(data) == expected
    assert len(scans[-1][0].fatbins) == 20


def test_an_error_while_a_helpers_progress_is_told_ends_the_measuring(monkeypatch):
    monkeypatch.setattr("sizetrack.measure.archives.helpers._WORTH_A_PROCESS", 0)
    monkeypatch.setattr("sizetrack.measure.archives.helpers.usable_cores", lambda: 2)
    progress = Mock(side_effect=[TimeoutError("too late"), *[None] * 1000])
    with pytest.raises(UnreadableError, match="too late"):
        measure(zipped(library(*UNITS[:1])), progress=progress)


def test_a_helper_process_gives_the_same_report_and_the_same_error(monkeypatch):
    data = wheel({"lib.so": library(*UNITS[:2]), "data": code("data", 9000)})
    options = {"signatures": "[Demo]\nkernels = ['demo::']", "trials": True}
    expected = measure(data, **options)
    monkeypatch.setattr("sizetrack.measure.archives.helpers._WORTH_A_PROCESS", 1)
    monkeypatch.setattr("sizetrack.measure.archives.helpers.usable_cores", lambda: 2)
    calls = counting(monkeypatch, binary, "measure_binary")
    assert (measure(data, **options), calls) == (expected, [])
    with pytest.raises(UnreadableError, match=r"lib\.so is"):
        measure(data[:5000] + b"damage" + data[5006:])


@given(st.lists(st.integers(0, 3000)), st.integers(0, 300))
def test_a_search_finds_every_needle_wherever_its_reads_end(places, start):
    data = bytearray(3003)
    for place in places:
        data[place : place + 3] = b"aba"
    expected = [at for at in range(start, len(data)) if data.startswith((b"aba", b"b\0"), at)]
    hits = Blob.of(bytes(data)).search((b"aba", b"b\0"), start, len(data))
    assert list(hits) == expected

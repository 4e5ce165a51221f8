"""Code, debug information, compression and archs, from matched images."""

import struct
from dataclasses import replace

import lz4.block
import pytest

from sizetrack import compare
from tests.builders import gpu
from tests.builders.archives import report, thinned
from tests.builders.gpu import Unit, library, mangled
from tests.support.comparing import causes, diff, kinds, sizes

ARCHS = ("sm_80", "sm_90")
A = Unit("a", {mangled("demo::add"): 50_000}, ARCHS, "lz4")
B = Unit("b", {mangled("demo::mul"): 70_000}, ARCHS, "lz4")


def build(*units, **options):
    return {"libk.so": library(*units, **options)}


@pytest.mark.parametrize("keep", [lambda report: report, thinned])
def test_a_very_repetitive_source_file_is_code_and_no_better_compression(monkeypatch, keep):
    real = gpu.code
    monkeypatch.setattr(gpu, "code", lambda seed, n: bytes(n) if "fill" in seed else real(seed, n))
    added = replace(A, name="c", kernels={mangled("demo::fill"): 900_000})
    comparison = compare(keep(report(build(A, B))), keep(report(build(A, added, B))))
    gpu_causes = [(c.kind, c.installed_delta) for c in comparison.causes if "gpu" in c.kind]
    assert gpu_causes == [("gpu_code", sum(len(added.image(arch)) for arch in ARCHS))]


def test_the_same_code_under_a_weaker_setting_of_the_same_codec_is_compression(monkeypatch):
    old, real = build(A, B), lz4.block.compress
    monkeypatch.setattr(
        lz4.block, "compress", lambda data, **o: real(data, mode="fast", acceleration=40, **o)
    )
    found = causes(old, build(A, B))
    assert kinds(found) == {"gpu_compression"}
    assert "the same codec, LZ4" in found["gpu_compression", ""].text


def test_a_changed_codec_is_named_even_where_it_moved_few_bytes():
    new = [replace(unit, codec="zstd") for unit in (A, B)]
    summary = diff(build(A, B), build(*new, host={"f": 9_000_000})).summary
    assert summary.endswith("The fatbin codec of libk.so changed from LZ4 to zstd.")


def test_an_arch_that_is_reduced_to_stubs_is_dropped():
    stub = Unit("link", {}, ARCHS)
    found = causes(build(A, stub), build(replace(A, archs=("sm_90",)), stub))
    assert sizes(found) == {("arch_removed", "sm_80"): -len(A.image("sm_80"))}
    assert "which keeps only stubs" in found["arch_removed", "sm_80"].text


def test_a_source_file_that_stops_short_of_an_arch_is_named():
    summary = diff(build(A, B), build(A, replace(B, archs=("sm_80",)))).summary
    assert "1 source file (b) is no longer built for sm_90, while others still are." in summary


def test_an_arch_that_another_binary_keeps_is_not_said_to_be_gone():
    other = {"libo.so": library(B)}
    summary = diff(build(A) | other, build(replace(A, archs=("sm_90",))) | other).summary
    assert "dropping sm_80 from libk.so saved" in summary


def test_line_information_in_ptx_is_debug_information():
    def ptx(text):
        text += bytes(-len(text) % 8)
        return gpu.fatbin(struct.pack("<H2xIQI8xI8xQ8xQ", 1, 64, len(text), 0, 80, 0, 0) + text)

    body, line = b"\tadd.s32 %r1, %r2, 1;\n", b"\t.loc\t1 20 5\n"
    old = ptx(b".entry k(\n" + body * 800)
    new = ptx(b".entry k(\n" + (line + body) * 800 + b'\t.file\t1 "k.cu"\n')
    found = sizes(causes({"k.fatbin": old}, {"k.fatbin": new}))
    assert found["gpu_debug_info", ""] == pytest.approx(len(new) - len(old), abs=16)


def test_evidence_says_how_much_of_its_cause_it_accounts_for():
    more = [replace(unit, kernels={k: 2 * s for k, s in unit.kernels.items()}) for unit in (A, B)]
    cause = causes(build(A, B), build(*more))["gpu_code", "[own]"]
    (units,) = (table for table in cause.evidence if table.kind == "units")
    assert units.share == pytest.approx(1, abs=0.001)
    assert units.heading(1) == "Source files: the 1 largest of 2, 58% of the cause"


def test_binaries_that_get_their_first_gpu_code_are_not_told_as_built_for_more_archs():
    def build(*having):
        return {
            f"lib{name}.so": library(*[ops] * (name in having), host={name: 800}) for name in "abc"
        }

    ops = Unit("ops", {mangled("demo::add"): 50_000})
    summary = diff(build("a"), build("a", "b", "c")).summary
    assert "GPU code in libb.so and libc.so, which had none, added" in summary
    assert "Each holds the same kernels." in summary


@pytest.mark.parametrize(("codec", "expected"), [("lz4", set()), ("none", {"gpu_compression"})])
def test_kernels_that_are_spread_over_more_source_files_are_the_same_code(codec, expected):
    kernels = {mangled(f"demo::k{n}"): 30_000 for n in range(4)}
    one = library(Unit("all", kernels, codec="lz4"))
    many = library(*(Unit(n[-8:], {n: size}, codec=codec) for n, size in kernels.items()))
    found = sizes(causes({"x.so": one}, {"x.so": many}))
    assert {kind for (kind, _), size in found.items() if abs(size) > 15_000} == expected

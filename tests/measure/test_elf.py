import pytest

from sizetrack.model.saved import check_sums
from tests.builders.archives import measure, report
from tests.builders.elf import Symbol, elf
from tests.builders.gpu import Unit, code, fatbin, image, library, mangled


def only_binary(data):
    found = report({"pkg/anything.bin": data})
    check_sums(found)
    (binary,) = found.binaries
    return binary, found.warnings


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("order", "<>")
def test_sections_symbols_and_needed_libraries_are_read_in_every_class_and_byte_order(bits, order):
    sections = {".text": code("a", 800), ".rodata": code("b", 240), ".bss": bytes(9000)}
    symbols = [Symbol("run", ".text", 0, 500)]
    binary, warnings = only_binary(
        elf(sections, symbols=symbols, needed=["libm.so.6"], bits=bits, order=order)
    )
    assert (binary.sections[".text"].bytes, binary.sections[".rodata"].bytes) == (800, 240)
    assert ".bss" not in binary.sections
    assert [(symbol.name, symbol.bytes) for symbol in binary.detail.symbols] == [("run", 500)]
    assert (binary.facts.needed, binary.facts.stripped, warnings) == (["libm.so.6"], False, [])


def test_more_sections_than_the_header_can_count_are_all_read():
    binary, _ = only_binary(elf({f".data.{n}": bytes(8) for n in range(65_300)}))
    assert sum(name.startswith(".data.") for name in binary.sections) == 65_300


def test_without_section_headers_gpu_code_is_found_in_the_segments():
    entry = image("sm_80", {"k": 900})
    binary, _ = only_binary(elf({".nv_fatbin": fatbin(entry)}, section_table=False))
    assert binary.archs["sm_80"].bytes == len(entry)
    assert any(name.startswith("[segment") for name in binary.sections)


def test_each_arch_counts_its_headers_and_stored_payloads():
    entries = {
        arch: image(arch, {"k": 4000}, "lz4")
        for arch in ("sm_90a", "sm_103f", "compute_80", "lto_80")
    }
    binary, _ = only_binary(
        elf({".nv_fatbin": fatbin(*entries.values()) + bytes(24) + fatbin(entries["sm_90a"])})
    )
    assert {arch: binary.archs[arch].bytes for arch in entries} == {
        arch: len(entry) * (2 if arch == "sm_90a" else 1) for arch, entry in entries.items()
    }
    assert binary.archs["sm_90a"].images == 2
    assert binary.archs["sm_103f"].expanded_bytes > 4000 > binary.archs["sm_103f"].bytes
    assert binary.archs["[gpu overhead]"].bytes == 16 + 24 + 16


def test_a_fatbin_in_data_counts_but_its_magic_alone_does_not():
    entry = image("sm_75", {"k": 900})
    decoy = fatbin(entry)[:40]
    binary, warnings = only_binary(
        elf({".ldata": code("x", 400) + decoy + code("y", 2000) + fatbin(entry)})
    )
    assert (binary.archs["sm_75"].bytes, warnings) == (len(entry), [])


def test_a_damaged_binary_is_a_warning_and_its_bytes_still_count():
    binary, warnings = only_binary(library(Unit("ops", {"k": 5000}))[:3000])
    assert binary.bytes == 3000
    assert "pkg/anything.bin" in warnings[0]


def test_after_a_damaged_fatbin_the_next_is_still_read():
    good = image("sm_80", {"k": 900})
    broken = bytearray(fatbin(image("sm_70", {"k": 900})))
    broken[24:32] = (2**40).to_bytes(8, "little")
    binary, warnings = only_binary(elf({".nv_fatbin": bytes(broken) + fatbin(good)}))
    assert (binary.archs["sm_80"].bytes, binary.archs["[unknown]"].bytes) == (
        len(good),
        len(broken),
    )
    assert len(warnings) == 1


def test_an_image_that_claims_to_expand_past_the_limit_is_not_expanded():
    entry = bytearray(image("sm_70", {"k": 900}, "zstd"))
    entry[56:64] = (2**50).to_bytes(8, "little")
    _, warnings = only_binary(elf({".nv_fatbin": fatbin(bytes(entry))}))
    assert "over the limit of 1 GiB" in warnings[0]


def test_the_mapped_span_leaves_out_symbol_tables():
    binary, _ = only_binary(library(host={mangled("demo::f", n): 8 for n in range(500)}))
    assert 4000 < binary.facts.mapped_span < 4500 < binary.bytes


def test_download_bytes_follow_the_compressed_stream_and_not_a_flat_ratio():
    binary, _ = only_binary(elf({".text": code("dense", 400_000), ".data": bytes(400_000)}))
    assert binary.sections[".text"].download_bytes > 0.97 * binary.download_bytes


def test_a_bare_library_downloads_as_it_is():
    data = library(Unit("ops", {"k": 900}))
    found = measure(data, "libdemo.so")
    assert (found.download_bytes, found.installed_bytes, found.binaries[0].path) == (
        len(data),
        len(data),
        "libdemo.so",
    )

"""A slimmed library loads, holds exactly the images that its GPUs load, and is well formed."""

import hashlib
import shutil
import subprocess

import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st

from sizetrack import SizetrackError, advise, measure_file, slim
from sizetrack.model.archs import Arch, pick
from sizetrack.slimming import library as slimming
from tests.builders.elf import elf
from tests.builders.gpu import concatenated, cubin, fatbin, image, of_kind, offload_bundle
from tests.builders.linked import link, loaded
from tests.support.compilers import needs_nvcc, needs_program
from tests.support.generated import Library, Source

pytestmark = needs_program("gcc")

ARCHS = ["sm_70", "sm_80", "sm_86", "sm_90", "sm_90a", "sm_100f", "compute_70", "compute_90"]


def images(archs, size=70_000, name="k"):
    return [image(arch, {name: size}) for arch in archs.split()]


def digests(*fatbins):
    return [hashlib.sha256(each).hexdigest() for each in fatbins]


def slimmed(path, keep):
    shutil.rmtree(folder := path.parent / "out", ignore_errors=True)
    return folder / path.name, slim(path, keep, output=folder)


def assert_well_formed(path):
    assert subprocess.run(["readelf", "-aW", path], capture_output=True).stderr == b""
    assert measure_file(path, trials=False).warnings == []


THREE = [fatbin(*images("sm_70 sm_80 sm_90", name=name)) for name in "abc"]
KEPT = [fatbin(*images("sm_90", name=name)) for name in "abc"]


@pytest.mark.parametrize(
    ("present", "keep", "left"),
    [
        ("sm_70 sm_80 sm_90 compute_90", "8.6", "sm_80"),
        ("sm_80 sm_86 sm_90", "8.6", "sm_86"),
        ("sm_80 sm_86 sm_90", "Ampere", "sm_80 sm_86"),
        ("sm_70 compute_70 compute_80", "9.0", "compute_80"),
        ("sm_80 sm_90 compute_80 compute_90", "9.0+PTX", "sm_90 compute_90"),
        ("sm_90 sm_120 compute_120", "9.0+PTX", "sm_90 compute_120"),
        ("sm_80 sm_90 lto_90", "9.0", "sm_90 lto_90"),
    ],
)
def test_each_gpu_keeps_what_it_loads_and_ptx_stays_if_asked(tmp_path, present, keep, left):
    output, _ = slimmed(link(tmp_path, [fatbin(*images(present))]), keep)
    assert loaded(output, 1) == digests(fatbin(*images(left)))


def test_another_gpu_never_falls_back_on_a_stub(tmp_path):
    stub, real = image("sm_80", {"k": 64}), images("sm_86 sm_90")
    output, _ = slimmed(link(tmp_path, [fatbin(stub, *real)]), "8.0")
    assert loaded(output, 1) == digests(fatbin(stub, real[0]))


@needs_program("patchelf")
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["-s", "-Wl,-z,noseparate-code,-z,max-page-size=0x200000"], {}),
        (["-Wl,-z,max-page-size=0x10000"], {}),
        (["-Wl,-z,pack-relative-relocs,--hash-style=both,--build-id=none"], {}),
        ([], {"direct": 1}),
        ([], {"direct": 2}),
        ([], {"section": "__nv_relfatbin"}),
        ([], {"section": ".cask_resource"}),
    ],
    ids=str,
)
def test_it_loads_however_it_was_linked_also_after_strip_and_patchelf(tmp_path, flags, options):
    path = link(tmp_path, THREE, *flags, **options)
    output, found = slimmed(path, "9.0")
    expected = digests(*KEPT, *([KEPT[options["direct"]]] if "direct" in options else []))
    assert found.files[0].installed_saving == path.stat().st_size - output.stat().st_size > 100_000
    assert_well_formed(output)
    assert loaded(output, 3) == expected
    assert slim(output, "9.0", in_place=True).files == []
    for command in (["strip"], ["patchelf", "--set-rpath", "/" + "long" * 50]):
        copy = shutil.copy(output, tmp_path / "copy.so")
        subprocess.run([*command, copy], check=True)
        assert loaded(copy, 3) == expected


@needs_program("patchelf")
def test_a_library_that_was_patched_or_slimmed_before_can_be_slimmed(tmp_path):
    path = link(tmp_path, THREE)
    subprocess.run(["patchelf", "--set-soname", "lib" + "long" * 50, path], check=True)
    slim(path, "8.0;9.0", in_place=True)
    slim(path, "9.0", in_place=True)
    assert_well_formed(path)
    assert loaded(path, 3) == digests(*KEPT)


@needs_program("aarch64-linux-gnu-gcc")
def test_an_arm_library_keeps_its_large_pages_and_what_its_code_refers_to(tmp_path):
    path = link(tmp_path, THREE, compiler="aarch64-linux-gnu-gcc", direct=1)
    output, found = slimmed(path, "9.0")
    old, new = (ELFFile(each.open("rb")) for each in (path, output))
    places = [
        {s.name: s["st_value"] for s in e.get_section_by_name(".symtab").iter_symbols()}
        for e in (old, new)
    ]
    assert [places[0][name] == places[1][name] for name in ("data1", "data2", "length")] == [
        True,
        False,
        True,
    ]
    assert {
        (s["p_align"], (s["p_vaddr"] - s["p_offset"]) % 2**16) for s in new.iter_segments("PT_LOAD")
    } == {(2**16, 0)}
    assert found.files[0].installed_saving > 200_000
    assert_well_formed(output)
    for each in (old, new):
        each.close()


@pytest.mark.slow
@settings(max_examples=settings.default.max_examples // 2)
@given(
    st.lists(
        st.lists(
            st.tuples(
                st.sampled_from(ARCHS),
                st.sampled_from([3000, 9000]),
                st.sampled_from(["none", "lz4", "zstd"]),
            ),
            max_size=5,
            unique_by=lambda each: each[0],
        ),
        min_size=1,
        max_size=5,
    ),
    st.sets(st.sampled_from([70, 75, 80, 86, 89, 90, 103]), min_size=1, max_size=3),
    st.none() | st.just(0),
)
def test_random_fatbins_keep_the_promise(tmp_path_factory, shapes, gpus, direct):
    entries = [
        [(arch, image(arch, {"k": size}, codec)) for arch, size, codec in each] for each in shapes
    ]
    entries.append([("compute_70", image("compute_70", {"k": 900}))])
    path = link(
        tmp_path_factory.mktemp("random"),
        [fatbin(*(e for _, e in each)) for each in entries],
        direct=direct,
    )
    output, _ = slimmed(path, [f"sm_{gpu}" for gpu in gpus])
    (binary,) = measure_file(output, trials=False).binaries
    fatbins = iter(binary.detail.fatbins)
    data, expected = output.read_bytes(), []
    for before in entries:
        is_served = any(Arch.of(arch).runs_on(gpu) for arch, _ in before for gpu in gpus)
        left = {image.arch for image in next(fatbins).images} if is_served else set()
        for gpu in gpus:
            assert pick(map(Arch.of, left), gpu) == pick((Arch.of(arch) for arch, _ in before), gpu)
        assert all(any(Arch.of(arch).runs_on(gpu) for gpu in gpus) for arch in left)
        expected.append(fatbin(*(entry for arch, entry in before if arch in left)))
    assert loaded(output, len(entries))[: len(entries)] == digests(*expected)
    assert slim(output, [f"sm_{gpu}" for gpu in gpus], in_place=True).files == []
    assert output.read_bytes() == data


@needs_nvcc
@pytest.mark.slow
def test_a_library_from_nvcc_is_read_whole_and_saves_what_advice_said(tmp_path):
    archs = ["sm_80", "sm_90", "compute_90"]
    sources = [Source(f"file{n}", archs, flags="--no-compress", steps=400) for n in range(2)]
    path = Library(sources).build(tmp_path)
    output, found = slimmed(path, "9.0")
    (binary,) = measure_file(output, trials=False).binaries
    assert {unit.name: list(unit.archs) for unit in binary.detail.units if "file" in unit.name} == {
        "file0": ["sm_90"],
        "file1": ["sm_90"],
    }
    advised = advise(measure_file(path, trials=False), keep_archs=["9.0"]).slim
    assert advised.installed_bytes == pytest.approx(found.files[0].installed_bytes, rel=0.01)
    assert advised.command == "sizetrack slim libgenerated.so --keep-arch sm_90 --output slim/"


def test_what_is_not_understood_stays_and_is_reported_with_its_bytes(tmp_path):
    unknown, together = of_kind(512, images("sm_80")[0]), concatenated(*images("sm_80 sm_90"))
    output, found = slimmed(link(tmp_path, [fatbin(*images("sm_70"), unknown, together)]), "9.0")
    assert loaded(output, 1) == digests(fatbin(unknown, together))
    assert [each.bytes for each in found.left_alone] == [
        len(unknown),
        pytest.approx(len(together) / 2, abs=9),
    ]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda folder: link(folder, THREE, section=".rodata").read_bytes(), "it lies in .rodata"),
        (lambda _: elf({".hip_fatbin": offload_bundle({"gfx90a": cubin({"k": 900})})}), "ROCm"),
        (lambda _: elf({".nv_fatbin": THREE[0]}, machine=21), "not for x86-64"),
        (lambda folder: link(folder, THREE).read_bytes() + b"signed", "data appended"),
    ],
)
def test_other_code_is_left_unchanged_and_it_says_so(tmp_path, make, reason):
    (path := tmp_path / "libother.so").write_bytes(make(tmp_path))
    output, found = slimmed(path, "9.0")
    assert output.read_bytes() == path.read_bytes()
    assert reason in found.left_alone[0].reason


@pytest.mark.parametrize(
    ("keep", "damage", "message"),
    [
        ("6.1", bytes, "Nothing in the input serves sm_61: it has sm_70, sm_80 and sm_90"),
        ("gfx90a", bytes, "Name NVIDIA's archs"),
        ("9.0", lambda data: data[: len(data) // 2], "Cannot slim"),
        (
            "9.0",
            lambda data: data.replace(THREE[1][:24], THREE[1][:20] + bytes(4)),
            "cannot be read",
        ),
    ],
)
def test_what_cannot_be_done_is_refused_and_nothing_is_written(tmp_path, keep, damage, message):
    path = link(tmp_path, THREE)
    path.write_bytes(data := damage(path.read_bytes()))
    for where in ({"in_place": True}, {"output": tmp_path / "out"}):
        with pytest.raises(SizetrackError, match=message):
            slim(path, keep, **where)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], data)


def test_a_result_that_breaks_the_promise_is_not_put_in_place(tmp_path, monkeypatch):
    path = link(tmp_path, THREE)
    data = path.read_bytes()
    monkeypatch.setattr(slimming.Rewriter, "_addresses", lambda _: ())
    with pytest.raises(SizetrackError, match="a pointer does not lead to its fatbin"):
        slim(path, "9.0", in_place=True)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], data)

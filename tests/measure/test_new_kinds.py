"""Concatenated images, Tile IR, unknown kinds and kpack, and reports that could not read them."""

import pytest
import zstandard
from msgspec import structs

from sizetrack import advise, compare
from sizetrack.model.report import sum_archs
from sizetrack.watch.points import Mark, Point
from sizetrack.watch.review import review
from sizetrack.watch.rules import default_rules
from tests.builders.archives import measure, report
from tests.builders.elf import elf
from tests.builders.gpu import concatenated, cubin, fatbin, image, kpack, of_kind, offload_bundle

KERNELS = {"add": 9000, "mul": 4000}
CONCATENATED = concatenated(image("sm_80", KERNELS), image("sm_90a", KERNELS))


def with_fatbin(*entries, **options):
    return report({"libdemo.so": elf({".nv_fatbin": fatbin(*entries)})}, **options)


def test_concatenated_images_have_their_archs_and_kernels_and_need_a_new_driver():
    found = with_fatbin(CONCATENATED)
    (binary,) = found.binaries
    assert binary.archs["sm_80"].bytes + binary.archs["sm_90a"].bytes == len(CONCATENATED)
    assert {k.name: k.archs for k in binary.detail.kernels} == {
        name: {"sm_80": size, "sm_90a": size} for name, size in KERNELS.items()
    }
    assert any("--concat take a driver for CUDA 13.4" in e.text for e in advise(found).coverage)


def test_concatenating_is_a_remedy_where_images_repeat_each_other():
    first = image("compute_80", KERNELS, "zstd")
    alike = with_fatbin(first, image("compute_90", KERNELS, "zstd"), trials=True)
    (remedy,) = (each for each in advise(alike).advice if each.kind == "concatenate")
    assert remedy.installed_saving == pytest.approx(len(first), rel=0.05)


@pytest.mark.parametrize(("kind", "arch"), [(128, "tile_100"), (512, "unknown_gpu")])
def test_another_kind_is_never_taken_for_amds(kind, arch):
    found = with_fatbin(image("sm_80", KERNELS), of_kind(kind, image("sm_100", KERNELS)))
    advice = advise(found)
    assert found.gpu_archs == {"sm_80", arch}
    assert "AMD" not in {each.generation for each in advice.coverage}
    assert not any("hipcc" in remedy.how for remedy in advice.advice)


@pytest.mark.parametrize(
    ("scheme", "pack"), [("none", bytes), ("zstd-per-kernel", zstandard.compress)]
)
def test_a_kpack_archive_is_counted_by_arch(scheme, pack):
    objects = {"gfx1100": cubin(KERNELS), "gfx942:xnack+": cubin({"add": 500})}
    (binary,) = measure(kpack(objects, scheme), "demo.kpack").binaries
    found = {arch: binary.archs[arch].bytes for arch in binary.gpu_archs}
    assert found == {arch: len(pack(data)) for arch, data in objects.items()}


MODES = offload_bundle({f"gfx90a:xnack{mode}": cubin(KERNELS, mode) for mode in "+-"})


@pytest.mark.parametrize(
    ("sections", "old_name"),
    [({".nv_fatbin": fatbin(CONCATENATED)}, "kind256_0"), ({".hip_fatbin": MODES}, "gfx90a")],
)
def test_a_report_of_the_analyser_before_reads_as_no_change(sections, old_name):
    new = report({"libdemo.so": elf(sections)})
    (binary,) = new.binaries
    cells = [structs.replace(c, arch=old_name) if c.role == "gpu" else c for c in binary.cells]
    detail = structs.replace(binary.detail, fatbins=None)
    earlier = structs.replace(
        binary, cells=cells, archs=sum_archs(cells), detail=detail, digest="1-1"
    )
    old = structs.replace(new, analyser="2", binaries=[earlier])
    assert compare(old, new).causes == compare(new, old).causes == []
    past = [Point.of(old, Mark("", 1))]
    assert review([Point.of(new, Mark("", 2))], default_rules(), past=past) == []

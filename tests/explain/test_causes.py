import zipfile

import pytest

from sizetrack import compare
from sizetrack.errors import SizetrackError
from sizetrack.render.comparisons import FOLDED, comparison_blocks
from sizetrack.render.markdown import to_markdown
from tests.builders.archives import demo_wheel, measure, report, thinned, wheel
from tests.builders.gpu import Unit, code, library, mangled
from tests.support.comparing import causes, kinds, rows

OPS = Unit("ops", {mangled("demo::add"): 50_000})
CONV = Unit("conv", {mangled("cudnn::conv"): 90_000})


def test_a_doubling_is_told_as_the_new_arch_and_the_library_that_grew():
    def units(archs, cudnn):
        return Unit("ops", {mangled("demo::add"): 100_000}, archs), Unit(
            "conv", {mangled("cudnn::conv"): cudnn}, archs
        )

    old, new = units(("sm_70", "sm_75"), 100_000), units(("sm_70", "sm_75", "sm_80"), 180_000)
    comparison = compare(report({"libfoo.so": library(*old)}), report({"libfoo.so": library(*new)}))
    arch, cudnn = comparison.causes[:2]
    assert (arch.kind, arch.subject, arch.installed_delta) == (
        "arch_added",
        "sm_80",
        sum(len(u.image("sm_80")) for u in new),
    )
    assert (cudnn.kind, cudnn.subject) == ("gpu_code", "cuDNN")
    assert cudnn.installed_delta == pytest.approx(2 * 80_000, rel=0.001)
    assert comparison.summary == (
        "The build doubled: +441 kB installed (+109%), +228 kB to download (+110%). "
        "In installed bytes, the new sm_80 added 281 kB, 180 kB of it in cuDNN. "
        "The GPU code of cuDNN grew by 160 kB in libfoo.so. "
        "That includes the source file conv (+160 kB)."
    )
    assert set(rows(arch, "cells")) == {"sm_80 · cuDNN", "sm_80 · [own]"}


def test_worse_compression_is_not_more_code():
    packed = Unit("ops", OPS.kernels, codec="zstd")
    found = causes({"a.so": library(packed)}, {"a.so": library(OPS)})
    assert kinds(found) == {"gpu_compression"}
    assert "code of a.so is no longer compressed with zstd" in found["gpu_compression", ""].text


def test_causes_that_pull_in_opposite_directions_are_both_told():
    old, new = (
        measure(demo_wheel(archs=archs)) for archs in (("sm_60", "sm_70"), ("sm_70", "sm_80"))
    )
    summary = compare(old, new).summary
    assert "the new sm_80 added 40.5 kB" in summary
    assert "dropping sm_60 saved 40.5 kB" in summary


def test_new_instantiations_are_counted_by_family_and_source_file():
    def build(count):
        return {
            "a.so": library(
                Unit(
                    "reduce",
                    {mangled("demo::sum", n): 1000 for n in range(count)},
                    ("sm_70", "sm_75"),
                )
            )
        }

    cause = causes(build(3), build(15))["gpu_code", "[own]"]
    family = rows(cause, "kernel_families")["demo::sum"]
    assert (family.delta, family.note) == (24_000, "+12 instantiations")
    assert list(rows(cause, "units")) == ["reduce"]


def test_a_library_that_became_a_dependency_is_a_move():
    metadata = {"demo-2.dist-info/METADATA": "Requires-Dist: nvidia-cudnn-cu11\n"}
    found = causes(
        {"a.so": library(OPS, CONV)}, {"a.so": library(OPS, needed=["libcudnn.so.8"])} | metadata
    )
    cause = found["component_removed", "cuDNN"]
    assert cause.moved
    assert cause.text.endswith(
        "moved out of a.so to become a needed library (libcudnn.so.8) "
        "and a dependency (nvidia-cudnn-cu11)."
    )


def test_a_library_that_just_left_is_no_move():
    assert not causes({"a.so": library(OPS, CONV)}, {"a.so": library(OPS)})[
        "component_removed", "cuDNN"
    ].moved


def test_a_library_that_goes_from_linked_in_to_bundled_is_neither_added_nor_removed():
    found = causes(
        {"a.so": library(OPS, CONV)}, {"a.so": library(OPS), "libcudnn.so.8": library(CONV)}
    )
    assert not kinds(found) & {"component_added", "component_removed", "file_added", "gpu_code"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("demo.libs/libgomp-a34b3233.so.1.0.0", "demo.libs/libgomp-e985bcbb-5fe6a2c1.so.1.0.1"),
        ("demo/libarrow.so.14", "demo/libarrow.so.15"),
        ("demo/_C.cpython-38-x86_64-linux-gnu.so", "demo/_C.cpython-313t-x86_64-linux-gnu.so"),
        ("lib/python3.7/site-packages/demo/a.so", "lib/python3.9/site-packages/demo/a.so"),
        ("demo/core/core.so", "demo/_core/core.so"),
        ("demo/libold.so", "demo/libnew.so"),
    ],
)
def test_a_library_under_a_new_name_shows_only_what_really_changed(old, new):
    found = causes({old: library(OPS, host={"f": 800})}, {new: library(OPS, host={"f": 880})})
    assert [(c.kind, c.installed_delta) for c in found.values() if c.installed_delta] == [
        ("host_code", 80)
    ]


def test_digits_in_a_name_are_identity():
    other = Unit("other", {mangled("demo::other"): 50_000})
    assert kinds(causes({"hdim128.so": library(OPS)}, {"hdim256.so": library(other)})) == {
        "file_added",
        "file_removed",
    }


def test_libraries_whose_keys_collide_pair_by_size():
    def build(first, second, extra):
        return {
            f"libgfortran-{first}.so.5": library(host={"a": 90_000 + extra}),
            f"libgfortran-{second}.so.5": library(host={"b": 800 + extra}),
        }

    cause = causes(build("1" * 8, "2" * 8, 0), build("4" * 8, "3" * 8, 8))["host_code", "[own]"]
    assert [row.delta for row in rows(cause, "binaries").values()] == [8, 8]


@pytest.mark.parametrize("stripped", [False, True])
def test_a_split_library_is_compared_as_one(stripped):
    more = Unit("more", {mangled("demo::mul"): 70_000})
    whole = {"libt.so": library(OPS, more, stripped=stripped)}
    parts = {
        "libt.so": library(stripped=stripped),
        "libt_cu.so": library(OPS, stripped=stripped),
        "libt_cpp.so": library(more, stripped=stripped),
    }
    assert kinds(causes(whole, parts)) | kinds(causes(parts, whole)) <= {
        "host_code",
        "symbol_tables",
    }


def test_a_new_library_is_not_taken_for_a_split():
    more = Unit("more", {mangled("demo::mul"): 70_000})
    assert kinds(
        causes({"libt.so": library(OPS)}, {"libt.so": library(OPS), "libt_new.so": library(more)})
    ) == {"file_added"}


def test_a_symlink_stored_as_a_copy_is_a_duplicate():
    data = library(OPS)
    found = causes({"liba.so.14": data}, {"liba.so.14": data, "liba.so": data})
    assert found["duplicate_files", "liba.so"].installed_delta == len(data)


def test_stripping_is_symbols_and_debug_and_not_a_library_that_left():
    symbols = {"mkl_dgemm": 300_000, "main": 800}
    found = causes(
        {"a.so": library(host=symbols, debug=9000)}, {"a.so": library(host=symbols, stripped=True)}
    )
    assert found["debug_info", ""].installed_delta == -9000
    assert kinds(found) <= {"debug_info", "symbol_tables", "host_code"}
    assert all(
        abs(cause.installed_delta) < 500
        for (kind, _), cause in found.items()
        if kind == "host_code"
    )


def test_a_symbol_that_crosses_the_cut_off_is_neither_added_nor_removed(monkeypatch):
    monkeypatch.setattr("sizetrack.measure.symbols.MOST_SYMBOLS", 2)
    old, new = (
        {"a.so": library(host={"big": big, "b": b, "c": 1000, "d": 80})}
        for big, b in ((5000, 992), (6000, 1008))
    )
    assert list(rows(causes(old, new)["host_code", "[own]"], "symbols")) == ["big"]


def test_an_archive_that_is_no_longer_deflated_is_archive_compression():
    old = measure(wheel({"a.so": library(OPS, host={"f": 800})}))
    new = measure(wheel({"a.so": library(OPS, host={"f": 880})}, zipfile.ZIP_STORED))
    comparison = compare(old, new)
    assert (comparison.size, comparison.causes[0].kind) == ("download", "archive_compression")
    assert comparison.causes[0].download_delta > 0.99 * comparison.download_delta


def test_another_deflate_level_is_not_blamed_on_the_code_that_changed():
    text = " ".join(str(n * n) for n in range(20_000))
    old, new = (
        measure(
            wheel({"a.py": text, "a.so": library(host={"f": size}) + text.encode()}, level=level)
        )
        for size, level in ((800, 9), (880, 1))
    )
    comparison = compare(old, new, size="download")
    assert comparison.causes[0].kind == "archive_compression"
    assert comparison.causes[0].download_delta > 0.95 * comparison.download_delta


def test_other_files_are_told_by_folder():
    old = {"demo/include/a.h": code("a", 900), "demo-1.dist-info/RECORD": "x"}
    new = {
        "demo/include/a.h": code("a", 1900),
        "demo-2.dist-info/RECORD": "x",
        "demo/data/b": "bb",
        "demo/data/c": "ccc",
    }
    sizes = {
        key: cause.installed_delta
        for key, cause in causes(old, new).items()
        if cause.installed_delta
    }
    assert sizes == {("other_files", "demo/include/"): 1000, ("file_added", "demo/data/"): 5}


def test_one_library_can_be_compared_alone():
    old, new = (
        {"a.so": library(host={"f": size}), "b.so": library(host={"g": size * 2})}
        for size in (800, 1600)
    )
    comparison = compare(report(old), report(new), binary="b.so")
    assert (comparison.installed_delta, comparison.summary[:9]) == (1600, "b.so grew")
    with pytest.raises(SizetrackError, match=r"no binary named c\.so|Neither build"):
        compare(report(old), report(new), binary="c.so")


def test_a_new_analyser_never_looks_like_a_library_arriving():
    def build(size):
        return {
            "a.so": library(OPS, Unit("flash", {mangled("flash::fwd"): 90_000}), host={"f": size})
        }

    comparison = compare(
        report(build(800)), report(build(880), signatures="[Flash]\nkernels = ['flash::']")
    )
    assert [(c.kind, c.installed_delta) for c in comparison.causes if c.installed_delta] == [
        ("host_code", 80)
    ]
    assert "different analysers" in comparison.notes[0]


def test_without_detail_the_causes_stand_and_the_gap_is_named():
    old, new = measure(demo_wheel()), measure(demo_wheel(cudnn=50_000))
    assert compare(thinned(old), new).summary == compare(old, new).summary
    assert "no longer kept" in compare(thinned(old), new).notes[0]


def test_commits_are_linked_when_the_repository_is_known():
    old, new = (measure(demo_wheel(commit=commit)) for commit in ("a" * 40, "b" * 40))
    assert compare(old, new).commits_url == ""
    assert (
        compare(old, new, repository="https://git.example/demo.git").commits_url
        == f"https://git.example/demo/compare/{'a' * 40}...{'b' * 40}"
    )


def test_names_stay_text_in_markdown():
    found = compare(report({}), report({"<img src=x>|@team[a](b)`.so": library(OPS)}))
    text = to_markdown(comparison_blocks(found, FOLDED))
    assert "&lt;img src=x&gt;\\|@&#8203;team\\[a\\](b)\\`.so" in text
    assert "<img" not in text

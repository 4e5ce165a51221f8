"""Added, removed, renamed, split and sibling binaries are told apart."""

from pathlib import Path

import pytest

from sizetrack import compare
from tests.builders.archives import report
from tests.builders.gpu import Unit, code, library, mangled
from tests.support.comparing import causes, diff, kinds, sizes

OPS = Unit("ops", {mangled("demo::add"): 50_000})
MORE = Unit("more", {mangled("demo::mul"): 70_000})


def build_of(number, *units, **options):
    """The same code each time, in a file that differs."""
    return library(*(units or [OPS]), host={"f": 800 + 8 * number}, **options)


def texts(comparison):
    return [change.text for change in comparison.changes]


def test_siblings_that_come_and_go_are_told_by_what_distinguishes_them():
    names = ["cuda117", "cuda117_lite", "cuda118", "cuda118_lite", "cuda126"]
    files = {f"p/libb_{name}.so": build_of(n) for n, name in enumerate(names)}
    old = {path: data for path, data in files.items() if "126" not in path}
    new = {path: data for path, data in files.items() if "lite" not in path}
    assert sizes(causes(old, new)) == {
        ("file_removed", "p/libb_*_lite.so"): -sum(len(old[p]) for p in old if "lite" in p),
        ("file_added", "p/libb_cuda126.so"): len(new["p/libb_cuda126.so"]),
    }
    summary = diff(old, new).summary
    assert "the 2 lite builds of libb (" in summary
    assert "the cuda126 build of libb (" in summary


def test_a_sibling_does_not_stand_in_for_another():
    def build(*pythons):
        return {f"p/m.cpython-3{n}-x86_64-linux-gnu.so": build_of(n) for n in pythons}

    assert kinds(causes(build(7, 8), build(8, 9))) == {"file_added", "file_removed"}
    assert kinds(causes(build(7), build(9))) == {"host_code"}


def test_needed_libraries_are_never_compared_across_siblings():
    old = {
        "libb_cuda117.so": build_of(1, needed=["libcublas.so.11"]),
        "libb_cuda118.so": build_of(2, needed=["libcublas.so.11"]),
        "libb_cuda126.so": build_of(3, needed=["libcublas.so.12"]),
    }
    new = {
        "libb_cuda118.so": build_of(4, needed=["libcublas.so.11"]),
        "libb_cuda126.so": build_of(5, needed=["libcublas.so.12", "libnccl.so.2"]),
    }
    assert texts(diff(old, new)) == ["Needed libraries added: libnccl.so.2 (in libb_cuda126.so)"]


def test_a_library_that_moves_beside_a_new_sibling_pairs_with_the_one_built_alike():
    old_archs, new_archs = (Unit("ops", OPS.kernels, (arch,)) for arch in ("sm_52", "sm_75"))
    old = {"p/libc.so": build_of(1, old_archs)}
    new = {"p/cu12/libc.so": build_of(90, old_archs), "p/cu13/libc.so": build_of(1, new_archs)}
    assert sizes(causes(old, new)).keys() == {
        ("file_added", "p/cu13/libc.so"),
        ("host_code", "[own]"),
    }


def test_a_new_library_with_the_code_of_a_renamed_one_is_new():
    python = {mangled("demo::bind", n): 2000 for n in range(5)}
    old = {"p/core.so": library(OPS, host=python)}
    new = {"p/python.so": library(OPS, host=python | {"g": 80}), "p/libc_api.so": library(OPS)}
    comparison = diff(old, new)
    assert (comparison.causes[0].kind, comparison.causes[0].subject) == (
        "file_added",
        "p/libc_api.so",
    )
    assert texts(comparison) == ["Renamed: core.so → python.so"]
    assert "in python.so (formerly core.so)" in comparison.causes[1].text


def test_code_is_lost_only_once():
    old = {"libt.so": library(OPS, MORE)}
    new = {"libt.so": library(OPS), "liba.so": build_of(2, MORE), "libb.so": build_of(1, MORE)}
    assert sizes(causes(old, new))["file_added", "libb.so"] == len(new["libb.so"])


def test_a_merge_is_said_in_the_summary():
    old = {"libt.so": library(), "libt_cu.so": library(OPS), "libt_cpp.so": library(MORE)}
    summary = diff(old, {"libt.so": library(OPS, MORE)}).summary
    assert "libt.so, libt_cpp.so and libt_cu.so were merged into libt.so" in summary


def test_a_runtime_that_every_binary_holds_proves_no_split():
    runtime = {f"runtime_{n}": 100 for n in range(40)}

    def module(name, size):
        return library(host=runtime | {name: size})

    old = {"a.so": module("a", 500), "keep.so": module("k", 500)}
    new = {"b.so": module("b", 9000), "c.so": module("c", 9008), "keep.so": old["keep.so"]}
    assert kinds(causes(old, new)) == {"file_added", "file_removed"}


def test_a_small_part_does_not_stand_for_a_large_library_that_is_gone():
    small = Unit("small", {mangled("demo::small"): 5000})
    assert kinds(causes({"libbig.so": library(MORE, small)}, {"libs.so": library(small)})) == {
        "file_added",
        "file_removed",
    }


def test_other_instances_of_the_same_templates_are_a_rename_unless_digits_differ():
    old, new = (Unit("k", {mangled("demo::attend", n): 50_000}) for n in (128, 256))
    assert "file_added" not in kinds(causes({"impl.so": library(old)}, {"core.so": library(new)}))
    assert "file_added" in kinds(causes({"hdim128.so": library(old)}, {"hdim256.so": library(new)}))


def test_a_stripped_program_is_known_by_the_crates_in_its_strings():
    paths = "".join(f"/index.crates.io-{'0' * 16}/crate{n}-1.0.0/src/lib.rs" for n in range(30))
    old, new = (build_of(n, Unit("u", {}), stripped=True, rodata=paths.encode()) for n in (1, 900))
    assert kinds(causes({"bin/tool-linux": old}, {"bin/run": new})) == {"host_code"}


def test_extensions_pair_across_platforms_by_name_and_never_by_resemblance():
    dll = (Path(__file__).parents[1] / "fixtures/cuda/kernels.dll").read_bytes()
    old = {
        f"p/{n}.cpython-38-x86_64-linux-gnu.so": build_of(len(n)) for n in ("memory", "memory_hook")
    }
    new = {f"p/{n}.cp38-win_amd64.pyd": dll + n.encode() for n in ("memory", "memory_hook")}
    comparison = diff(old, new)
    assert not {cause.kind for cause in comparison.causes} & {"file_added", "file_removed"}
    assert "renamed" not in {change.kind for change in comparison.changes}


def test_a_copy_that_doubles_a_change_is_named():
    old, new = ({"a/libf.so": build_of(n), "b/libf.so": build_of(n)} for n in (0, 1000))
    cause = causes(old, new)["host_code", "[own]"]
    assert cause.installed_delta == 16_000
    assert "The change in a/libf.so counts twice, because b/libf.so is a copy of it." in cause.text


def test_a_twin_that_patchelf_made_is_a_second_copy():
    original = build_of(1)
    old = {"p.libs/libg-040039e1.so.5": original}
    found = causes(old, old | {"p.libs/libg-040039e1-0352e75f.so.5": original + b"X" * 9000})
    assert (
        "a twin of libg-040039e1.so.5"
        in found["duplicate_files", "p.libs/libg-040039e1-0352e75f.so.5"].text
    )


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("demo.libs/libavif-01e67780.so.16.3.0", "libavif"),
        ("demo/.dylibs/libavif.16.3.0.dylib", "libavif"),
        (f"demo.libs/avcodec-61-{'a1' * 16}.dll", "avcodec"),
        ("demo/lib/libgomp-a34b3233.so.1", "libgomp"),
        ("demo.libs/libcuda-43c1b388.so.570.86", "CUDA driver"),
        ("demo/lib/cupti/libcheckpoint.so", "CUPTI"),
        ("demo/bin/ptxas", "ptxas"),
        ("demo/lib/rocblas/library/Kernels.so-000-gfx90a.hsaco", "rocBLAS"),
    ],
)
def test_what_a_repair_tool_or_a_vendor_supplied_is_bundled(path, name):
    cause = causes({}, {path: build_of(1)})["component_added", name]
    assert cause.text.endswith("was bundled.")


@pytest.mark.parametrize("path", ["demo/libcheckpoint.so", "demo/libmodel-20240101.so"])
def test_a_projects_own_library_is_not_bundled(path):
    assert kinds(causes({}, {path: build_of(1)})) == {"file_added"}


def test_a_library_that_auditwheel_moved_is_the_same_code():
    found = causes({"p/libf.so": build_of(0)}, {"p.libs/libf-1a2b3c4d.so": build_of(10)})
    assert sizes(found) == {("host_code", "[own]"): 80}


def test_many_files_are_told_by_what_they_are():
    def many(pattern):
        return {pattern.format(n): code(pattern.format(n), 5000) for n in range(3)}

    old = many("p/m{}.pyx")
    new = old | many("p/m{}.c") | many("p/include/h{}.h") | many("p/tests/test_{}.py")
    new |= many("p/data/d{}.npy") | many("p/__pycache__/m{}.pyc") | many("p/src/other.{}.lib")
    new |= {f"p/e.cpython-3{n}m-x86_64-linux-gnu.so": build_of(n) for n in (5, 6, 7)}
    name = "p-1-cp38-cp38-manylinux1_x86_64.whl"
    comparison = compare(report(old, filename=name), report(new, filename=name))
    assert {cause.subject for cause in comparison.causes if cause.kind == "file_added"} == {
        "generated sources",
        "headers",
        "tests",
        ".npy data files",
        "bytecode files",
        "static archives",
        "extensions for other Pythons",
    }


@pytest.mark.parametrize(
    ("dependency", "sentence", "moved"),
    [
        ("demo-metal==2", "may have moved to the new dependency demo-metal.", True),
        ("accelerator", "The build also now depends on accelerator.", False),
    ],
)
def test_files_that_leave_as_a_dependency_arrives_are_told_with_it(dependency, sentence, moved):
    metadata = {"demo-2.dist-info/METADATA": f"Requires-Dist: {dependency}\n"}
    comparison = diff({"demo/k.metallib": code("k", 2_000_000)}, metadata)
    assert "k.metallib (-2.00 MB) was removed." in comparison.summary
    assert sentence in comparison.summary
    assert comparison.causes[0].moved == moved


def test_a_dependency_named_like_the_top_folder_is_no_home_for_a_file_in_it():
    old = {"engine_gpu.libs/libblas-0a1b2c3d.so.1": library(host={"gemm": 2_000_000})}
    summary = diff(old, {"demo-2.dist-info/METADATA": "Requires-Dist: engine\n"}).summary
    assert "no longer bundled" in summary
    assert "moved" not in summary


def test_a_copy_that_became_a_launcher_is_told_as_one():
    tool, launcher = library(host={"main": 900_000}), library(host={"main": 900})
    old, new = {"bin/tool": tool, "bin/t": tool}, {"bin/tool": tool, "bin/t": launcher}
    assert "t is no longer an identical copy of tool." in diff(old, new).summary
    assert "t is now an identical copy of tool." in diff(new, old).summary


def test_a_bundled_library_that_loses_the_projects_suffix_is_still_that_library():
    old = {"demo.libs/libsqlite3-demo-0a1b2c3d.so.0": library(host={"f": 90_000})}
    new = {"demo.libs/libsqlite3-4e5f6a7b.so.3": library(host={"f": 190_000})}
    assert kinds(causes(old, new)) - {"symbol_tables", "other"} == {"host_code"}


def test_files_that_are_now_shipped_compressed_are_told_so():
    old = {f"demo/data/{n}.json": bytes([n]) * 90_000 for n in range(4)}
    new = {f"demo/data/{n}.json.gz": bytes([n]) * 9000 for n in range(4)}
    assert "Files of the same names are now shipped compressed." in diff(old, new).summary


def test_a_file_that_is_nearly_all_of_a_change_is_told_with_its_own_bytes():
    def build(size):
        return {"demo/a.js": bytes(size * 100), "demo/b.js": bytes(size), "demo/c.js": bytes(size)}

    assert "a.js grew by 1.00 MB" in diff(build(10_000), build(20_000)).summary

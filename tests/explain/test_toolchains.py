"""Causes and advice in the terms of each toolchain, and files by what they are for."""

import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from sizetrack import advise
from sizetrack.advice.arch_lists import is_cupy
from sizetrack.explain.outside import Outside
from sizetrack.render.advice import advice_blocks
from sizetrack.render.blocks import Grid
from sizetrack.render.reports import component_titles
from sizetrack.sizes import parse_size
from tests.builders.archives import report
from tests.builders.elf import elf
from tests.builders.gpu import Unit, code, library, mangled
from tests.explain.test_host_causes import go_program
from tests.support.comparing import causes, diff, sizes
from tests.support.compilers import FOLDER, compiled, link, needs_gcc, needs_nvcc, run
from tests.support.laws import broken_laws
from tests.support.site import ROOT

BASE = {"p/__init__.py": b"import os\n"}
TAG = "cpython-311-x86_64-linux-gnu.so"


def remedies(files):
    advice = advise(report(files))
    return {each.kind: each for each in (*advice.advice, *advice.worth_trying)}


def made_by(generator):
    return {"p-1.dist-info/WHEEL": f"Wheel-Version: 1.0\r\nGenerator: {generator}\r\n".encode()}


def functions(scope, count, size=1000):
    return {mangled(f"{scope}::f{n}"): size for n in range(count)}


@needs_gcc
def test_code_that_three_extensions_repeated_moves_into_one_library():
    common = compiled("g++", "common", ("-g",))
    own = {name: compiled("g++", name, ("-O0",)) for name in ("one", "two", "three")}

    def extensions(*more):
        return {f"p/{n}.{TAG}": link([o, *more])["demo/libdemo.so"] for n, o in own.items()}

    old = extensions(common)
    shared = link([common], "-Wl,-soname,libcommon.so")["demo/libdemo.so"]
    (FOLDER / "libcommon.so").write_bytes(shared)
    new = extensions("-Wl,--no-as-needed", "libcommon.so") | {"p/libcommon.so": shared}
    summary = diff(old, new).summary
    assert "moved into one library, libcommon.so" in summary
    assert "Against that" not in summary
    assert "to none" not in summary
    assert "is now repeated in" in diff(new, old).summary
    assert broken_laws(report(old), report(new)) == []
    real = -diff(old, new).installed_delta
    assert remedies(old)["share_code"].installed_saving == pytest.approx(real, rel=0.25)
    assert "share_code" not in remedies(new)


def test_a_stripped_extension_that_becomes_a_thin_one_and_a_library_was_split():
    core = functions("core", 100)
    old = {f"p/e.{TAG}": library(host=core, stripped=True)}
    new = {
        f"p/e.{TAG}": library(stripped=True, needed=["libcore.so"]),
        "p.libs/libcore.so": library(host=core) + bytes(200_000),
    }
    comparison = diff(old, new)
    assert "was split into" in comparison.summary
    assert comparison.causes[0].kind == "padding"
    unrelated = new | {"p.libs/libcore.so": library(host=functions("other", 900))}
    assert "split" not in diff(old, unrelated).summary


def test_a_bundled_librarys_debug_information_and_filler_are_causes():
    new = {"p.libs/libfoo-1a2b3c4d.so": library(debug=2_000_000) + bytes(3_000_000)}
    found = sizes(causes(BASE, BASE | new))
    assert found["debug_info", ""] == 2_000_000
    assert found["padding", ""] >= 3_000_000
    assert found["component_added", "libfoo"] < 10_000


@pytest.mark.parametrize(
    ("paths", "subject", "kind"),
    [
        (["a.js.map", "b.css.map", "c/d.js.map"], "source maps", "drop_source_maps"),
        (
            ["docs/_build/env.pickle", "docs/_build/a.html", "docs/_build/a.doctree"],
            "built docs",
            "drop_built_docs",
        ),
        (["Tests/a.npy", "Tests/b.py", "Tests/c.h"], "tests", "drop_tests"),
        ([".mypy_cache/a", ".DS_Store", ".git/b"], "cache files", "drop_caches"),
        (["a.DEBUG", "b.dwp", "c.dSYM/d"], "debug symbol files", "drop_debug_files"),
    ],
)
def test_files_of_one_purpose_are_one_cause_and_one_remedy(paths, subject, kind):
    files = {f"p/{path}": code(path, 1_200_000) for path in paths}
    assert sizes(causes(BASE | files, BASE)) == {("file_removed", subject): -3_600_000}
    assert remedies(BASE | files)[kind].installed_saving == 3_600_000


@pytest.mark.parametrize(
    ("old", "new", "is_one_file"),
    [
        ("index-AAAA1111.js", "index-BBBB2222.js", True),
        ("main.3f2a9c1d0b7e.chunk.css", "main.9e8d7c6b5a4f.chunk.css", True),
        ("view-settings.js", "view-controls.js", False),
        ("net_ResNet50.pt", "net_ResNet18.pt", False),
    ],
)
def test_a_content_hash_in_a_name_does_not_make_another_file(old, new, is_one_file):
    found = sizes(causes({f"p/{old}": code("a", 9000)}, {f"p/{new}": code("b", 9001)}))
    assert (list(found.values()) == [1]) == is_one_file


def test_many_small_extension_modules_are_one_cause():
    modules = {f"p/m{chr(97 + n)}x.{TAG}": library(host={f"f{n}": 9000}) for n in range(18)}
    comparison = diff(BASE, BASE | modules | {"p/model.onnx": code("m", 1_100_000)})
    assert "18 extension modules" in comparison.summary
    assert len([cause for cause in comparison.causes if cause.installed_delta]) == 2


def test_cythons_support_code_is_named_and_can_be_shared():
    support = {f"__pyx_memoryview_f{n}": 2000 for n in range(30)}

    def modules(more):
        own = ({f"__pyx_pf_{name}_f": 3000, "__Pyx_Raise": 500} for name in "abcde")
        return {f"p/{n}.{TAG}": library(host=f | more) for n, f in zip("abcde", own, strict=True)}

    old, new = modules(support), modules({}) | {f"p/_cyutility.{TAG}": library(host=support)}
    summary = diff(old, new).summary
    assert "Cython's support code, which each module repeats, shrank by 240 kB" in summary
    assert "once instead of 5 times" in summary
    assert "pyx_*" not in summary
    assert "--shared" in remedies(old)["share_cython_utility"].how
    assert not {"share_cython_utility", "share_code"} & remedies(new).keys()


def test_in_stripped_modules_the_saving_of_cythons_shared_utility_is_unknown():
    strings = b"\0cython_runtime\0<MemoryView of %r object>\0" * 4
    files = {f"p/{n}.{TAG}": library(host={n: 900}, stripped=True, rodata=strings) for n in "ab"}
    assert remedies(files)["share_cython_utility"].saving == "unknown"


def test_a_namespace_that_replaced_another_is_named_beside_it():
    old, new = (library(host=functions(*each)) for each in (("was", 180), ("now", 70)))
    summary = diff({"p/a.so": old}, {"p/a.so": new}).summary
    assert "was:: (-180 kB), against now:: (+70.0 kB)" in summary


scopes = st.dictionaries(st.sampled_from("abcdefgh"), st.integers(1000, 90_000), min_size=1)


@given(scopes, scopes, st.booleans())
def test_no_named_parts_exceed_their_total_without_their_counterpart(old, new, on_gpu):
    def binary(parts):
        if on_gpu:
            return library(*(Unit(n, {mangled(f"d::{n}"): s}, ["sm_80"]) for n, s in parts.items()))
        return library(host={mangled(f"{name}x::f"): size for name, size in parts.items()})

    for cause in diff({"p/a.so": binary(old)}, {"p/a.so": binary(new)}).causes:
        listed = re.findall(r"\(([-+])([0-9.]+ \w+)\)", cause.text.partition("includes")[2])
        parts = [parse_size(size) * int(f"{sign}1") for sign, size in listed]
        along = sum(parts) * (1 if cause.installed_delta > 0 else -1)
        assert along <= abs(cause.installed_delta) * 1.01 + sum(map(abs, parts)) * 0.005


def test_a_summary_whose_cause_exceeds_the_total_says_what_offsets_it():
    old, new = {"p/a.npy": code("a", 1_200_000)}, {"p/b.py": code("b", 50_000)}
    assert diff(old, new).summary.endswith("All else comes to +50.0 kB.")


def test_a_go_package_is_new_only_if_both_sides_could_be_read():
    unread = elf({".text": code("go", 9000), ".gopclntab": b"\xfb\xff\xff\xff" + bytes(99)})
    comparison = diff({"p/a.so": unread}, {"p/a.so": go_program({"runtime.main": 90_000})})
    assert "runtime" not in repr(comparison)


def test_a_projects_own_extension_is_never_a_vendors_library():
    files = {f"p/libs/nvrtc.{TAG}": library(host={"f": 90_000})}
    assert report(files).binaries[0].facts.bundled == ""
    assert "unlink_library" not in remedies(files)


def test_a_library_in_a_stripped_binary_is_at_least_so_large():
    unit = Unit("a", {mangled("cudnn::conv"): 90_000}, ["sm_80"])
    bare, linked = ({"p/a.so": library(*units, stripped=True)} for units in ([], [unit]))
    assert re.search(r"cuDNN \(\+[^)]* at least\)", diff(bare, linked).summary)
    assert component_titles(["cuDNN"], report(linked).binaries) == ["cuDNN (at least)"]
    assert "at least" in remedies(linked)["unlink_library"].text
    assert "at least" not in diff({"p/a.so": library()}, {"p/a.so": library(unit)}).summary


@needs_nvcc
def test_a_stripped_binarys_source_files_are_named_from_its_images():
    (FOLDER / "named.cu").write_text(
        "namespace d { static __device__ int n; __global__ void k(int* p) { *p = ++n; } }"
    )
    run("nvcc", "-shared", "-Xcompiler=-fPIC", "-Xlinker=-s", "named.cu", "-o", "named.so")
    (binary,) = report({"p/a.so": (FOLDER / "named.so").read_bytes()}).binaries
    assert binary.facts.stripped
    assert "named" in {unit.name for unit in binary.detail.units}


def test_a_universal_wheel_can_be_one_for_each_cpu():
    universal = (ROOT / "tests/fixtures/cuda/universal.o").read_bytes()
    larger = max(int.from_bytes(universal[at : at + 4], "big") for at in (20, 40))
    saving = remedies({"p/a.so": universal})["split_by_processor"].installed_saving
    assert saving == len(universal) - larger


def test_gpu_code_in_two_libraries_can_ship_once():
    unit = Unit("a", {mangled("d::k"): 90_000}, ["sm_80"])
    files = {f"p/lib{name}.so": library(unit, host={name: 900}) for name in ("fast", "slow")}
    assert remedies(files)["share_gpu_code"].installed_saving == pytest.approx(90_000, rel=0.02)


@pytest.mark.parametrize(
    ("generator", "line"),
    [
        ("maturin (1.7.0)", "In Cargo.toml:\n[profile.release]\nstrip = true"),
        ("scikit-build-core 0.10", "install.strip = true"),
        ("skbuild 0.18", "add_link_options(-s)"),
        ("meson", "add_project_link_arguments(['-s']"),
        ("bdist_wheel (0.42.0)", 'extra_link_args=["-s"]'),
    ],
)
def test_stripping_is_given_in_the_toolchains_own_file(generator, line):
    assert line in remedies({f"p/a.{TAG}": library(debug=9000)} | made_by(generator))["strip"].how


def test_a_binary_tells_its_own_language_whatever_packed_it():
    rust = library(host={"_ZN4core3fmt5write17h0123456789abcdefE": 9000}, debug=9000)
    found = remedies({"p/a.so": rust} | made_by("setuptools (70)"))
    assert "Cargo.toml" in found["strip"].how
    assert 'lto = "fat"' in found["optimise_for_size"].how
    assert found["optimise_for_size"].saving == "unknown"


def test_auditwheels_strip_comes_with_its_catch():
    strip = remedies({"p.libs/libfoo-1a2b3c4d.so": library(debug=9000)})["strip"]
    assert "auditwheel repair --strip" in strip.how
    assert "current auditwheel" in strip.catch


def test_the_lines_that_exclude_files_are_toml_whatever_the_names():
    files = BASE | made_by("hatchling 1.0") | {'p/a"b/tests/c.py': code("c", 9000)}
    lines = remedies(files)["drop_tests"].how.partition("\n")[2]
    table = tomllib.loads(lines)["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert table == {"exclude": ['**/p/a"b/tests/**']}


@pytest.mark.parametrize(
    "source",
    [
        "import p.tests.runner",
        "from .tests import runner",
        "def f():\r\n    from p import (\r\n  os,\r\n  tests,\r\n)",
        "from . import tests as t",
    ],
)
def test_advice_never_removes_what_the_package_imports(source):
    tests = {"p/tests/runner.py": code("r", 9000)}
    assert "drop_tests" in remedies(BASE | tests)
    assert "drop_tests" not in remedies(tests | {"p/__init__.py": source.encode()})


def test_advice_never_removes_what_a_binary_links_or_a_copy_that_is_imported():
    helper = library(host={"h": 90_000})
    user = {"p/a.so": library(needed=["libhelp.so", "libfoo-1a2b3c4d.so"])}
    files = {"p/tests/libhelp.so": helper, "p.libs/libfoo-1a2b3c4d.so": library(host={"f": 90_000})}
    assert {"drop_tests", "unlink_library"} <= remedies(files).keys()
    assert not {"drop_tests", "unlink_library"} & remedies(files | user).keys()
    assert "remove_duplicates" not in remedies({f"p/{d}/m.{TAG}": helper for d in "ab"})


def test_small_remedies_and_far_limits_are_shown_only_when_all_is_asked_for():
    files = {"p/a.js.map": code("a", 900_000), "p/tests/b.py": code("b", 5000)}

    def cells(everything):
        grids = [b for b in advice_blocks(advise(report(files)), everything) if isinstance(b, Grid)]
        return repr([grid.texts() for grid in grids])

    assert "source map" in cells(False)
    for words in ("test file", "Lambda", "PyPI"):
        assert words not in cells(False)
        assert words in cells(True)


def test_copies_that_leave_with_their_originals_are_told_by_their_purpose():
    files = {f"p/{folder}/a{n}.js.map": code(str(n), 9000) for folder in "ab" for n in range(2)}
    assert sizes(causes(BASE | files, BASE)) == {("file_removed", "source maps"): -36_000}


def test_data_can_be_compressed_or_moved_and_programs_moved():
    files = {"p/a.json": b"[1, 2], " * 20_000, f"p/e.{TAG}": library()}
    found = remedies(files | {"p/bin/clang": library(host={"main": 90_000})})
    assert found["move_data"].installed_saving == 160_000
    assert 150_000 < found["compress_data"].installed_saving < 160_000
    assert found["compress_data"].download_saving == 0
    assert "p/bin/clang" in found["move_programs"].text
    assert "move_programs" not in remedies({"p/bin/tool": library(host={"main": 90_000})})


def test_bytecode_with_no_source_is_the_module_and_stays():
    compiled_only = {"p/m.pyc": code("m", 9000)}
    assert "drop_bytecode" not in remedies(compiled_only)
    assert "drop_bytecode" in remedies(compiled_only | {"p/m.py": b"pass"})


def test_bindings_that_replaced_others_in_a_stripped_module_are_both_named():
    def module(size, name):
        strings = f"\0N{len(name)}{name}6detail4nameE\0".encode() * 4
        return {f"p/e.{TAG}": library(host={"f": size}, stripped=True, rodata=strings)}

    old, new = module(90_000, "pybind11"), module(50_000, "nanobind")
    assert re.search("pybind11:: left.*nanobind:: arrived", diff(old, new).summary)
    assert "lighter_bindings" in remedies(old).keys() - remedies(new).keys()


def test_a_library_that_a_stripped_binary_has_come_to_need_moved_out():
    old = library(host={"openblas_get_config": 90_000})
    new = library(host={"more": 200_000}, stripped=True, needed=["libopenblas.so.0"])
    assert "OpenBLAS (-90.0 kB) moved out" in diff({"p/a.so": old}, {"p/a.so": new}).summary


def test_libraries_outside_the_package_can_go_unless_an_extension_comes_to_need_them():
    files = BASE | {
        "lib/libsdk.dylib": library(host={"sdk": 90_000}, needed=["libbase.dylib"]),
        "lib/libbase.dylib": library(host={"base": 90_000}),
    }
    alone, linked = ({f"p/e.{TAG}": library(needed=n)} for n in ([], ["libsdk.dylib"]))
    assert "2 libraries" in remedies(files | alone)["drop_unlinked_libraries"].text
    assert "drop_unlinked_libraries" not in remedies(files | linked).keys() | remedies(files).keys()


def test_a_go_programs_largest_modules_are_named_in_gos_terms():
    found = remedies({"p/tool": go_program({"example.org/big/x.F": 9000, "runtime.main": 900})})
    assert "example.org/big (9.00 kB)" in found["fewer_dependencies"].text
    assert "go mod why" in found["fewer_dependencies"].how


def test_thousands_of_tiny_files_could_be_fewer():
    tiny = {f"p/made/m{n}.py": b"pass" for n in range(1000)}
    assert "1,000 in p/made/" in remedies(tiny)["fewer_files"].text


def test_a_pdb_file_is_debug_symbols_only_beside_its_binary():
    binary = {"p/core.pyd": library()}
    assert "drop_debug_files" in remedies(binary | {"p/core.pdb": code("s", 9000)})
    assert "drop_debug_files" not in remedies(binary | {"p/data/6c83.pdb": code("m", 9000)})


def test_a_package_that_is_named_like_a_build_folder_stays():
    module = {"build/env.py": code("env", 50_000)}
    assert len(remedies(module)) > len(remedies(module | {"build/__init__.py": b""})) == 0


def test_the_command_to_stop_bundling_names_every_library():
    names = [f"libcudnn_{part}.so.9" for part in "abcdefgh"]
    found = report({f"p.libs/{name}": elf({".text": code(name, 9000)}) for name in names})
    named = [
        structs.replace(b, facts=structs.replace(b.facts, soname=b.name)) for b in found.binaries
    ]
    advice = advise(structs.replace(found, binaries=named)).advice
    (how,) = (each.how for each in advice if each.kind == "unlink_library")
    assert all(name in how for name in names)


def test_every_archs_row_has_a_name():
    found = report({"p/a.so": library(Unit("ops", {"k": 9000}, ("sm_80", "sm_90", "compute_90")))})
    grids = (block for block in advice_blocks(advise(found)) if isinstance(block, Grid))
    (rows,) = (grid.texts() for grid in grids if grid.columns[0].title == "Without")
    assert "PTX" in [row[0] for row in rows]


@pytest.mark.parametrize(("name", "expected"), [("cupy_cuda12x", True), ("cupynumeric", False)])
def test_only_cupy_gets_cupys_variable(name, expected):
    assert is_cupy(report({"a.py": b""}, filename=f"{name}-1.0-py3-none-any.whl")) == expected


def test_a_dependency_is_the_same_however_its_name_is_spelled():
    old, new = (
        report({"p-1.dist-info/METADATA": f"Name: p\nRequires-Dist: {name}>=1\n"})
        for name in ("ruamel.yaml", "Ruamel_YAML")
    )
    assert Outside(old).dependencies.keys() == Outside(new).dependencies.keys()

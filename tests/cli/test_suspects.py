import pytest
from msgspec import structs

from sizetrack import compare
from sizetrack.explain.suspects.clone import Clone
from sizetrack.explain.suspects.clues import clues_in
from tests.builders.archives import demo_wheel, report, wheel
from tests.builders.gpu import Unit, library, mangled
from tests.support.compilers import needs_nvcc
from tests.support.repository import Repository

MORE = "".join(f"  mul_kernel<{n}><<<1, 32>>>(data);\n" for n in (2, 3, 4))
GUILTY = {
    "instantiations": ("src/mul.cu", "  mul_kernel<1>", f"{MORE}  mul_kernel<1>"),
    "header": ("src/add_config.h", "STEPS 30", "STEPS 400"),
    "table": ("src/limits/sizes.h", "1000", "90000"),
    "arch": ("Makefile", "ARCHS = 80", "ARCHS = 80 90"),
    "lineinfo": ("Makefile", "= -O1", "= -O1 -lineinfo"),
    "debug": ("Makefile", "= -O2", "= -O2 -g3"),
    "host": ("src/host.cpp", "i < 20;", "i < 1500;"),
}
OLD, NEW = "demo-1.0-py3-none-any.whl", "demo-1.1-py3-none-any.whl"
DIFF = f"diff {OLD} {NEW} --git clone"


@pytest.fixture
def clone(tmp_path):
    repository = Repository(tmp_path / "clone")
    repository.commit("Start")
    return repository


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    return Repository(folder / "clone").build(folder)


@needs_nvcc
@pytest.mark.xdist_group("suspects")
@pytest.mark.parametrize("change", GUILTY)
def test_the_guilty_commit_of_a_hundred_is_in_the_top_three(
    clone, ask, tmp_path, first_build, change
):
    clone.harmless(60, change)
    clone.edit("Improve things", *GUILTY[change])
    clone.harmless(40, f"after {change}")
    clone.save()
    (tmp_path / OLD).write_bytes(first_build)
    (tmp_path / NEW).write_bytes(clone.build(tmp_path / "build"))
    found = ask(f"{DIFF} --old-commit {clone.find('Start')} --new-commit main")
    assert "Improve things" in [suspect["subject"] for suspect in found["suspects"][:3]]
    assert "Of 101 commits" in found["notes"][-1]


@pytest.fixture
def wheels(clone, tmp_path):
    """A function that writes two wheels, of which the new one gains sm_90."""
    clone.edit("Add Hopper <b>", *GUILTY["arch"])
    clone.harmless(5, "")

    def write(old="", new=""):
        (tmp_path / OLD).write_bytes(demo_wheel(archs=["sm_80"], commit=old))
        (tmp_path / NEW).write_bytes(demo_wheel(archs=["sm_80", "sm_90"], commit=new))

    return write


def test_a_suspect_has_its_reason_and_a_link_without_credentials(clone, wheels, ask, run):
    clone.save()
    clone.git("remote", "add", "origin", "https://ada:hunter2@git.example/org/demo.git")
    wheels(clone.find("Start"), clone.git("rev-parse", "main"))
    (suspect,) = ask(DIFF)["suspects"]
    assert suspect["url"] == f"https://git.example/org/demo/commit/{clone.find('Add Hopper <b>')}"
    assert suspect["reason"].startswith("it changes what Makefile says of sm_90")
    assert ask(f"diff {NEW} {OLD} --git clone")["suspects"][0]["url"] == suspect["url"]
    assert suspect["url"] in run(DIFF).out
    assert "Add Hopper &lt;b&gt;" in run(f"{DIFF} --markdown").out


def test_a_nightlys_commit_stands_for_the_one_on_main(clone, wheels, ask):
    clone.save()
    ends = clone.find("Start"), clone.git("rev-parse", "main")
    for day, commit in enumerate(ends, start=1):
        clone.commit(f"2024-01-0{day} nightly release ({commit})", branch="nightly")
    clone.save()
    wheels(clone.git("rev-parse", "nightly~"), clone.git("rev-parse", "nightly"))
    assert [suspect["subject"] for suspect in ask(DIFF)["suspects"]] == ["Add Hopper <b>"]


def test_a_build_that_names_no_commit_has_its_versions_tag(clone, wheels, ask, run):
    clone.save()
    wheels()
    assert f"no tag for {OLD}" in run(DIFF, 2).err
    clone.git("tag", "v1.0", clone.find("Start"))
    clone.git("tag", "demo-1.1", "main")
    assert len(ask(DIFF)["suspects"]) == 1
    assert "Both builds are of commit" in ask(f"{DIFF} --old-commit main")["notes"][-1]


def test_what_is_missing_is_named_and_no_text_becomes_an_option(clone, wheels, run, tmp_path):
    clone.save()
    wheels("a" * 40, "b" * 40)
    assert f"no commit {'a' * 40}" in run(DIFF, 2).err
    assert "no commit --output" in run(f"{DIFF} --old-commit=--output={tmp_path}/made", 2).err
    assert not list(tmp_path.glob("made*"))
    assert "no folder" in run(f"diff {OLD} {NEW} --git nowhere", 2).err
    assert "need --git" in run(f"diff {OLD} {NEW} --old-commit main", 2).err


def test_a_suspect_shows_its_line_whatever_gits_settings(clone, wheels, ask):
    clone.save()
    wheels(clone.find("Start"), clone.git("rev-parse", "main"))
    plain = ask(DIFF)["suspects"]
    assert plain[0]["reason"].endswith("The line: + ARCHS = 80 90")
    for setting in ("color.ui=always", "color.grep=always", "grep.lineNumber=true"):
        clone.git("config", *setting.split("="))
    assert ask(DIFF)["suspects"] == plain
    found = Clone(clone.path).mentions(clone.git("rev-parse", "main"), ["gamma_table"])
    assert found == {("src/host.cpp", "gamma_table")}


def test_a_shallow_clone_says_how_to_deepen_it(clone, wheels, run, tmp_path):
    clone.save()
    clone.git("tag", "v1.0", clone.find("Start"))
    wheels(clone.find("Start"), clone.git("rev-parse", "main"))
    clone.git("clone", "--quiet", "--depth=1", clone.path.as_uri(), tmp_path / "shallow")
    command = f"diff {OLD} {NEW} --git shallow"
    assert "git fetch --unshallow" in run(command, 2).err
    clone.git("-C", tmp_path / "shallow", "fetch", "--quiet", "--depth=1", "origin", "tag", "v1.0")
    assert "git fetch --unshallow" in run(command, 2).err
    clone.git("-C", tmp_path / "shallow", "fetch", "--quiet", "--unshallow", "--tags")
    assert "Add Hopper" in run(command).out


@pytest.fixture
def suspects(clone, ask, tmp_path):
    """A function that gives the subjects, and the note, for two sets of files."""

    def find(old, new):
        clone.save()
        (tmp_path / OLD).write_bytes(wheel(old))
        (tmp_path / NEW).write_bytes(wheel(new))
        found = ask(f"{DIFF} --old-commit {clone.find('Start')} --new-commit main")
        return [each["subject"] for each in found["suspects"]], found["notes"][-1]

    return find


def with_units(**sizes):
    units = (Unit(name, {mangled(f"d::k{name}"): size}, ["sm_80"]) for name, size in sizes.items())
    return {"demo/libdemo.so": library(*units)}


def test_a_commit_that_only_reformats_is_no_suspect(clone, suspects):
    lines = "IF (USE_NCCL)\n  link(nccl_static)\nENDIF (USE_NCCL)\n"
    clone.commit("Load NCCL when needed", {"CMakeLists.txt": lines})
    clone.commit("Lint", {"CMakeLists.txt": "if(USE_NCCL)\n\tlink(nccl_static) # NCCL\nendif()\n"})
    nccl = Unit("n", {"ncclKernel_Sum": 90_000}, ["sm_80"])
    found, _ = suspects({"demo/libdemo.so": library(nccl)}, {"demo/libdemo.so": library()})
    assert found == ["Load NCCL when needed"]


def test_an_edit_of_the_unit_that_grew_outweighs_one_of_a_shared_header(clone, suspects):
    names = ["add", *(f"other{n}" for n in "abcde")]
    clone.files |= {f"src/{name}.cu": '#include "common.h"\n' for name in names}
    clone.commit("Begin", {"src/common.h": ""})
    clone.commit("Header", {"src/common.h": "int a, b, c, d, e, f;\n"})
    clone.commit("Unit", {"src/add.cu": '#include "common.h"\nint more;\n'})
    old, new = dict.fromkeys(names, 9000), dict.fromkeys(names, 19_000) | {"add": 50_000}
    found, _ = suspects(with_units(**old), with_units(**new))
    assert found.index("Unit") < found.index("Header")


def test_where_nothing_stands_out_no_commit_is_named(clone, suspects):
    for n in range(30):
        clone.commit(f"Edit {n}", {"src/add.cu": f"{clone.files['src/add.cu']}int x{n};\n"})
    found, note = suspects(with_units(add=9000), with_units(add=90_000))
    assert found == []
    assert "none stands out" in note


def test_a_toolkit_that_only_the_binaries_name_is_a_clue():
    def built_with(version):
        found = report(with_units(add=9000))
        facts = structs.replace(found.binaries[0].facts, cuda_versions=[version])
        return structs.replace(found, binaries=[structs.replace(found.binaries[0], facts=facts)])

    old, new = built_with("12.4"), built_with("12.8")
    assert [clue.name for clue in clues_in(compare(old, new), old, new)] == ["CUDA 12.8"]

import pytest

from tests.builders.archives import demo_wheel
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

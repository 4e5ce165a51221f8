import base64
import subprocess

import pytest

from tests.builders.gpu import Unit, code, library, mangled
from tests.support.index import Index
from tests.support.packages import package, publish

LINUX = "--python 3.10 --platform manylinux_2_28_x86_64"
OWN = Unit("ops", {mangled("demo::add"): 20_000})
NCCL = Unit("all_reduce", {"_Z20ncclKernel_AllReducev": 200_000})


def names(footprint):
    return {each["name"]: each["version"] for each in footprint["packages"]}


def test_every_package_is_counted_once_and_hardly_any_byte_is_read(pips, ask, run):
    sizes = [
        publish(pips, "app", "1.0", "left", "right>=2"),
        publish(pips, "left", "1.0", "base"),
        publish(pips, "right", "2.0", "base<2"),
        publish(pips, "base", "1.5", size=4_000_000),
    ]
    publish(pips, "base", "2.0")
    found = ask("footprint app==1.0")
    assert names(found) == {"app": "1.0", "left": "1.0", "right": "2.0", "base": "1.5"}
    assert found["download_bytes"] == sum(sizes)
    assert found["installed_bytes"] == sum(p["installed_bytes"] for p in found["packages"])
    assert 0 < found["installed_bytes"] - 4_006_000 < 400  # the metadata
    assert pips.downloads == []
    assert sum(size for _, size in pips.parts) < sum(sizes) / 100
    pips.parts.clear()
    tree = [line[:10].rstrip() for line in run("footprint app").out.splitlines()[5:]]
    assert tree == ["app", "  left", "    base", "  right"]
    assert (
        max(size for _, size in pips.parts) <= 2048
    )  # only each file's end, to see it is the same


@pytest.mark.parametrize(
    ("target", "tag"),
    [
        (LINUX, "cp310-cp310-manylinux_2_28_x86_64"),
        ("--python 3.10 --platform manylinux2014_x86_64", "cp310-cp310-manylinux2014_x86_64"),
        ("--python 3.12 --platform linux", "cp38-abi3-manylinux1_x86_64"),
        ("--python 3.10 --platform windows", "cp310-cp310-win_amd64"),
        ("--python 3.10 --platform macos", "py3-none-any"),
    ],
)
def test_the_wheel_is_the_one_that_pip_would_pick(pips, ask, target, tag):
    publish(pips, "app", "1.0", "fast")
    for each in (
        *("py3-none-any", "cp38-abi3-manylinux1_x86_64", "cp310-cp310-win_amd64"),
        *(f"cp310-cp310-manylinux{glibc}_x86_64" for glibc in ("2014", "_2_28", "_2_99")),
    ):
        publish(pips, "fast", "1.0", tag=each)
    assert ask(f"footprint app {target}")["packages"][1]["filename"] == f"fast-1.0-{tag}.whl"


def test_markers_extras_dates_yanks_and_python_bounds_are_respected(pips, ask, run):
    needs = "base", "win; sys_platform == 'win32'", "gpu[big]; extra == 'cuda'"
    publish(pips, "app", "1.0", *needs, extras=["cuda"])
    publish(pips, "gpu", "1.0", "blas; extra == 'big'", extras=["big"])
    for name in ("win", "blas", "base"):
        publish(pips, name, "1.0")
    publish(pips, "base", "2.0", day="2021-06-01")
    publish(pips, "base", "3.0", listing={"yanked": True})
    publish(pips, "base", "4.0", listing={"requires_python": ">=3.12"})
    assert names(ask(f"footprint app {LINUX}")) == {"app": "1.0", "base": "2.0"}
    assert names(ask(f"footprint app {LINUX} --as-of 2021-05-31"))["base"] == "1.0"
    assert names(ask(f"footprint app {LINUX} --as-of 2021-06-01"))["base"] == "2.0"
    assert names(ask("footprint app --python 3.12"))["base"] == "4.0"
    assert "win" in names(ask("footprint app --platform win_amd64"))
    assert names(ask(f"footprint app[cuda] {LINUX}")).keys() == {"app", "base", "gpu", "blas"}
    assert "has no extra rocm; it has cuda" in run("footprint app[rocm]", 2).err


def test_a_dependency_without_a_wheel_is_unmeasured_and_the_total_says_so(pips, ask, run):
    size = publish(pips, "app", "1.0", "old")
    pips.publish("old-0.3.tar.gz", b"never opened")
    found = ask("footprint app")
    assert (found["complete"], found["download_bytes"]) == (False, size)
    assert "no wheel" in found["packages"][1]["unmeasured"]
    assert "2 packages, 1 of them unmeasured: at least" in run("footprint app").out
    assert not [path for path, _ in pips.requests if "tar.gz" in path]


@pytest.mark.parametrize("need", ["gone", "base>=5"])
def test_a_failed_resolution_names_the_requirement(pips, run, need):
    publish(pips, "app", "1.0", need)
    publish(pips, "base", "1.0")
    assert need in run("footprint app", 2).err


def test_a_failing_index_is_an_error_and_never_an_older_version(pips, run):
    publish(pips, "app", "1.0", "base")
    publish(pips, "base", "1.0")
    publish(pips, "base", "2.0", listing={"present": False})
    assert "answered 403" in run("footprint app", 2).err


def test_metadata_steers_to_no_address_and_no_path(pips, index, ask, tmp_path):
    filename, data = package("near", "1.0")
    (tmp_path / filename).write_bytes(data)
    needs = f"far @ {index.url}/files/far-1.0.tar.gz", f"near @ file://{tmp_path}/{filename}"
    publish(pips, "app", "1.0", "middle")
    publish(pips, "middle", "1.0", *needs)
    unmeasured = {p["name"] for p in ask("footprint app")["packages"] if p["unmeasured"]}
    assert unmeasured == {"far", "near"}
    assert index.requests == []


def test_credentials_reach_the_index_and_not_uv(pips, run, monkeypatch):
    pips.authorization = f"Basic {base64.b64encode(b'ada:hunter2').decode()}"
    monkeypatch.setenv("PIP_INDEX_URL", pips.simple.replace("//", "//ada:hunter2@"))
    publish(pips, "app", "1.0", "base")
    publish(pips, "base", "1.0")
    calls, start = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: calls.append((a, k)) or start(*a, **k))
    output = run("footprint app")
    assert "2 packages" in output.out
    assert calls
    assert "hunter2" not in repr(calls) + output.out + output.err


def test_pips_extra_index_is_searched_too(pips, ask, monkeypatch):
    with Index() as extra:
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.simple)
        publish(pips, "app", "1.0", "base")
        publish(pips, "base", "1.0")
        publish(extra, "base", "2.0")
        assert names(ask("footprint app"))["base"] == "2.0"


def test_a_server_without_ranges_costs_a_download_with_notice(pips, run):
    pips.ignores_ranges = True
    publish(pips, "app", "1.0", "base")
    publish(pips, "base", "1.0")
    output = run("footprint app")
    assert output.err.count("does not answer range requests") == 1
    assert "2 packages" in output.out


@pytest.fixture
def moved(pips):
    """NCCL leaves the wheel for a larger package; `base` grows between the two releases."""
    before, after = ({"app/libapp.so": library(*units)} for units in ([OWN, NCCL], [OWN]))
    publish(pips, "app", "1.0", "base", "six", files=before)
    publish(pips, "app", "2.0", "base", "nvidia-nccl-cu12", "new", files=after, day="2021-01-01")
    publish(pips, "nvidia-nccl-cu12", "2.18", size=400_000)
    publish(pips, "base", "1.0")
    publish(pips, "base", "1.1", size=60_000, day="2020-06-01")
    for name in ("six", "new"):
        publish(pips, name, "1.0")


def test_a_move_is_netted_and_the_causes_add_up_both_ways(moved, ask):
    assert ask("diff app==1.0 app==2.0")["download_delta"] < 0
    found = ask("diff app==1.0 app==2.0 --with-dependencies")
    totals = [
        ask(f"footprint app=={version} --as-of {day}")
        for version, day in (("1.0", "2020-01-01"), ("2.0", "2021-01-01"))
    ]
    for size in ("download", "installed"):
        change = totals[1][f"{size}_bytes"] - totals[0][f"{size}_bytes"]
        assert sum(c[f"{size}_delta"] for c in found["causes"]) == change == found[f"{size}_delta"]
    assert {(c["kind"], c["subject"]) for c in found["causes"] if "dependency" in c["kind"]} == {
        ("dependency_move", "nvidia-nccl-cu12"),
        ("dependency_changed", "base"),
        ("dependency_added", "new"),
        ("dependency_removed", "six"),
    }
    assert "the install doubled" in found["summary"]
    assert "NCCL left the wheel" in found["summary"]
    assert "sizetrack diff base==1.0 base==1.1" in found["changes"][-1]["text"]
    back = ask("diff app==2.0 app==1.0 --with-dependencies")
    assert {(c["subject"], -c["download_delta"]) for c in back["causes"]} == {
        (c["subject"], c["download_delta"]) for c in found["causes"]
    }


def test_check_sees_the_growth_that_left_the_wheel(moved, run):
    line = "check app==2.0 --baseline app==1.0 --max-growth 2%"
    run(line)
    assert "NCCL left the wheel" in run(f"{line} --with-dependencies", 1).out
    run("check app==2.0 --max-footprint 1MB")
    assert "nvidia-nccl-cu12" in run("check app==2.0 --max-footprint 100kB", 1).out


def test_a_wheel_at_hand_and_its_saved_report_have_one_footprint(pips, ask, run, tmp_path):
    filename, data = package("app", "3.0", "base", files={"app/more": code("more", 9000)})
    (tmp_path / filename).write_bytes(data)
    size = publish(pips, "base", "1.0")
    (tmp_path / "saved.json").write_text(run(f"measure {filename} --json").out)
    assert ask(f"footprint {filename}")["download_bytes"] == len(data) + size
    assert ask("footprint saved.json") == ask(f"footprint {filename}")


def test_an_unmeasured_dependency_that_leaves_is_never_told_as_no_change(pips, ask):
    publish(pips, "app", "1.0", "old")
    publish(pips, "app", "2.0", size=9000)
    pips.publish("old-0.3.tar.gz", b"never opened")
    summary = ask("diff app==1.0 app==2.0 --with-dependencies")["summary"]
    assert "the measured part of the install" in summary
    assert "for want of a size for old" in summary
    assert "stayed as before" not in summary

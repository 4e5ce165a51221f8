"""Budgets in pyproject.toml, a wheelhouse as input, and the one short comment."""

import os
import subprocess
import sys

import pytest
import yaml

from sizetrack.cli import FILE_COMMANDS, SERVICE_COMMANDS
from sizetrack.model.quantities import Sizes
from sizetrack.render.blocks import Paragraph
from sizetrack.render.markdown import to_markdown
from sizetrack.render.wheelhouses import Answer, wheelhouse_blocks
from tests.builders.archives import demo_wheel, wheel
from tests.builders.gpu import code
from tests.support.site import ROOT

LINUX, WINDOWS = "manylinux_2_28_x86_64", "win_amd64"
BUDGETS = """[tool.sizetrack]
max-download = "1MB"
baseline = "old/"
max-growth = "2%"

[[tool.sizetrack.overrides]]
select = "*manylinux*x86_64*"
max-download = "20kB"
"""


@pytest.fixture
def put(tmp_path):
    def put(folder, version, python, platform, size=60_000):
        path = tmp_path / folder / f"demo-{version}-{python}-{python}-{platform}.whl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(wheel({"demo/model.onnx": code("model", size)}))
        return path.name

    return put


@pytest.fixture
def house(put, tmp_path):
    (tmp_path / "pyproject.toml").write_text(BUDGETS)
    for platform in (LINUX, WINDOWS):
        put("old", "1.0", "cp311", platform)
        put("wheelhouse", "1.1", "cp311", platform)


def outcomes(answer):
    return {each["filename"].split("-", 3)[3]: each["outcome"] for each in answer["results"]}


def test_with_no_flags_the_budgets_and_their_overrides_hold_and_flags_win(house, ask):
    found = outcomes(ask("check", 1))
    assert found == {f"cp311-{LINUX}.whl": "failed", f"cp311-{WINDOWS}.whl": "passed"}
    assert ask("check wheelhouse --max-download 1MB")["passed"]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + BUDGETS.encode(),
        BUDGETS.replace("\n", "\r\n\r\n").encode(),
        BUDGETS.replace("20kB", "20 KB").replace("manylinux", "ManyLinux").encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_answer(house, ask, tmp_path, saved):
    clean = outcomes(ask("check", 1))
    (tmp_path / "other.toml").write_bytes(saved)
    assert outcomes(ask("check --config other.toml", 1)) == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max-growth", "max_grwoth", "Did you mean `max-growth`?"),
        ("select", "selct", "Did you mean `select`?"),
        ("tool.sizetrack", "tool.size-track", "Write [tool.sizetrack]"),
        ('"1MB"', "850", "max-download: "),
        ("[[tool.sizetrack.overrides]]", "[tool.sizetrack.overrides]", "Begin each override"),
        ('"2%"', '"2%', "pyproject.toml: "),
    ],
)
def test_a_mistake_in_it_is_named(house, run, tmp_path, old, new, message):
    (tmp_path / "pyproject.toml").write_text(BUDGETS.replace(old, new))
    assert message in run("check", 2).err


def test_a_wheel_that_no_budget_selects_is_no_pass(house, ask, tmp_path):
    only = '[[tool.sizetrack.overrides]]\nselect = "*win*"\nmax-download = "1MB"\n'
    (tmp_path / "pyproject.toml").write_text(only)
    assert outcomes(ask("check", 1))[f"cp311-{LINUX}.whl"] == "unjudged"


def test_an_empty_wheelhouse_is_refused(run, tmp_path):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/demo-1.0.tar.gz").write_bytes(b"sdist")
    assert "holds no wheel" in run("check dist --max-installed 1MB", 2).err


def test_each_wheel_is_paired_with_its_like(put, ask):
    put("old", "0.9", "cp313", LINUX)
    put("old", "1.0", "cp39", LINUX)
    like = put("old", "1.0", "cp312", LINUX)
    put("new/linux", "1.1", "cp313", LINUX)
    put("new/windows", "1.1", "cp313", WINDOWS)
    linux, windows = ask("check new --baseline old", 1)["results"]
    assert (linux["baseline"], linux["outcome"]) == (like, "passed")
    assert windows["outcome"] == "unjudged"


def test_the_packages_name_means_its_release_beside_its_sources(pips, ask, tmp_path):
    pips.publish("demo-1.0-py3-none-any.whl", demo_wheel())
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/__init__.py").write_text("")
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/demo-1.1-py3-none-any.whl").write_bytes(demo_wheel())
    (tmp_path / "pyproject.toml").write_text('[tool.sizetrack]\nbaseline = "demo"\n')
    assert ask("check")["results"][0]["baseline"] == "demo-1.0-py3-none-any.whl"


def test_five_failing_wheels_are_one_table_with_their_cause_told_once(put, run, tmp_path):
    for minor in range(9, 14):
        put("old", "1.0", f"cp3{minor}", LINUX)
        put("new", "1.1", f"cp3{minor}", LINUX, 90_000)
    (tmp_path / "new/demo-1.1-cp39-cp39-win32.whl").write_bytes(b"cut short")
    comment = run("check new --baseline old --max-growth 2% --markdown", 2).out
    shown = comment.partition("<details>")[0]
    assert shown.count("| failed |") == 5
    assert shown.count("| could not be judged |") == 1
    assert shown.count("model.onnx") == 1
    assert "In 5 builds" in shown
    assert len(comment.splitlines()) < 75


@pytest.mark.parametrize("text", ["grew " * 300, "@#<" * 300])
def test_the_comment_on_a_hundred_wheels_fits_github(text):
    sizes, details = Sizes(10**9, 10**8), [Paragraph(text)]
    answers = [
        Answer(f"demo-1.0-{n}-{text[:90]}.whl", "failed", [text], sizes, sizes, None, details)
        for n in range(100)
    ]
    comment = to_markdown(wheelhouse_blocks(answers, with_details=True))
    assert len(comment) < 65_536
    assert comment.count("| failed |") == 100 or "Not shown" in comment
    assert text.startswith("@") or comment.count("| failed |") == 100


def test_the_action_writes_the_summary_and_keeps_the_status(house, tmp_path):
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    files = {name: str(tmp_path / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    inputs = {"WHEELS": "wheelhouse", "CONFIG": "pyproject.toml", "BASELINE": ""}
    places = {
        "PYTHON": sys.executable,
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_ACTION_PATH": str(ROOT),
    }
    command, environment = ["bash", "-ec", step["run"]], os.environ | files | inputs | places
    assert subprocess.run(command, cwd=tmp_path, env=environment, check=False).returncode == 1
    assert "1 failed, 1 passed" in (tmp_path / "GITHUB_STEP_SUMMARY").read_text()


def test_help_lists_every_command_once_by_job(run):
    lines = run("--help").out.partition("Start here:\n")[2].splitlines()
    listed = [line.split()[0] for line in lines if line.startswith("  ")]
    assert listed[:5] == ["diff", "measure", "advise", "check", "serve"]
    assert sorted(listed) == sorted(FILE_COMMANDS | SERVICE_COMMANDS)


def test_an_override_can_waive_the_baseline_of_a_new_platform(put, ask, tmp_path):
    put("old", "1.0", "cp311", LINUX)
    for platform in (LINUX, WINDOWS):
        put("dist", "2.0", "cp311", platform)
    budgets = '[tool.sizetrack]\nbaseline = "old/"\nmax-growth = "2%"\nmax-download = "pypi"\n'
    (tmp_path / "pyproject.toml").write_text(budgets)
    assert ask("check", 1)["outcome"] == "unjudged"
    waiver = '[[tool.sizetrack.overrides]]\nselect = "*win*"\nbaseline = ""\nmax-growth = ""\n'
    (tmp_path / "pyproject.toml").write_text(budgets + waiver)
    assert ask("check")["outcome"] == "passed"


def test_a_like_is_earlier_is_another_file_and_is_never_a_guess(put, ask):
    put("dist", "1.0", "cp311", LINUX)
    put("dist", "1.0.1", "cp311", LINUX, 500_000)
    put("dist", "2.0", "cp311", LINUX, 600_000)
    line = f"check dist/demo-1.0.1-cp311-cp311-{LINUX}.whl --max-growth 2%"
    assert ask(f"{line} --baseline dist/", 1)["results"][0]["baseline"].startswith("demo-1.0-")
    for variant, size in (("a", 60_000), ("b", 600_000)):
        put(f"old/{variant}", "1.0", "cp311", LINUX, size)
        put(f"new/{variant}", "1.1", "cp311", LINUX, 500_000)
    assert ask(f"{line} --baseline old/", 1)["outcome"] == "unjudged"
    results = ask("check new --baseline old --max-growth 2%", 1)["results"]
    assert [each["outcome"] for each in results] == ["failed", "passed"]


def test_no_wheel_of_a_wheelhouse_is_passed_over(put, ask, tmp_path):
    put("out/linux", "1.0", "cp311", LINUX)
    put("out/win/dist", "1.0", "cp311", WINDOWS, 600_000)
    (tmp_path / "out/SHA256SUMS").write_text("")
    assert [*outcomes(ask("check out --max-download 100kB", 1)).values()] == ["passed", "failed"]


def test_an_override_selects_by_braces_and_by_a_saved_reports_wheel(put, ask, run, tmp_path):
    saved = run(f"measure dist/{put('dist', '1.0', 'cp311', LINUX)} --json").out
    (tmp_path / "saved.json").write_text(saved)
    override = '[[tool.sizetrack.overrides]]\nselect = "{}"\nmax-download = "20kB"\n'
    overrides = "".join(map(override.format, ("*{musl,many}linux*", "*mac*")))
    (tmp_path / "pyproject.toml").write_text(f'[tool.sizetrack]\nmax-download = "1MB"\n{overrides}')
    assert ask("check saved.json", 1)["outcome"] == "failed"
    assert "selects none of these files" in run("check --markdown", 1).out


@pytest.mark.parametrize(
    ("there", "expected"),
    [
        ([("2.0+t7", "cp312"), ("3.0+t7", "cp312")], ""),
        ([("1.0+t8", "cp312"), ("1.0+t7", "cp311")], "1.0+t7-cp311"),
        ([("1.0+t7", "cp311"), ("1.0+t7", "cp313")], "1.0+t7-cp311"),
    ],
)
def test_a_like_is_never_later_and_is_of_the_same_flavour(put, ask, there, expected):
    for version, python in there:
        small = expected == f"{version}-{python}"
        put("old", version.replace("+t", "+torch2."), python, LINUX, 60_000 if small else 200_000)
    put("new", "1.1+torch2.7", "cp312", LINUX, 120_000)
    (result,) = ask("check new --baseline old --max-growth 2%", 1)["results"]
    assert result["outcome"] == ("failed" if expected else "unjudged")
    assert expected in result["baseline"].replace("torch2.", "t")


def test_a_wheel_in_its_baseline_folder_does_not_stand_against_its_sibling(put, ask, run):
    earlier = put("dist", "1.0", "cp312", LINUX)
    put("dist", "1.1", "cp311", LINUX, 120_000)
    own = f"dist/{put('dist', '1.1', 'cp312', LINUX, 120_000)}"
    assert ask(f"check {own} --baseline dist/", 1)["results"][0]["baseline"] == earlier
    assert earlier in run(f"check {own} --baseline dist/ --max-growth 1MB").out


def test_an_index_that_fails_hides_no_other_files_verdict(put, ask, pips):
    pips.answer = lambda request: request.reply(418)
    own = put("dist", "1.0", "cp311", LINUX)
    answer = ask(f"check dist/{own} other==1 --max-download 1MB", 2)
    assert ([each["filename"] for each in answer["results"]], len(answer["errors"])) == ([own], 1)

import json
import os
import re
import subprocess
import sys

import pytest

from tests.builders.archives import demo_wheel, wheel
from tests.builders.elf import elf
from tests.builders.gpu import Unit, library, mangled
from tests.support.site import ROOT


@pytest.fixture(autouse=True)
def _wheels(tmp_path):
    (tmp_path / "old.whl").write_bytes(demo_wheel())
    (tmp_path / "new.whl").write_bytes(demo_wheel(archs=("sm_70", "sm_75", "sm_80")))


def test_measure_prints_tables_or_the_documents_keys(run):
    assert all(
        word in run("measure old.whl").out
        for word in ("demo/libdemo.so", ".nv_fatbin", "sm_75", "[own]")
    )
    assert "void demo::run<0>()" in run("measure old.whl --binary libdemo.so").out
    document = json.loads(run("measure old.whl --json").out)
    assert document.keys() >= {
        "format",
        "filename",
        "sha256",
        "download_bytes",
        "installed_bytes",
        "warnings",
    }
    assert document["binaries"][0]["archs"]["sm_70"].keys() == {
        "bytes",
        "download_bytes",
        "expanded_bytes",
        "images",
    }


def test_a_saved_report_and_a_url_stand_in_for_the_file(run, tmp_path, index):
    (tmp_path / "old.json").write_text(run("measure old.whl --json").out)
    index.publish("new.whl", (tmp_path / "new.whl").read_bytes())
    assert (
        run(f"diff old.json {index.url}/files/new.whl --json").out
        == run("diff old.whl new.whl --json").out
    )
    assert "does not match" in run(f"measure {index.url}/files/new.whl#sha256={'0' * 64}", 2).err


def test_diff_shows_a_waterfall_or_markdown(run):
    assert all(
        word in run("diff old.whl new.whl").out
        for word in ("Waterfall", "sm_80 added", "█", "demo::add")
    )
    assert (
        "| The new sm_80 added 40.5 kB. | +40.5 kB |" in run("diff old.whl new.whl --markdown").out
    )


def test_advise_gives_the_saving_of_exactly_the_archs_named(run):
    assert 'TORCH_CUDA_ARCH_LIST="7.0;7.5"' in run("advise new.whl --all").out
    assert "Without sm_75 and sm_80" in run("advise new.whl --drop-arch 8.0,7.5").out
    what_if = json.loads(run("advise new.whl --drop-arch sm_80 --json").out)["what_if"]
    assert (
        what_if["installed_saving"]
        == json.loads(run("diff old.whl new.whl --json").out)["installed_delta"]
    )


def test_check_passes_at_the_limit_and_fails_one_byte_over(run, tmp_path):
    size = (tmp_path / "old.whl").stat().st_size
    assert run(
        f"check old.whl --max-download {size} --max-binary link --require-arch 75"
    ).out.startswith("PASS")
    assert "What would shrink it" in run(f"check old.whl --max-download {size - 1}", 1).out


def test_check_prints_the_causes_of_too_much_growth(run):
    output = run("check old.whl new.whl --baseline old.whl --max-growth 2%", 1).out
    assert re.search(r"new.whl +failed.*old.whl +passed.*The new sm_80 added", output, re.S)


def test_a_vendors_arch_does_not_satisfy_require_arch(run, tmp_path):
    data = library(
        Unit("ops", {mangled("demo::add"): 900}),
        Unit("conv", {mangled("cudnn::conv"): 900}, ("sm_80",)),
    )
    (tmp_path / "vendor.whl").write_bytes(wheel({"a.so": data}))
    assert (
        "Only linked-in or bundled libraries have sm_80"
        in run("check vendor.whl --require-arch sm_80", 1).out
    )


def test_an_unreadable_file_fails_the_check_but_the_others_are_still_judged(run):
    output = run("check missing.whl old.whl --max-download 1GB --json", 2)
    assert [result["filename"] for result in json.loads(output.out)["results"]] == ["old.whl"]
    assert json.loads(output.out)["passed"] is False


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("check --max-download 1GB", "Name what to check"),
        ("check old.whl", "nothing to check"),
        ("check old.whl --max-growth 2%", "needs --baseline"),
        ("check old.whl --max-download 1,5GB", "comma"),
        ("check old.whl --max-installed pypi", "applies to the download size"),
        ("check old.whl --require-arch amp", "not an arch"),
        ("measure old.whl --signatures none.toml", "none.toml"),
        ("diff old.whl gone.whl", "gone.whl"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(run, line, cause):
    output = run(line, 2)
    assert (cause in output.err, output.out) == (True, "")


def test_names_stay_text_in_a_terminal(run, tmp_path):
    (tmp_path / "odd.whl").write_bytes(wheel({"[bold]x[/red]\x1b[2J.so": library()}))
    assert "[bold]x[/red]\\x1b[2J.so" in run("measure odd.whl").out


def test_file_commands_load_neither_django_nor_celery_and_write_nothing(run, tmp_path):
    script = (
        "import sys; from sizetrack.cli import main; main(['diff', 'old.whl', 'new.whl']);"
        "sys.exit(any(name in sys.modules for name in ('django', 'celery')))"
    )
    env = os.environ | {"PYTHONPATH": str(ROOT), "SIZETRACK_HOME": str(tmp_path / "home")}
    assert (
        subprocess.run([sys.executable, "-c", script], env=env, capture_output=True).returncode == 0
    )
    assert not (tmp_path / "home").exists()


def test_advise_and_check_write_a_plan_as_markdown(run):
    text = run("advise new.whl --target 40kB --keep-arch Ampere --markdown").out
    assert ("1. **" in text, "Drop sm_80" in text, "Drop sm_70" in text) == (True, False, True)
    text = run("check new.whl --max-download 20kB --require-arch sm_70 --markdown", 1).out
    assert text.startswith("### Size check failed: new.whl\n")
    assert "- **Fails:** The download size is" in text
    assert ("Drop sm_70" in text, "Drop sm_75" in text) == (False, True)


@pytest.mark.parametrize(
    "line", ["measure new.whl", "diff old.whl new.whl", "advise new.whl --target 10kB"]
)
def test_every_command_knows_a_binary_by_the_same_names(run, tmp_path, line):
    for name, size in (("old.whl", 5000), ("new.whl", 9000)):
        extra = {"d.libs/libfoo-1a2b3c4d.so.2": elf({".text": bytes(size)})}
        (tmp_path / name).write_bytes(demo_wheel(extra=extra))
    for pattern in ("libfoo.so", "libfoo.so.1", "libfoo-1a2b3c4d.so.2", "libfoo*"):
        assert "libfoo" in run(f"{line} --binary {pattern}").out
    assert "libbar" in run(f"{line} --binary libbar.so", 2).err

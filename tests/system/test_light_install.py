"""The smallest install that the docs give, in an environment of its own."""

import os
import subprocess
import sys
import tomllib

import pytest

from tests.builders.archives import demo_wheel
from tests.builders.names import release
from tests.support.site import ROOT

LIGHT = ROOT / "requirements-light.txt"


def test_the_light_list_is_a_part_of_the_full_one():
    full = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {line for line in LIGHT.read_text().splitlines() if line[:1].isalpha()} < set(full)


@pytest.mark.real_wheels
def test_the_file_commands_run_in_it_and_the_others_say_what_they_lack(tmp_path, index):
    def run(program, *arguments, status=0):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [tmp_path / "venv/bin" / program, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=env)
        assert done.returncode == status, done.stderr
        return done

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    run("pip", "install", "--no-compile", "-r", LIGHT)
    run("pip", "install", "--no-compile", "--no-deps", ROOT)
    index.publish(release("1.0"), demo_wheel())
    (tmp_path / "new.whl").write_bytes(demo_wheel(archs=("sm_70", "sm_75", "sm_80")))
    baseline = "--baseline", f"{index.url}/files/{release('1.0').replace('+', '%2B')}"
    assert (
        "sm_80"
        in run("sizetrack", "check", "new.whl", *baseline, "--max-growth", "1%", status=1).stdout
    )
    assert "demo::run" in run("sizetrack", "measure", "new.whl", "--binary", "libdemo.so").stdout
    assert "sm_70" in run("sizetrack", "advise", "new.whl").stdout
    run("sizetrack", "history", "demo", "--index", index.simple, "--html", "page.html")
    assert "needs django" in run("sizetrack", "serve", status=2).stderr

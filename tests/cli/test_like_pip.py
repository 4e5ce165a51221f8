"""A footprint has the versions that pip would install, or is refused with the cause."""

import json
import random
import socket
import subprocess
import sys
from datetime import date

import pytest

from sizetrack.naming.target import target_of
from sizetrack.remote.net.pip_config import pip_setting
from tests.builders.archives import tarball, wheel
from tests.support.index import Index
from tests.support.packages import package, publish


@pytest.fixture
def versions(ask):
    def versions(requirement, status=0):
        found = ask(f"footprint {requirement}", status)
        return {each["name"]: each["version"] for each in found["packages"]}

    return versions


def test_a_newest_version_with_only_an_sdist_is_never_passed_over(pips, ask, run):
    publish(pips, "lib", "0.3")
    pips.publish("lib-2.0.tar.gz", tarball({"setup.py": b""}, "gz"))
    assert "pip would build 2.0 from its sdist" in run("footprint lib", 2).err
    publish(pips, "app", "1.0", "lib")
    found = ask("footprint app")
    assert (found["complete"], found["packages"][1]["version"]) == (False, "2.0")


def test_one_503_is_tried_again_and_an_extra_indexs_401_is_passed(pips, versions, monkeypatch):
    publish(pips, "app", "1.0")
    answer, refusals = pips.answer, [503]
    monkeypatch.setattr(
        pips, "answer", lambda r: r.reply(refusals.pop()) if refusals else answer(r)
    )
    with Index() as extra:
        extra.authorization = "Basic none"
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.simple)
        assert versions("app") == {"app": "1.0"}
    assert refusals == []


def test_a_yanked_file_serves_only_an_exact_pin(pips, versions):
    publish(pips, "lib", "1.0")
    publish(pips, "lib", "1.1", listing={"yanked": True})
    assert versions("lib==1.*") == {"lib": "1.0"}
    publish(pips, "gpu", "1.0+cu1", listing={"yanked": True})
    publish(pips, "app", "1.0", "gpu==1.0")
    assert versions("gpu==1.0")["gpu"] == versions("app")["gpu"] == "1.0+cu1"


def test_an_upper_bound_on_python_that_only_the_metadata_has_is_kept(pips, versions, run):
    metadata = "Metadata-Version: 2.1\nName: lib\nVersion: 2.0\nRequires-Python: <3.10\n"
    pips.publish("lib-2.0-py3-none-any.whl", wheel({"lib-2.0.dist-info/METADATA": metadata}))
    publish(pips, "lib", "1.0")
    publish(pips, "app", "1.0", "lib")
    assert versions("app --python 3.11")["lib"] == "1.0"
    assert "needs Python <3.10" in run("footprint lib --python 3.11", 2).err


def test_pips_settings_are_honoured_or_refused_by_name(pips, versions, run, monkeypatch, tmp_path):
    publish(pips, "app", "1.0", "lib")
    publish(pips, "lib", "1.0")
    for folder, name, version, needs in (
        ("links", "lib", "2.0", []),
        ("links", "app", "0.5", ["lib"]),
        ("simple/lib", "lib", "3.0", []),
    ):
        filename, data = package(name, version, *needs)
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / filename).write_bytes(data)
    (tmp_path / "simple/lib/index.html").write_text(f'<a href="{filename}">lib</a>')
    (tmp_path / "pins.txt").write_bytes(b"\xef\xbb\xbf# ours\r\n\r\nLib<2  # why\r\n")
    for name, value, expected in (
        ("FIND_LINKS", str(tmp_path / "links"), {"app": "1.0", "lib": "2.0"}),
        ("EXTRA_INDEX_URL", (tmp_path / "simple").as_uri(), {"app": "1.0", "lib": "3.0"}),
        ("NO_INDEX", "yes", {"app": "0.5", "lib": "2.0"}),
        ("NO_INDEX", "0", {"app": "1.0", "lib": "3.0"}),
        ("CONSTRAINT", "pins.txt", {"app": "1.0", "lib": "1.0"}),
    ):
        monkeypatch.setenv(f"PIP_{name}", value)
        assert versions("app") == expected
    monkeypatch.setenv("PIP_CONSTRAINT", f"{pips.url}/pins.txt")
    assert "`constraint`" in run("footprint app==1.0", 2).err
    monkeypatch.setenv("PIP_PRE", "1")
    assert "`pre`" in run("footprint app==1.0", 2).err


@pytest.mark.parametrize("build", ["", "1-"])
def test_a_variants_label_does_not_hide_the_tags(build):
    target = target_of(f"a-1.0-{build}cp311-cp311-win_amd64-x86_64_v3.whl", date(2026, 1, 1))
    assert (target.python, target.platform) == ("3.11", "win_amd64")


def test_on_macos_pips_file_under_dot_config_is_read(monkeypatch, tmp_path):
    (tmp_path / ".config/pip").mkdir(parents=True)
    (tmp_path / ".config/pip/pip.conf").write_text("[global]\nclient-cert = ours\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PIP_CONFIG_FILE", raising=False)
    monkeypatch.setattr("platformdirs.user_config_path", lambda *_, **__: tmp_path / "Library")
    monkeypatch.setattr("sys.platform", "darwin")
    assert pip_setting("client-cert") == "ours"


def test_the_server_for_uv_looks_up_no_name(pips, versions, monkeypatch):
    publish(pips, "app", "1.0", "lib")
    publish(pips, "lib", "1.0")
    monkeypatch.setattr(socket, "getfqdn", None)
    assert versions("app") == {"app": "1.0", "lib": "1.0"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_on_a_random_index_the_versions_are_pips(pips, run, seed):
    draw, names = random.Random(seed), ["app", "b", "c", "d", "e"]
    bounds = ["", "", ">=1", "<3", "!=2.0", "==1.*", "; python_version < '3'"]
    for index, name in enumerate(names):
        for version in ["1.0", *draw.sample(["1.1", "2.0", "3.0", "3.1rc1"], 2)]:
            needs = [n + draw.choice(bounds) for n in names[index + 1 :] if draw.random() < 0.6]
            listing = {
                "yanked": draw.random() < 0.15,
                "requires_python": draw.choice(["", "", "", "<3.8"]),
            }
            publish(pips, name, version, *needs, listing={} if version == "1.0" else listing)
    command = [sys.executable, "-m", "pip", "install", "app", "--dry-run", "--ignore-installed"]
    options = ["--quiet", "--report", "-", "--no-cache-dir", "--disable-pip-version-check"]
    done = subprocess.run([*command, *options], capture_output=True, check=True)
    theirs = [each["metadata"] for each in json.loads(done.stdout)["install"]]
    ours = json.loads(run("footprint app --json").out)["packages"]
    assert {e["name"]: e["version"] for e in ours} == {e["name"]: e["version"] for e in theirs}


def test_an_undated_mirror_brings_no_later_release_into_the_past(pips, versions, monkeypatch):
    with Index() as mirror:
        publish(pips, "app", "1.0", "lib", day="2020-01-01")
        publish(pips, "lib", "1.0", day="2020-01-01")
        publish(pips, "lib", "2.0", day="2022-01-01")
        mirror.publish(*package("lib", "2.0"))
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", mirror.simple)
        assert versions("app --as-of 2021-01-01") == {"app": "1.0", "lib": "1.0"}

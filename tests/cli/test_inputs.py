import os

import pytest

import sizetrack
from sizetrack import cache
from tests.builders.archives import demo_wheel
from tests.builders.elf import elf
from tests.support.packages import package, publish


def test_a_name_is_the_latest_release_and_a_path_always_wins(pips, ask, tmp_path):
    for version in ("1.0", "1.10", "2.0rc1"):
        publish(pips, "app", version)
    assert ask("measure app")["filename"] == "app-1.10-py3-none-any.whl"
    assert ask("measure App==1.0")["filename"] == "app-1.0-py3-none-any.whl"
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "one").write_bytes(b"1")
    assert ask("measure app")["installed_bytes"] == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("measure typo.whl", "Cannot open typo.whl"),
        ("measure nothing", "lists no package of that name"),
        ("measure app==7", "has no wheel of app==7"),
        ("measure app --python 2.7", "not a Python from 3.6 on"),
        ("measure app --platform amiga", "not a platform"),
        ("measure app>>1", "neither a file nor a requirement"),
    ],
)
def test_what_cannot_be_found_is_named(pips, run, line, words):
    publish(pips, "app", "1.0")
    assert words in run(line, 2).err
    assert not [path for path, _ in pips.requests if "typo" in path]


def test_a_published_baseline_has_the_tags_of_the_file_beside_it(pips, run, tmp_path):
    for python, size in (("cp39", 90_000), ("cp311", 2000)):
        publish(pips, "app", "1.0", tag=f"{python}-{python}-win_amd64", size=size)
    filename, data = package("app", "2.0", tag="cp39-cp39-win_amd64", size=90_000)
    (tmp_path / filename).write_bytes(data)
    assert "app-1.0-cp39-cp39" in run(f"check {filename} --baseline app --max-growth 1%").err


def test_reports_are_cached_by_hash_until_the_cache_is_cleared(pips, run):
    publish(pips, "app", "1.0")
    assert run("measure app --json").out == run("measure app --json").out
    assert len(pips.downloads) == 1
    (cache.folder() / "notes.txt").write_text("someone else's")
    assert "holds 0 B" in run("cache --clear").out
    assert os.listdir(cache.folder()) == ["notes.txt"]
    run("measure app")
    assert len(pips.downloads) == 2


def test_a_file_that_differs_only_in_its_middle_is_measured_again(ask, tmp_path):
    for middle in (b"a", b"b"):
        (tmp_path / "lib.so").write_bytes(elf({".text": bytes(2**17) + middle + bytes(2**17)}))
        assert ask("measure lib.so")["sha256"] == sizetrack.measure_file("lib.so").sha256


def test_the_cache_is_bounded_and_survives_damage(monkeypatch):
    monkeypatch.setenv("SIZETRACK_CACHE_SIZE", "25kB")
    for number in range(5):
        cache.store((number,), os.urandom(10_000))
    assert 20_000 < cache.used_bytes() <= 25_000
    assert cache.load((4,), bytes)
    for path in cache.folder().iterdir():
        path.write_bytes(b"damaged")
    assert cache.load((4,), bytes) is None


def test_a_saved_report_is_loaded_from_its_path(run, tmp_path):
    (tmp_path / "demo.whl").write_bytes(demo_wheel())
    (tmp_path / "demo.json").write_text(run("measure demo.whl --json").out)
    expected = sizetrack.measure_file("demo.whl")
    assert sizetrack.load_report("demo.json") == expected
    assert sizetrack.load_report(tmp_path / "demo.json") == expected
    assert sizetrack.load_report((tmp_path / "demo.json").read_bytes()) == expected

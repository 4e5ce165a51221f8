"""With no setting changed, a figure is right or is not given."""

import json
import shutil
import struct
import zipfile
import zlib

import msgspec
import pytest

import sizetrack
from tests.builders.archives import tarball, wheel
from tests.builders.gpu import Unit, library, mangled
from tests.support.desk import MB, named, noise, wheel_of
from tests.support.site import ROOT, Site


def savings(advice):
    return [(r["kind"], r["download_saving"], r["installed_saving"]) for r in advice["advice"]]


def kinds(advice):
    return [remedy["kind"] for remedy in advice["advice"]]


def test_a_build_gets_the_same_advice_however_it_is_asked_for(desk):
    desk.publish("1.0")
    file = f"wheels/{named('1.0')}"
    desk.write("saved.json", json.dumps(desk.ask(f"measure {file}")).encode())
    build = desk.get("builds/")["results"][0]["id"]
    direct = savings(desk.ask(f"advise {file}"))
    assert "compress_fatbins" in [kind for kind, _, _ in direct]
    assert savings(desk.ask("advise saved.json")) == direct
    assert savings(desk.get(f"builds/{build}/advice/")) == direct
    in_python = sizetrack.advise(sizetrack.measure_file(file))
    assert savings(msgspec.to_builtins(in_python)) == direct


def test_a_report_without_trials_promises_no_saving_by_compression(desk):
    advice = desk.ask(f"advise {ROOT}/tests/fixtures/releases/1.1.0/report.json")
    assert [kind for kind, _, _ in savings(advice) if "compress" in kind] == []
    assert any("remeasure" in note for note in advice["notes"])


def test_random_bytes_that_are_stored_plain_promise_no_saving(desk, slack):
    desk.publish("1.0", core=4)
    desk.run("rule p --add ceiling --limit 4.5MB")
    files = {"demo/core.bin": noise("core", 5 * MB)}
    desk.write(f"wheels/{named('1.1')}", wheel(files, zipfile.ZIP_STORED))
    desk.run("sync")
    assert "Compress the" not in slack.texts[0]
    desk.write("mixed.whl", wheel(files | {"demo/zeros.bin": bytes(MB)}, zipfile.ZIP_STORED))
    by_kind = {kind: saving for kind, saving, _ in savings(desk.ask("advise mixed.whl"))}
    assert by_kind["deflate_archive"] == pytest.approx(MB, rel=0.01)


@pytest.mark.parametrize("is_as_long", [False, True])
def test_an_outline_of_other_bytes_than_were_listed_is_not_kept(desk, index, is_as_long):
    right = wheel({"demo/a.bin": noise("a", 3 * MB)}, zipfile.ZIP_STORED)
    halves = {f"demo/{name}.bin": noise(name, 50_000) for name in "bc"}
    if is_as_long:
        halves["demo/d.bin"] = bytes(len(right) - len(wheel(halves | {"demo/d.bin": b""}, 0)))
    file = index.publish(named("1.0"), right, hashed=True)
    file.data, index.speaks_json = wheel(halves, zipfile.ZIP_STORED), is_as_long
    line = f"history demo --index {index.simple}"
    desk.ask(line)
    file.data = right
    assert desk.ask(line)["builds"][0]["installed_bytes"] == 3 * MB


def with_own_checksum(name):
    data = noise(name, MB)
    return data + struct.pack("<I", zlib.crc32(data))


def test_files_that_end_in_their_own_checksum_are_different_files(desk, index):
    first, second = with_own_checksum("a"), with_own_checksum("b")
    desk.write("old.whl", wheel({"demo/a.bin": first}))
    desk.write("new.whl", wheel({"demo/a.bin": first, "demo/b.bin": second}))
    assert kinds(desk.ask("advise new.whl")) == ["move_data"]  # and no copy to remove
    assert desk.ask("diff old.whl new.whl")["causes"][0]["kind"] == "file_added"


def test_a_report_with_checksums_alone_pairs_with_a_new_one_and_claims_no_false_copy(desk):
    files = {f"demo/{name}.bin": with_own_checksum(name) for name in "ab"}
    files["demo/c.bin"] = noise("c", MB)
    report = desk.ask(f"measure {desk.write('new.whl', wheel(files))}")
    for file in report["files"]:
        file["digest"] = "-".join(file["digest"].split("-")[:2])
    desk.write("old.json", json.dumps(report).encode())
    assert kinds(desk.ask("advise old.json")) == ["move_data"]
    files["demo/copy.bin"] = files["demo/moved.bin"] = files.pop("demo/c.bin")
    causes = desk.ask(f"diff old.json {desk.write('new.whl', wheel(files))}")["causes"]
    assert causes[0]["kind"] == "duplicate_files"


def test_an_upgrade_with_one_more_signature_gives_the_new_answer(tmp_path):
    shutil.copytree(ROOT / "sizetrack", tmp_path / "copy/sizetrack")
    units = [Unit("attention", {mangled("newcomer::forward"): 4 * MB}, ["sm_80"])]
    (tmp_path / "a.whl").write_bytes(wheel({"demo/libdemo.so": library(*units)}))
    with Site(tmp_path / "home", PYTHONPATH=str(tmp_path / "copy")) as site:
        assert "Newcomer" not in site.run("measure", tmp_path / "a.whl", "--json").stdout
        (table,) = (tmp_path / "copy").rglob("signatures.toml")
        table.write_text(f"{table.read_text()}\n[Newcomer]\nkernels = ['newcomer::']\n")
        assert "Newcomer" in site.run("measure", tmp_path / "a.whl", "--json").stdout


@pytest.mark.parametrize("size", [100_000, 5 * MB])
def test_damage_to_the_last_checksum_of_a_bzip2_stream_is_noticed(desk, size):
    data = bytearray(tarball({"a.bin": noise("a", size)}, "bz2"))
    data[-3] ^= 0xFF
    desk.run(f"check {desk.write('a.tar.bz2', data)} --max-download 1GB", 2)


def test_a_failed_check_plans_with_the_savings_that_advise_gives(desk):
    file = desk.write(named("1.0"), wheel_of())
    (result,) = desk.ask(f"check {file} --max-installed 50kB", 1)["results"]
    assert result["plan"] == desk.ask(f"advise {file} --size installed --target 50kB")["plan"]


def test_libraries_with_the_same_code_and_other_constants_are_no_twins(desk):
    def model(name):
        return library(host={"run": 50_000}, rodata=noise(name, MB))

    desk.write("old.whl", wheel({"en/libmodel.so": model("en")}))
    desk.write("new.whl", wheel({f"{name}/libmodel.so": model(name) for name in ("en", "de")}))
    assert desk.ask("diff old.whl new.whl")["causes"][0]["kind"] == "file_added"


def test_data_after_a_binary_is_no_empty_space_in_a_wheel_that_is_stored_plain(desk):
    files = {"demo/libdemo.so": library(host={"run": 50_000}) + noise("data", 5 * MB)}
    advice = desk.ask(f"advise {desk.write('a.whl', wheel(files, zipfile.ZIP_STORED))}")
    assert "remove_padding" not in [kind for kind, _, _ in savings(advice)]

"""Slimmed wheels install, and slimmed environments lose nothing."""

import base64
import csv
import hashlib
import json
import os
import resource
import subprocess
import sys
import zipfile

import pytest

from sizetrack import SizetrackError, slim
from sizetrack.cli import main
from sizetrack.remote.net.pip_config import uv_program
from tests.builders.archives import wheel
from tests.builders.gpu import fatbin, image
from tests.builders.linked import link
from tests.support.compilers import needs_program

pytestmark = needs_program("gcc")

NAME, SLIM_NAME = "demo-1.0-py3-none-any.whl", "demo-1.0-0slim90-py3-none-any.whl"
HOME = "demo-1.0.dist-info"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    fatbins = [fatbin(*(image(arch, {"k": 1_500_000}) for arch in ("sm_70", "sm_80", "sm_90")))]
    return link(tmp_path_factory.mktemp("library"), fatbins).read_bytes()


def entry(data):
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"sha256={digest},{len(data)}"


def package(library, name="demo", requires=""):
    home = f"{name}-1.0.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{requires}"
    files = {
        f"{name}/lib{name}.so": library,
        f"{name}/__init__.py": b"print('hello')\n" * 100,
        f"{home}/METADATA": metadata.encode(),
        f"{home}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    rows = "".join(f"{path},{entry(data)}\n" for path, data in files.items())
    return files | {f"{home}/RECORD": f"{rows}{home}/RECORD,,\n".encode()}


def install(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def assert_right_record(files):
    rows = csv.reader(files[f"{HOME}/RECORD"].decode().splitlines())
    expected = {path: "," if "RECORD" in path else entry(data) for path, data in files.items()}
    assert {path: ",".join(rest) for path, *rest in rows} == expected


@pytest.fixture
def original(tmp_path, library):
    (tmp_path / NAME).write_bytes(wheel(package(library), level=1))
    return tmp_path / NAME


def test_a_wheel_gets_a_tag_a_right_record_and_its_origin(original, tmp_path):
    (row,) = slim(original, "9.0", output=tmp_path / "out").files
    with zipfile.ZipFile(row.path) as new, zipfile.ZipFile(original) as old:
        files = {name: new.read(name) for name in new.namelist()}
        packed = [each.getinfo("demo/__init__.py").compress_size for each in (old, new)]
    assert_right_record(files)
    assert packed[0] == packed[1]
    assert row.path == str(tmp_path / "out" / SLIM_NAME)
    assert (row.download_bytes, row.installed_bytes) == (
        os.path.getsize(row.path),
        sum(map(len, files.values())),
    )
    assert b"Build: 0slim90\n" in files[f"{HOME}/WHEEL"]
    assert json.loads(files[f"{HOME}/sizetrack-slim.json"]) == {
        "kept": ["sm_90"],
        "originals": {NAME: hashlib.sha256(original.read_bytes()).hexdigest()},
    }


def test_the_same_input_gives_the_same_bytes_and_slimming_again_changes_nothing(original, tmp_path):
    first, second = (slim(original, "9.0", output=tmp_path / name).files[0] for name in "ab")
    slim(first.path, "9.0", output=tmp_path / "c")
    assert contents(tmp_path / "a") == contents(tmp_path / "b") == contents(tmp_path / "c")
    (dry,) = slim(original, "9.0", dry_run=True).files
    assert (dry.download_bytes, dry.installed_bytes) == (
        second.download_bytes,
        second.installed_bytes,
    )


def test_in_place_a_wheel_takes_its_new_name_and_keeps_its_first_origin(original, tmp_path):
    (row,) = slim(original, "8.0;9.0", in_place=True).files
    slim(row.path, "9.0", in_place=True)
    assert [path.name for path in tmp_path.iterdir()] == [SLIM_NAME]
    with zipfile.ZipFile(tmp_path / SLIM_NAME) as new:
        assert list(json.loads(new.read(f"{HOME}/sizetrack-slim.json"))["originals"]) == [NAME]


def test_nothing_else_is_written_over(original, tmp_path):
    with pytest.raises(SizetrackError, match="lies in the output folder"):
        slim(original, "9.0", output=tmp_path)
    install(tmp_path / "out", {SLIM_NAME: b"another"})
    with pytest.raises(SizetrackError, match="exists, and differs"):
        slim(original, "9.0", output=tmp_path / "out")
    assert contents(tmp_path / "out") == {SLIM_NAME: b"another"}


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-900], lambda data: data[:9000] + bytes(50) + data[9050:]]
)
def test_a_damaged_wheel_is_refused(original, tmp_path, damage):
    original.write_bytes(damage(original.read_bytes()))
    with pytest.raises(SizetrackError, match=r"Cannot slim .*(corrupt|than the archive says)"):
        slim(original, "9.0", output=tmp_path / "out")
    assert list(tmp_path.iterdir()) == [original]


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_with_dependencies_it_installs_from_the_folder_alone(library, pips, tmp_path, installer):
    pips.publish(NAME, wheel(package(library, requires="Requires-Dist: vendor==1.0\n")))
    pips.publish(
        "vendor-1.0-py3-none-any.whl", wheel(package(library, "vendor", "Requires-Dist: pure\n"))
    )
    pips.publish("pure-1.0-py3-none-any.whl", wheel(package(b"", "pure")))
    folder, target = tmp_path / "wheels", tmp_path / "target"
    assert (
        main(["slim", "demo==1.0", "--keep-arch=9.0", "--with-dependencies", f"--output={folder}"])
        == 0
    )
    program = (
        [sys.executable, "-m", "pip"] if installer == "pip" else [uv_program(), "--no-cache", "pip"]
    )
    options = [
        "--no-index",
        "-f",
        folder,
        "--target",
        target,
        *[f"--python={sys.executable}"] * (installer == "uv"),
    ]
    subprocess.run([*program, "install", "--quiet", *options, "demo==1.0"], check=True)
    sizes = {path.name: path.stat().st_size * 2 < len(library) for path in target.glob("*/*.so")}
    assert sizes == {"libdemo.so": True, "libvendor.so": True, "libpure.so": True}


def test_an_environment_is_slimmed_without_writing_through_a_link(library, tmp_path):
    site = install(tmp_path / "env/lib/site-packages", package(library))
    (site / "demo/libdemo.so").chmod(0o755)
    os.link(site / "demo/libdemo.so", tmp_path / "cached.so")
    before = contents(site)
    assert slim(tmp_path / "env", "9.0", dry_run=True).files[0].installed_saving > 2_900_000
    assert contents(site) == before
    slim(tmp_path / "env", "9.0", in_place=True)
    assert_right_record(after := contents(site))
    assert (tmp_path / "cached.so").read_bytes() == library != after["demo/libdemo.so"]
    assert (site / "demo/libdemo.so").stat().st_mode & 0o777 == 0o755
    assert slim(tmp_path / "env", "9.0", in_place=True).files == []
    assert contents(site) == after


@pytest.mark.parametrize("part", ["demo", "demo/libdemo.so"])
def test_a_part_of_an_environment_keeps_its_record_right(library, tmp_path, part):
    site = install(tmp_path / "site-packages", package(library))
    slim(site / part, "9.0", in_place=True)
    assert_right_record(contents(site))
    assert f"{HOME}/sizetrack-slim.json" in contents(site)


def test_a_folder_can_be_copied_slimmed(library, tmp_path):
    site = install(tmp_path / "site", package(library))
    slim(site, "9.0", output=tmp_path / "out")
    assert contents(site) == package(library)
    assert_right_record(copy := contents(tmp_path / "out/site"))
    assert len(copy["demo/libdemo.so"]) < len(library) / 2


def test_a_run_that_was_killed_before_its_record_is_finished_by_the_next(library, tmp_path):
    site = install(tmp_path / "site", package(library))
    slim(site, "9.0", in_place=True)
    finished = contents(site)
    stale = finished[f"{HOME}/RECORD"].replace(
        entry(finished["demo/libdemo.so"]).encode(), entry(library).encode()
    )
    install(site, {f"{HOME}/RECORD": stale, "demo/.sizetrack-99999999-0123abcd.tmp": b"half"})
    slim(site, "9.0", in_place=True)
    assert contents(site) == finished


@pytest.mark.slow
def test_a_full_disk_leaves_the_library_as_it_was(library, tmp_path):
    site = install(tmp_path / "site", package(library))
    done = subprocess.run(
        [sys.executable, "-m", "sizetrack", "slim", site, "--keep-arch=9.0", "--in-place"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert_right_record(files := contents(site))
    assert files["demo/libdemo.so"] == library


def test_two_links_of_one_name_are_not_written_to_one_place(library, tmp_path):
    for number in "12":
        install(tmp_path / number, {f"libx.so.{number}": library})
        (tmp_path / number / "libx.so").symlink_to(f"libx.so.{number}")
    with pytest.raises(SizetrackError, match="the same name"):
        slim([tmp_path / "1/libx.so", tmp_path / "2/libx.so"], "9.0", output=tmp_path / "out")


def test_two_addresses_of_one_name_are_not_written_to_one_place(library, index, tmp_path, capfd):
    index.answer = lambda request: request.reply(200, library + request.path.encode())
    urls = [f"{index.url}/{variant}/libx.so" for variant in ("cu126", "cu130")]
    assert main(["slim", *urls, "--keep-arch", "9.0", "--output", str(tmp_path / "out")]) == 2
    assert "the same name" in capfd.readouterr().err


def test_a_library_that_is_named_with_its_link_counts_once(library, tmp_path):
    install(tmp_path, {"libx.so.1": library})
    (tmp_path / "libx.so").symlink_to("libx.so.1")
    (row,) = slim(sorted(tmp_path.iterdir()), "9.0", in_place=True).files
    assert row.installed_saving == len(library) - (tmp_path / "libx.so").stat().st_size

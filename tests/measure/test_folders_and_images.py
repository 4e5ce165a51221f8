import gzip
import hashlib
import json
import os

import pytest

from sizetrack import compare, measure_file
from sizetrack.cli import main
from sizetrack.errors import UnreadableError
from tests.builders.archives import demo_wheel, measure, report, tarball, wheel
from tests.builders.gpu import Unit, code, library, mangled

OLD, NEW = (
    library(Unit("ops", {mangled("demo::add"): 9000}, archs))
    for archs in (["sm_70"], ["sm_70", "sm_80"])
)
LAYERS = [
    {"lib/libdemo.so": OLD, "etc/gone": b"12", "tmp/a/b": b"345", "opt/x": b"6", "kept": b"7"},
    {"./lib/libdemo.so": NEW, "etc/.wh.gone": b"", ".wh.tmp": b"", "opt/.wh..wh..opq": b""},
    {"opt/y": b"89"},
]


def paths(found):
    return {each.path.removeprefix("./"): each.bytes for each in (*found.binaries, *found.files)}


def docker_image(layers, codec=""):
    files = {f"{number}/layer.tar": tarball(layer) for number, layer in enumerate(layers)}
    return tarball(files | {"manifest.json": json.dumps([{"Layers": [*files]}]).encode()}, codec)


def oci_image(layers, codec="", **others):
    """`others` has the layers for more processors."""
    files = {"oci-layout": b"{}"}

    def add(data):
        digest = hashlib.sha256(data).hexdigest()
        files[f"blobs/sha256/{digest}"] = data
        return {"digest": f"sha256:{digest}"}

    def image(cpu, layers):
        manifest = {"layers": [add(gzip.compress(tarball(layer))) for layer in layers]}
        platform = {"os": "linux", "architecture": cpu}
        return add(json.dumps(manifest).encode()) | {"platform": platform}

    index = {"manifests": [image(*each) for each in ({"amd64": layers} | others).items()]}
    return tarball(files | {"index.json": json.dumps(index).encode()}, codec)


def test_a_folder_counts_each_file_once_and_follows_no_link(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libdemo.so").write_bytes(NEW)
    os.link(tmp_path / "lib/libdemo.so", tmp_path / "lib/same.so")
    (tmp_path / "soft.so").symlink_to("lib/libdemo.so")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    found = measure_file(tmp_path)
    assert paths(found) == {"lib/libdemo.so": len(NEW)}
    causes = compare(report({"lib/libdemo.so": OLD}), found, size="installed").causes
    assert (causes[0].kind, causes[0].subject) == ("arch_added", "sm_80")


@pytest.mark.parametrize("codec", ["", "gz"])
@pytest.mark.parametrize("image", [docker_image, oci_image])
def test_an_images_layers_are_measured_as_they_would_be_merged(image, codec):
    data = image(LAYERS, codec)
    found = measure(data, "image.tar")
    assert paths(found) == {"lib/libdemo.so": len(NEW), "kept": 1, "opt/y": 2}
    assert found.gpu_archs == {"sm_70", "sm_80"}
    assert found.download_bytes == len(data)
    assert found.overhead_bytes >= 0
    assert any("replace or delete" in warning for warning in found.warnings)


def test_an_image_that_lacks_a_layer_is_refused():
    manifest = json.dumps([{"Layers": ["0/layer.tar", "1/layer.tar"]}]).encode()
    with pytest.raises(UnreadableError, match="missing layer"):
        measure(tarball({"0/layer.tar": tarball({}), "manifest.json": manifest}), "image.tar")


@pytest.mark.parametrize("pack", [tarball, wheel])
def test_an_archive_of_wheels_is_refused_by_their_names(pack):
    with pytest.raises(UnreadableError, match=r"holds other archives \(dist/demo\.whl\)"):
        measure(pack({"dist/demo.whl": demo_wheel(), "README": b"hello"}), "artifacts")


def test_a_package_that_ships_an_archive_is_measured_with_a_warning():
    found = report({"demo/libdemo.so": OLD, "demo/data.zip": code("data", 50_000)})
    assert "unopened: demo/data.zip" in found.warnings[0]


def test_a_layer_without_tars_end_blocks_is_read():
    layer = tarball({"kept": b"x" * 512})[:1024]
    manifest = json.dumps([{"Layers": ["0/layer.tar"]}]).encode()
    image = tarball({"0/layer.tar": layer, "manifest.json": manifest})
    assert paths(measure(image, "image.tar")) == {"kept": 512}


def test_one_platform_of_several_is_chosen(tmp_path, capsys):
    path = tmp_path / "image.tar"
    path.write_bytes(oci_image([{"intel": b"1"}], arm64=[{"arm": b"22"}]))
    with pytest.raises(UnreadableError, match="--platform"):
        measure_file(path)
    for platform, size in (("linux/amd64", 1), ("linux/arm64", 2), ("manylinux2014_aarch64", 2)):
        assert main(["measure", str(path), "--platform", platform, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["installed_bytes"] == size

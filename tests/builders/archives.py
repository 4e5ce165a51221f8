"""Wheels, tarballs and conda packages, and reports on them."""

import io
import tarfile
import tempfile
import zipfile
from pathlib import Path

import zstandard
from msgspec import structs

from sizetrack import measure_file
from tests.builders.gpu import Unit, library, mangled


def wheel(files, compression=zipfile.ZIP_DEFLATED, level=None):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression, level)
    return data.getvalue()


def tarball(files, codec="", links=None):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{'' if codec == 'zst' else codec}") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
        for name, target in (links or {}).items():
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            archive.addfile(info)
    return zstandard.compress(data.getvalue()) if codec == "zst" else data.getvalue()


def conda_package(files, index=b"{}", links=None):
    parts = {
        "metadata.json": b'{"conda_pkg_format_version": 2}',
        "info-demo.tar.zst": tarball({"info/index.json": index}, "zst"),
        "pkg-demo.tar.zst": tarball(files, "zst", links),
    }
    return wheel(parts, zipfile.ZIP_STORED)


def measure(data, filename="demo-1.0-py3-none-any.whl", trials=False, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "build")
        path.write_bytes(data)
        return measure_file(path, filename=filename, trials=trials, **options)


def report(files, **options):
    return measure(wheel(files), **options)


def thinned(report):
    """As retention leaves it."""
    binaries = [structs.replace(binary, detail=None) for binary in report.binaries]
    return structs.replace(report, files=None, binaries=binaries)


def demo_wheel(
    *, archs=("sm_70", "sm_75"), gpu=40_000, host=20_000, cudnn=0, commit="", extra=None
):
    """A wheel with one library, whose parts can each be made to grow."""
    units = [Unit("ops", {mangled("demo::add"): gpu}, archs)]
    units += [Unit("conv", {mangled("cudnn::conv"): cudnn}, archs)] * bool(cudnn)
    files = {"demo/libdemo.so": library(*units, host={mangled("demo::run"): host})}
    return wheel(files | {"demo/version.py": f"git_version = '{commit}'\n"} | (extra or {}))

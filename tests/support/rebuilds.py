"""Remedies that nvcc and g++ can carry out: each as a build before, and the same one after."""

import os
import zipfile
from dataclasses import dataclass

from sizetrack import advise
from tests.builders.archives import measure, wheel
from tests.support.compilers import (
    FOLDER,
    LZ4,
    PLAIN,
    SM_80,
    SM_90,
    ZSTD,
    both,
    build,
    compiled,
    link,
    run,
)

# Sizes move in pages of 4 KiB, so the smaller savings show only with more kernels.
MORE = (f"-DKERNELS={os.environ['KERNELS']}",) if "KERNELS" in os.environ else ()
ARCHS = (SM_80, SM_90, *MORE)
PTX = "-gencode=arch=compute_90,code=compute_90"


def cuda(*flags, link_flags=(), **more):
    return lambda: wheel(build("nvcc", both(*flags) | more, *link_flags))


def host(*flags, link_flags=(), compression=zipfile.ZIP_DEFLATED):
    sources = dict.fromkeys(("core", "extra"), flags)
    return lambda: wheel(build("g++", sources, *link_flags), compression)


def copies(*suffixes):
    def make():
        ((path, data),) = build("g++", {"core": ()}).items()
        return wheel({path + suffix: data for suffix in suffixes})

    return make


def separable(slim):
    def make():
        objects = [compiled("nvcc", name, (*ARCHS, "-rdc=true")) for name in both()]
        run(
            "nvcc",
            *ARCHS,
            "-dlink",
            "-Xcompiler=-fPIC",
            "--cudadevrt=none",
            *objects,
            "-o",
            "dlink.o",
        )
        if slim:
            options = (
                "--remove-relocations",
                ".nvFatBinSegment",
                "--remove-section",
                "__nv_relfatbin",
            )
            for each in objects:
                run("objcopy", *options, each, each.with_suffix(".slim"))
            objects = [each.with_suffix(".slim") for each in objects]
        return wheel(link([*objects, FOLDER / "dlink.o"]))

    return make


@dataclass(frozen=True)
class Rebuild:
    title: str
    kind: str
    before: object
    after: object
    subject: str = ""
    needs_nvcc: bool = True

    def savings(self):
        """Installed and download bytes: as advised, and as rebuilt."""
        old, new = measure(self.before(), trials=True), measure(self.after())
        (remedy,) = (
            each
            for each in advise(old).advice
            if (each.kind, each.subject) == (self.kind, self.subject)
        )
        rebuilt = old.installed_bytes - new.installed_bytes, old.download_bytes - new.download_bytes
        return (remedy.installed_saving, remedy.download_saving), rebuilt


_PLAIN, _LZ4, _ZSTD = (cuda(*ARCHS, *flags) for flags in (PLAIN, LZ4, ZSTD))
REBUILDS = [
    Rebuild("Drop sm_90", "drop_arch", _PLAIN, cuda(SM_80, *MORE, *PLAIN), "sm_90"),
    Rebuild("Drop PTX", "drop_ptx", cuda(*ARCHS, PTX, *PLAIN), _PLAIN),
    Rebuild("`-compress-all`", "compress_fatbins", _PLAIN, cuda(*ARCHS, "-Xfatbin=-compress-all")),
    Rebuild("Plain to size mode", "compress_for_size", _PLAIN, _ZSTD),
    Rebuild("LZ4 to size mode", "compress_for_size", _LZ4, _ZSTD),
    Rebuild("Drop `-lineinfo`", "drop_gpu_debug_info", cuda(*ARCHS, *PLAIN, "-lineinfo"), _PLAIN),
    Rebuild("Drop `-lineinfo`, LZ4", "drop_gpu_debug_info", cuda(*ARCHS, *LZ4, "-lineinfo"), _LZ4),
    Rebuild(
        "Instantiate once", "instantiate_once", cuda(*ARCHS, *PLAIN, again=(*ARCHS, *PLAIN)), _PLAIN
    ),
    Rebuild("Remove `__nv_relfatbin`", "drop_relocatable_code", separable(False), separable(True)),
    Rebuild("Strip", "strip", host("-g"), host("-g", link_flags=["-s"]), needs_nvcc=False),
    Rebuild(
        "Page size of 4 KiB",
        "remove_padding",
        host(link_flags=["-Wl,-z,max-page-size=0x200000"]),
        host(),
        needs_nvcc=False,
    ),
    Rebuild(
        "Deflate the archive",
        "deflate_archive",
        host(compression=zipfile.ZIP_STORED),
        host(),
        needs_nvcc=False,
    ),
    Rebuild(
        "Remove a copy",
        "remove_duplicates",
        copies("", ".1"),
        copies(""),
        needs_nvcc=False,
    ),
]

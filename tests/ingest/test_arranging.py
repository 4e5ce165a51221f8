"""Which files share a series, and in what order. Each list is one series, oldest first."""

import random
from collections import defaultdict
from datetime import UTC, datetime

import pytest

from sizetrack.naming.arranging import arrange
from sizetrack.naming.filenames import parse_name
from sizetrack.naming.published import Published

NOW = datetime(2026, 1, 1, tzinfo=UTC)
PY = "cp312-cp312"
LINUX = f"{PY}-linux_x86_64.whl"


def each(pattern, *values):
    return [pattern.format(*str(value).split()) for value in values]


def nights(version, *days):
    return each(f"pkg-{version}.dev202511{{:0>2}}-{LINUX}", *days)


def tagged(*values):
    return each(f"pkg-{{}}-{PY}-{{}}_x86_64.whl", *values)


FEEDS = {
    "TheRock": {
        f"nightly rocm7-{family.lower().replace('-', '.')}": each(
            f"v2/{family}/pkg-2.9.0+rocm{{}}-{LINUX}",
            *("7.9.0rc20250930", "7.10.0a20251124", "7.11.0a20251125"),
        )
        for family in ("gfx1151", "gfx950")
    },
    "a counter after the plus": {
        "nightly default": each(
            f"pkg-3.0.0.dev0+{{}}-{LINUX}", "999.gffffabc", "1164.g1234abc", "1170.g0000abc"
        )
    },
    "versioneer": {
        "nightly default": each(f"pkg-{{}}-{LINUX}", "1.0+9.gffffabc", "1.0+10.g1234abc")
    },
    "xformers": {
        "nightly default": each(
            f"pkg-0.0.33+{{}}-{LINUX}", "c159edc0.d20250906", "0a59edc0.d20250907"
        ),
        "release cu118": each(
            f"cu118/pkg-{{}}-{LINUX}", "0.0.22.post4+cu118", "0.0.22.post7+cu118"
        ),
    },
    "triton": {
        "nightly default": each(f"pkg-{{}}-{LINUX}", "3.0.0+45fff310c8", "3.0.0+git9018a9d")
    },
    "releases with their commit": {
        "release rocm6.4.1": each(
            f"pkg-{{}}+rocm6.4.1.git{{}}-{LINUX}", "2.6 1ded221d", "2.7 2abc221d"
        )
    },
    "flash-attention and PyG": {
        f"release {local.lower()}": each(
            f"download/v{{0}}/pkg-{{0}}+{local}-{LINUX}", "2.8.2", "2.8.3"
        )
        for local in (
            *("cu12torch2.8cxx11abiTRUE", "cu12torch2.8cxx11abiFALSE", "cu12torch2.7cxx11abiFALSE"),
            *("pt28cu128", "pt28cpu", "cpuavx2"),
        )
    },
    "JAX": {
        f"release cu11-{cudnn}": each(f"cuda11/pkg-{{}}+cuda11.{cudnn}-{LINUX}", "0.3.24", "0.3.25")
        for cudnn in ("cudnn805", "cudnn82")
    },
    "vLLM": {
        f"nightly {variant or 'default'}": each(
            f"{{1}}b3ba30d84bdf/pkg-{{0}}+g{{1}}{'.' * bool(variant)}{variant}"
            "-cp38-abi3-{2}_x86_64.whl",
            *("0.11.1rc8.dev9 f39e5945d manylinux1", "0.11.1rc8.dev14 aa384b3c0 manylinux_2_35"),
        )
        for variant in ("", "cu130")
    },
    "RAPIDS": {
        "nightly cu12": each(
            "rapidsai-wheels-nightly/simple/pkg-cu12/{0}/pkg_cu12-{0}-py3-none-manylinux_2_28_x86_64.whl",
            *("26.6.0a99", "26.6.0a383", "26.12.0a568.post261026052714"),
        ),
        "release cu12": each(
            "linux-64/pkg-{}-cuda12_py311_{}.conda",
            "25.4.0 250409_7c7c1fbb",
            "25.6.0 250605_ab7c1fb0",
        ),
    },
    "ONNX Runtime": {
        "nightly default": each(
            f"pkg-1.19.0.dev{{}}-{LINUX}", 20240531001, 20240531002, 20240601001
        ),
        "release cu12": each("download/v{0}/pkg-linux-x64-gpu-cuda12-{0}.tgz", "1.9.0", "1.18.1"),
    },
    "TensorFlow": {
        "nightly default": each(
            f"packages/{{}}/pkg-{{}}-{LINUX}",
            *("ab/0c/77f3e0c1d2b3 2.11.0.dev20220904", "9e/fd/aa03e0c1d2b4 2.12.0.dev20221020"),
        ),
        "release default": [
            "libpkg/libpkg-gpu-linux-x86_64-2.14.0.tar.gz",
            "versions/2.18.0/libpkg-gpu-linux-x86_64.tar.gz",
        ],
    },
    "Paddle": {
        f"release cu{cuda}": each(
            f"{{0}}/linux-gpu-cuda-mkl/pkg_gpu-{{0}}.post{cuda}-{LINUX}", "2.5.2", "2.6.0"
        )
        for cuda in (112, 118)
    },
    "llama-cpp-python": {
        f"release {variant}": each(
            f"download/v{{0}}-{variant}/pkg-{{0}}-{LINUX}", "0.3.4", "0.3.10"
        )
        for variant in ("cu121", "cu124", "cpu")
    },
    "mmcv, with a matrix that slides": {
        "release cu118-torch2.0.0": each(f"cu118/torch2.0.0/pkg-{{}}-{LINUX}", "2.0"),
        "release cu118-torch2.1.0": each(f"cu118/torch2.1.0/pkg-{{}}-{LINUX}", "2.0", "2.1"),
        "release cu118-torch2.2.0": each(f"cu118/torch2.2.0/pkg-{{}}-{LINUX}", "2.1"),
    },
    "conda": {
        "release cu121": each(
            "linux-64/pkg-{}-py3.12_cuda12.1_cudnn{}_0.tar.bz2", "2.3.0 8.9.2", "2.5.1 9.1.0"
        ),
        "release cu124": each("linux-64/pkg-{}-py3.12_cuda12.4_cudnn9.1.0_0.tar.bz2", "2.5.1"),
        "release cpu-mkl": each(
            "linux-64/pkg-{}-cpu_mkl_py312_h{}.conda", "2.5 1111111_100", "2.5 2222222_101"
        ),
        "release cpu-generic": each(
            "linux-64/pkg-{}-cpu_generic_py312_h{}.conda", "2.5 3333333_0", "2.6 4444444_0"
        ),
    },
    "conda builds that differ by hash alone": {
        f"release h{digit * 7}": each(f"linux-64/pkg-{{}}-py312h{digit * 7}_0.conda", "1.0", "1.1")
        for digit in "ab"
    },
    "two tags side by side, which both drift": {
        "release manylinux_2_12": tagged("1 manylinux2010", "2 manylinux2014", "3 manylinux_2_17"),
        "release manylinux_2_28": tagged(
            "1 manylinux_2_28", "2 manylinux_2_34", "3 manylinux_2_34"
        ),
    },
    "a tag that only drifts": {
        "release default": tagged("1 linux", "2 manylinux1", "3 manylinux2014", "4 manylinux_2_28")
    },
    "a second tag joins": {
        "release default": tagged("1 manylinux2014", "2 manylinux2014"),
        "release manylinux_2_28": tagged("2 manylinux_2_28"),
    },
    "the survivor of two tags is the main line": {
        "release manylinux_2_5": tagged("1 manylinux1", "2 manylinux1"),
        "release default": tagged(*(f"{version} manylinux2014" for version in range(2, 9))),
    },
    "nightlies by their folder": {
        "nightly cu126": each(f"whl/nightly/cu126/pkg-2025.{{}}+cu126-{LINUX}", "11.9", "11.24"),
        "nightly cu128": each(f"whl/nightly/cu128/pkg-1.0.{{}}-{LINUX}", 9, 10),
    },
    "a release that strayed into a nightly folder": {
        "nightly default": [f"nightly/pkg-1.1a5-{LINUX}"],
        "release default": [f"nightly/pkg-1.0-{LINUX}"],
    },
    "one name in dated folders": {
        "nightly default": each(f"{{}}/pkg-0.0.dev0-{LINUX}", "2025-11-09", "2025-11-24")
    },
    "from dated to undated, and back": {
        "nightly default": [
            *each(f"pkg-1.0.dev{{}}-{LINUX}", 5, 20251101, 20251102),
            *each(f"pkg-1.1.dev{{}}-{LINUX}", 3, 12),
            *nights("1.2", 20),
        ]
    },
    "two branches": {"nightly 1.x": nights("1.9", 1, 3, 5), "nightly default": nights("2.0", 2, 4)},
    "a version bump, with both built that night": {
        "nightly default": nights("2.1", 1, 2) + nights("2.2", 2, 3)
    },
    "a branch is cut from the main line": {
        "nightly default": nights("2.1", 1, 9) + nights("2.2", 10, 11) + nights("2.3", 12),
        "nightly 2.1.x": nights("2.1", 10, 11, 12),
    },
    "a second branch is cut": {
        "nightly default": nights("2.0", 1, 2) + nights("2.1", 3, 4),
        "nightly 2.0.x": nights("2.0", 3, 4),
        "nightly 1.x": nights("1.9", 1, 2),
    },
    "a bump that was taken back": {
        "nightly default": nights("2.9", 1) + nights("3.0", 2) + nights("2.9", 3, 4, 5)
    },
    "two branches that are dated after the plus": {
        f"nightly {name}": each(f"pkg-{version}.dev{{0}}+gabc123{{0}}.d2025110{{0}}-{LINUX}", 1, 2)
        for name, version in (("default", "2.0"), ("1.x", "1.9.1"))
    },
    "archives with a pre-release": {
        "nightly default": each("pkg-0.14.0-dev.{}-linux-x64.zip", "999+eeab12cd3", "1000+01ab12c"),
        "release default": each("pkg-1.0.0{}-linux-x64.zip", "-beta.1", "-rc.1", ".0"),
    },
    "archives for two levels of CPU": {
        "release default": each("pkg-{}-x86_64-unknown-linux-gnu.zip", "1.0", "1.1"),
        "release v3": each("pkg-{}-x86_64_v3-unknown-linux-gnu.zip", "1.0", "1.1"),
    },
    "folders that differ by another package's version": {
        f"release pt24cpu-{torch}": each(f"torch-{torch}+cpu/pkg-{{}}+pt24cpu-{LINUX}", 1, 2)
        for torch in ("2.4.0", "2.4.1")
    },
    "a folder for each year, month and day": {
        "nightly default": each(f"nightly/2025/{{}}/pkg-1.0.dev0-{LINUX}", "9/30", "11/02")
    },
    "three branches": {
        "nightly default": nights("2.0", 1, 2),
        "nightly 1.x": nights("1.9", 1, 2),
        "nightly 1.8.x": nights("1.8", 1, 2),
    },
}


def series_of(paths):
    names = arrange([Published(parse_name(path)) for path in paths])
    found = defaultdict(list)
    for name, path in zip(names, paths, strict=True):
        found[tuple(name.series_key.values())].append((name.position(NOW), path))
    return sorted(
        (f"{key[1]} {key[2]}", [path for _, path in sorted(files)]) for key, files in found.items()
    )


@pytest.mark.parametrize("feed", FEEDS)
def test_a_feed_falls_into_its_series_in_whatever_order_it_is_listed(feed):
    paths = [path for series in FEEDS[feed].values() for path in series]
    for seed in range(3):
        random.Random(seed).shuffle(paths)
        assert series_of(paths) == sorted(FEEDS[feed].items())


@pytest.mark.parametrize("seed", range(60))
def test_files_that_are_side_by_side_never_share_a_series(seed):
    draw = random.Random(seed)
    paths = {
        f"{draw.choice(['', 'avx/', 'sse/torch2.1/'])}pkg-{draw.randint(1, 6)}"
        f"{draw.choice(['', '+mkl', '+blas.omp'])}-{PY}"
        f"-manylinux_2_{draw.choice([17, 28, 34])}_x86_64.whl"
        for _ in range(draw.randint(2, 30))
    }
    for _, files in series_of(sorted(paths)):
        versions = [parse_name(path).version for path in files]
        assert len(versions) == len(set(versions))

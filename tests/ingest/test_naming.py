import random
from datetime import UTC, datetime

import pytest

from ingest.storage.placing import name_of
from sizetrack.model.report import BuildFacts
from sizetrack.naming.filenames import Name, parse_name


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (
            "torch-1.7.0+cu110-cp38-cp38-linux_x86_64.whl",
            "torch release cu110 cp38 linux x86_64 whl",
        ),
        (
            "whl/cu102/torch-1.7.0-cp37-cp37m-linux_x86_64.whl",
            "torch release cu102 cp37 linux x86_64 whl",
        ),
        (
            "torch-2.9.0.dev20250701+cpu.cxx11.abi-cp313-cp313t-manylinux_2_28_aarch64.whl",
            "torch nightly cpu.cxx11.abi cp313t linux aarch64 whl",
        ),
        (
            "torch-2.5.0+rocm6.2-cp312-cp312-linux_x86_64.whl",
            "torch release rocm6.2 cp312 linux x86_64 whl",
        ),
        (
            "mxnet_cu110-2.0.0b20210223-py2.py3-none-manylinux2014_x86_64.whl",
            "mxnet nightly cu110 py3 linux x86_64 whl",
        ),
        (
            "mxnet_cu100mkl-1.5.1-py3-none-win_amd64.whl",
            "mxnet release cu100mkl py3 windows x86_64 whl",
        ),
        (
            "cupy_cuda12x-13.0.0rc1-cp39-cp39-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
            "cupy release cu12x cp39 linux x86_64 whl",
        ),
        (
            "cupy_rocm_7_0-14.0.0-cp312-cp312-manylinux2014_x86_64.whl",
            "cupy release rocm7.0 cp312 linux x86_64 whl",
        ),
        (
            "jax_cuda12_plugin-0.8.1.dev20251104-cp312-cp312-manylinux_2_27_x86_64.whl",
            "jax-plugin nightly cu12 cp312 linux x86_64 whl",
        ),
        (
            "vllm-0.11.1rc8.dev14+gaa384b3c0.cu130-cp38-abi3-manylinux1_x86_64.whl",
            "vllm nightly cu130 abi3 linux x86_64 whl",
        ),
        (
            "rapidsai-wheels-nightly/simple/x/1/libcudf_cu12-26.6.0a383-py3-none-manylinux_2_28_x86_64.whl",
            "libcudf nightly cu12 py3 linux x86_64 whl",
        ),
        (
            "numpy-2.3.2-cp313-cp313t-musllinux_1_2_x86_64-x86_64_v3.whl",
            "numpy release x86_64_v3 cp313t musllinux x86_64 whl",
        ),
        (
            "numpy-2.3.2-1-cp313-cp313-macosx_14_0_arm64.whl",
            "numpy release default cp313 macos aarch64 whl",
        ),
        ("cuda_core-0.7.0-py3-none-any.whl", "cuda-core release default py3 any any whl"),
        (
            "libtorch-shared-with-deps-2.1.0.dev20230601+cpu.zip",
            "libtorch-shared-with-deps nightly cpu any any any zip",
        ),
        (
            "libtorch-win-shared-with-deps-2.1.0+cu121.zip",
            "libtorch-win-shared-with-deps release cu121 any windows any zip",
        ),
        (
            "linux-64/pytorch-1.10.0-cuda110py39h5cf7045_0.tar.bz2",
            "pytorch release cu110 cp39 linux x86_64 tar.bz2",
        ),
        (
            "osx-arm64/pytorch-2.5.1-cpu_generic_py312h99d64c8_8.conda",
            "pytorch release cpu cp312 macos aarch64 conda",
        ),
    ],
)
def test_a_name_gives_its_series(path, expected):
    assert " ".join(parse_name(path).series_key.values()) == expected


@pytest.mark.parametrize(
    "name",
    [
        "numpy-2.3.2-variants.json",
        "libtorch-shared-with-deps-latest.zip",
        "index.html",
        "a-1-py3-none-any.whl.metadata",
    ],
)
def test_what_is_no_build_has_no_name(name):
    assert parse_name(name) is None


def test_an_unlabelled_wheel_takes_its_variant_from_its_version_file():
    unlabelled, labelled = (
        "torch-2.0-cp38-cp38-linux_x86_64.whl",
        "torch-2.0+cpu-cp38-cp38-linux_x86_64.whl",
    )
    assert [name_of(name, BuildFacts(cuda="11.7")).variant for name in (unlabelled, labelled)] == [
        "cu117",
        "cpu",
    ]


@pytest.mark.parametrize(
    ("channel", "versions"),
    [
        ("release", ["1.2", "1.9.1", "1.10.0a1", "1.10.0rc2", "1.10.0", "1.10.0.post1", "2026.1"]),
        ("nightly", ["2.1.0.dev20230601", "2.0.1.dev20230602", "2.1.0.dev20230603"]),
        ("nightly", ["0.11.1rc8.dev9", "0.11.1rc8.dev14", "0.11.2.dev1"]),
    ],
)
def test_builds_sort_by_their_own_date_and_version_and_not_by_upload(channel, versions):
    uploads = random.Random(1)
    places = [
        Name("demo", v, listed_as=channel).position(
            datetime(2026, 1, uploads.randint(1, 28), tzinfo=UTC)
        )
        for v in versions
    ]
    assert places == sorted(set(places))

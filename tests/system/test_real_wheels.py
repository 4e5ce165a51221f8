"""Published wheels, from the package index through to their explanation."""

import json

import pytest

VARIANTS = ["cu102", "cu110", "cu111"]
INSTALLED = [247_958_944, 286_048_682, 327_588_857]


@pytest.mark.real_wheels
def test_cupy_is_tracked_measured_and_explained(site):
    packages = [f"cupy-cuda{variant[2:]}" for variant in VARIANTS]
    site.run("track", "cupy", "--package", *packages, "--match", "*-8.2.0-cp38-*linux*")
    assert "3 new builds" in site.run("sync").stdout
    assert "0 new builds" in site.run("sync").stdout
    site.serve()
    builds = {build["variant"]: build for build in site.api("builds/")["results"]}
    assert [builds[variant]["installed_bytes"] for variant in VARIANTS] == INSTALLED

    def causes(old, new):
        found = site.api("compare/", old=builds[old]["id"], new=builds[new]["id"])["causes"]
        return {(cause["kind"], cause["subject"]): cause["installed_delta"] for cause in found}

    first, second = causes("cu102", "cu110"), causes("cu110", "cu111")
    assert (first["arch_added", "sm_80"], first["arch_added", "compute_80"]) == (
        21_020_216,
        24_271_784,
    )
    assert ("arch_removed", "compute_30") in first
    assert (sum(first.values()), sum(second.values())) == (38_089_738, 41_540_175)
    assert second["gpu_compression", ""] > 0.9 * 41_540_175


@pytest.mark.real_wheels
@pytest.mark.parametrize(
    ("version", "day", "count", "size"),
    [("1.13.1", "2022-12-20", 8, 1_784_846_936), ("2.0.0", "2023-03-20", 24, 2_301_520_012)],
)
def test_torchs_footprint_is_what_pip_would_have_downloaded(site, version, day, count, size):
    """Of cmake 3.26.0, pip takes the manylinux2014 wheel: 901,259 bytes more than the 2010 one.

    It would build lit 16.0.0 from its sdist, so that has no size. 15.0.6 must not stand in.
    """
    target = "--python", "3.10", "--platform", "manylinux_2_28_x86_64", "--as-of", day
    found = json.loads(site.run("footprint", f"torch=={version}", *target, "--json").stdout)
    assert (len(found["packages"]), found["download_bytes"]) == (count, size)


@pytest.mark.real_wheels
@pytest.mark.parametrize(
    ("release", "path", "expanded"),
    [  # as clang-offload-bundler unpacks it, and as the compiler's own table of images has it
        ("bitsandbytes==0.50.2", "rocm64.so", {"gfx90a": 899_480, "gfx1201": 1_024_744}),
        ("dpnp==0.20.0", "_tensor_impl.cpython-314-x86_64-linux-gnu.so", {"spirv": 19_138_176}),
    ],
)
def test_other_vendors_code_is_read_by_target(site, release, path, expanded):
    target = "--python", "3.14", "--platform", "linux"
    found = json.loads(site.run("measure", release, *target, "--json").stdout)
    (archs,) = (binary["archs"] for binary in found["binaries"] if binary["path"].endswith(path))
    assert {arch: archs[arch]["expanded_bytes"] for arch in expanded} == expanded
    assert found["warnings"] == []

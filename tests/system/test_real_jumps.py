"""Real jumps with known causes, through the command, the compare page and a Slack message.

The truths are model-labelled, from zip listings and binutils. `ALL_REAL_WHEELS=1` adds the pairs
that take 1.7 GB to download.
"""

import html
import json
import os

import pytest
import requests

from benchmarks.common import real_wheel

pytestmark = pytest.mark.real_wheels
large = pytest.mark.skipif(not os.environ.get("ALL_REAL_WHEELS"), reason="set ALL_REAL_WHEELS=1")


def jump(name, old, new, *phrases, never=(), python="3.11", platforms=None, marks=large):
    wheels = [(name, version, python, platforms) for version in (old, new)]
    return pytest.param(wheels, phrases, never, id=f"{name}-{new}", marks=marks)


JUMPS = [
    jump(
        "cuda-cccl",
        *("0.1.3.2.0.dev128", "0.1.3.2.0.dev271"),
        "cu13 build of libcccl.c.parallel (+1.85 MB) was added",
        never=["sm_52", "cu12 build"],
        python="3.12",
        marks=(),
    ),
    jump(
        "pyiceberg-core",
        *("0.4.0", "0.5.1"),
        "the Rust crates datafusion* (+12.6 MB), arrow* (+11.4 MB) and sqlparser (+4.15 MB)",
        marks=(),
    ),
    jump("wandb", "0.21.1", "0.21.2", "envoyproxy/go-control-plane (-3.70 MB)", marks=()),
    jump(
        "mlx",
        *("0.26.3", "0.26.5"),
        "mlx.metallib (-97.5 MB)",
        "moved to the new dependency mlx-metal",
        python="3.12",
        platforms=["macosx_14_0_arm64"],
        marks=(),
    ),
    jump(
        "bitsandbytes",
        *("0.44.1", "0.45.0"),
        "8 nocublaslt builds of libbitsandbytes (-198 MB) were removed",
        "cuda126 build of libbitsandbytes (+25.3 MB) was added",
    ),
    jump(
        "bitsandbytes",
        *("0.45.5", "0.46.0"),
        "cuda117 build of libbitsandbytes (-20.9 MB) was removed",
        never=["libcublas.so.11 →"],
    ),
    jump(
        "taichi",
        *("1.0.4", "1.1.0"),
        "libtaichi_c_api.so (+65.5 MB) was added",
        "shrank by 4.07 MB in taichi_python.so (formerly taichi_core.so)",
        python="3.9",
    ),
    jump("onnxruntime-gpu", "1.19.2", "1.20.0", "own GPU code grew by", never=["fatbin comp"]),
    jump(
        "scipy",
        *("1.13.1", "1.14.0"),
        "a twin of libgfortran",
        "the empty space outside any section, grew",
        never=["OpenBLAS grew by 1"],
    ),
    jump(
        "scikit-image",
        *("0.18.3", "0.19.0"),
        "58 generated sources (+89.2 MB",
        "69 test files (+8.77 MB, mostly .npy)",
        python="3.9",
    ),
    jump("polars", "1.20.0", "1.30.0", "the Rust crates rmp_serde (+", never=["17h"]),
    jump("warp-lang", "1.4.2", "1.5.0", ".text (+23.0 MB)", "MathDx and nvJitLink arrived"),
]


@pytest.mark.parametrize(("wheels", "phrases", "never"), JUMPS)
def test_a_real_jump_is_told_truly_everywhere(site, slack, tmp_path, wheels, phrases, never):
    old, new = (real_wheel(*each) for each in wheels)
    folder = tmp_path / "wheels"
    folder.mkdir()
    site.run("track", "demo", "--links", folder)
    site.run("rule", "demo", "--change", 1, "--size", "installed")
    site.run("notify", "demo", "--slack", slack.webhook)
    for wheel in (old, new):
        (folder / wheel.name).symlink_to(wheel)
        site.run("sync")
    site.serve()
    page = html.unescape(requests.get(f"{site.url}/compare/?old=1&new=2", timeout=60).text)
    document = json.loads(site.run("diff", old, new, "--json").stdout)
    said = [each["text"] for each in document["causes"] + document["changes"]]
    command = " ".join([document["summary"], *said])
    message = html.unescape(" ".join(slack.texts))
    if document["installed_delta"] < 0:  # a drop is not announced, but keeps a message's causes
        drop = site.api("incidents/", kind="drop")["results"][0]
        message = " ".join(cause["text"] for cause in drop["causes"][:4])
    for text in (command, page, message):
        assert [phrase for phrase in phrases if phrase not in text] == []
    assert [phrase for phrase in never if phrase in command + message] == []

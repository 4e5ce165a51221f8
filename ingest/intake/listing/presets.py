"""The usual projects, each as one command. Any option given beside a preset overrides it."""

from dataclasses import dataclass

from sizetrack.remote.listing.pages import VARIANT

_PYTORCH = "https://download.pytorch.org"


@dataclass(frozen=True)
class Preset:
    title: str
    packages: tuple[str, ...]
    repository: str = ""
    index: str = ""  # empty for pip's
    extra_index: str = ""  # a word in the address of one of pip's extra indexes
    links: str = ""  # a further page of links, relative to the index
    match: str = "*linux*x86_64*"
    last: int = 3


PRESETS = {
    "pytorch-nightly": Preset(
        "PyTorch nightlies: torch, torchvision and libtorch",
        ("torch", "torchvision"),
        "https://github.com/pytorch/pytorch",
        index=f"{_PYTORCH}/whl/nightly",
        links=f"../../libtorch/nightly/{VARIANT}/",
        match="*-cp312-cp312-*linux*x86_64* libtorch-shared-with-deps-*",
        last=2,
    ),
    "pytorch-release": Preset(
        "PyTorch releases: torch, torchvision and libtorch",
        ("torch", "torchvision"),
        "https://github.com/pytorch/pytorch",
        index=f"{_PYTORCH}/whl",
        links=f"../libtorch/{VARIANT}/",
        match="*-cp312-cp312-*linux*x86_64* libtorch-shared-with-deps-*",
        last=2,
    ),
    "cupy": Preset(
        "CuPy releases",
        ("cupy-cuda11x", "cupy-cuda12x", "cupy-cuda13x"),
        "https://github.com/cupy/cupy",
        match="*-cp312-*linux*x86_64*",
    ),
    "mxnet": Preset(
        "MXNet releases",
        ("mxnet-cu102", "mxnet-cu110", "mxnet-cu112"),
        "https://github.com/apache/mxnet",
    ),
    "scientific-python-nightly": Preset(
        "Scientific Python nightlies: NumPy, SciPy, pandas and scikit-learn",
        ("numpy", "scipy", "pandas", "scikit-learn"),
        extra_index="scientific-python-nightly-wheels",
        match="*-cp313-cp313-manylinux*x86_64*",
    ),
}

"""The accelerator flavour of a build, from wherever it is written."""

import re

from sizetrack.model.report import BuildFacts
from sizetrack.naming.labels import read_label

UNLABELLED = "default"

_ACCELERATOR = r"(?:cu(?:da)?[-_]?[0-9]{2,3}(?:x|mkl)?|rocm[-_]?[0-9]+(?:[._-][0-9]{1,2})*|cpu|xpu)"
_IN_PACKAGE = re.compile(rf"-({_ACCELERATOR})(?=-|$)")
_IN_LOCAL = re.compile(rf"(?:^|\.)({_ACCELERATOR}(?:\.(?:cxx11|(?!git\b)[a-z]{{2,12}}))*)(?=\.|$)")
_IN_FOLDER = re.compile(rf"{_ACCELERATOR}(?:[-_](?:cxx11|[a-z]+))*")
_BESIDE_A_VERSION = re.compile(rf"(?:[a-z]+-)?v?[0-9][0-9a-z.]*[-+]({_ACCELERATOR})")
_TAG = re.compile(r"(many|musl)?linux|macosx|(cp|py)[23]")
_IN_CONDA_BUILD = re.compile(
    r"(?:^|_)(cuda[0-9]+\.[0-9]+|cu(?:da)?[0-9]{2,3}|rocm[0-9.]*[0-9]|cpu)"
)
_IN_WORD = re.compile(r"(?:^|[0-9])(?:cu(?:da)?[0-9]{2}|rocm[0-9]|cpu|xpu)")
_ROCM_NIGHTLY = re.compile(r"(rocm(?:sdk)?[0-9]?)[0-9.]*?(?:a|b|rc|dev)?20[0-9]{6}(?![0-9])")


def split_package(name: str) -> tuple[str, str]:
    """`cupy-cuda110` is package `cupy`, variant `cu110`. The name is already normalised."""
    if match := _IN_PACKAGE.search(name):
        return name[: match.start()] + name[match.end() :], _spell(match[1])
    return name, ""


def from_local_version(local: str) -> str:
    """`gaa384b3c0.cu130` is `cu130`; `cpu.cxx11.abi` and `pt28cu128` stay whole."""
    if nightly := _ROCM_NIGHTLY.match(local.lower()):  # its minor version moves with the date
        return nightly[1]
    if match := _IN_LOCAL.search(local.lower()):
        return _spell(match[1])
    return next((word for word in read_label(local).words if _IN_WORD.search(word)), "")


def from_post_release(package: str, version: str) -> str:
    """Paddle's GPU builds for CUDA 11.2 are `2.6.0.post112`."""
    match = re.search(r"\.post(1[0-3][0-9])$", version)
    return f"cu{match[1]}" if match and package.endswith("-gpu") else ""


def from_folders(folders: list[str]) -> str:
    """`cu126`, or the end of `v0.3.4-cu124`."""
    for folder in map(str.lower, reversed(folders[-3:])):
        if _IN_FOLDER.fullmatch(folder):
            return _spell(folder)
        if match := _BESIDE_A_VERSION.fullmatch(folder):
            return _spell(match[1])
    return ""


def with_flavour(variant: str, flavour: str) -> str:
    """`cpu` and `mkl` give `cpu-mkl`."""
    parts = (part for part in (variant, flavour) if part not in ("", UNLABELLED))
    return "-".join(parts) or UNLABELLED


def without_flavour(variant: str, flavour: str) -> str:
    return variant.removesuffix(flavour).removesuffix("-") or UNLABELLED


def without_tags(variant: str) -> str:
    """Files that differ only in a Python or platform tag are built for the same hardware."""
    return "-".join(word for word in variant.split("-") if not _TAG.match(word)) or UNLABELLED


def from_conda_build(build: str) -> str:
    match = _IN_CONDA_BUILD.search(build.lower())
    return (
        _spell(match[1] if match[1].startswith("rocm") else match[1].replace(".", ""))
        if match
        else ""
    )


def from_facts(facts: BuildFacts) -> str:
    """What the build's own version file says."""
    if local := from_local_version(facts.version.partition("+")[2]):
        return local
    if cuda := re.match(r"([0-9]{1,2})\.([0-9]|x)\b", facts.cuda):
        return f"cu{cuda[1]}{cuda[2]}"
    if hip := re.match(r"[0-9]{1,2}\.[0-9]{1,2}", facts.hip):
        return f"rocm{hip[0]}"
    return "cpu" if facts.cpu_only else UNLABELLED


def _spell(variant: str) -> str:
    variant = re.sub(r"^(cu|rocm)(?:da)?[-_]?(?=[0-9])", r"\1", variant)
    return re.sub(r"[-_]", ".", variant)

"""The accelerator flavour of a build, from wherever it is written."""

import re

from sizetrack.measure.report import BuildFacts

UNLABELLED = "default"

_ACCELERATOR = r"(?:cu(?:da)?[-_]?[0-9]{2,3}(?:x|mkl)?|rocm[-_]?[0-9]+(?:[._-][0-9]{1,2})*|cpu|xpu)"
_IN_PACKAGE = re.compile(rf"-({_ACCELERATOR})(?=-|$)")
_IN_LOCAL = re.compile(rf"(?:^|\.)({_ACCELERATOR}(?:\.(?:cxx11|(?!git\b)[a-z]{{2,12}}))*)(?=\.|$)")
_IN_FOLDER = re.compile(rf"{_ACCELERATOR}(?:[-_](?:cxx11|[a-z]+))*")
_IN_CONDA_BUILD = re.compile(
    r"(?:^|_)(cu(?:da)?[0-9]{2,3}|cuda[0-9]+\.[0-9]+|rocm[0-9.]*[0-9]|cpu)"
)


def split_package(name: str) -> tuple[str, str]:
    """`cupy-cuda110` is package `cupy`, variant `cu110`. The name is already normalised."""
    if match := _IN_PACKAGE.search(name):
        return name[: match.start()] + name[match.end() :], _spell(match[1])
    return name, ""


def from_local_version(local: str) -> str:
    """`gaa384b3c0.cu130` is `cu130`; `cpu.cxx11.abi` stays whole."""
    match = _IN_LOCAL.search(local.lower())
    return _spell(match[1]) if match else ""


def from_folders(folders: list[str]) -> str:
    found = (name for name in reversed(folders[-3:]) if _IN_FOLDER.fullmatch(name.lower()))
    return _spell(next(found, "").lower())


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

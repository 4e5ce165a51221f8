"""Which GPUs would suffer without an arch."""

from collections import defaultdict
from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from sizetrack.archs import GPUS, Arch
from sizetrack.measure.report import OWN, TRACE_SHARE, Report
from sizetrack.text import join_words, natural_key

_EMBEDDED = (53, 62, 72, 87, 110)  # named only when the build targets them
# nvcc leaves a stub for its default arch in many binaries; that is not support for a GPU.
_STUB_SHARE = 0.01

Outcome = Literal["fallback", "jit", "unsupported"]
_WORSE: list[Outcome] = ["fallback", "jit", "unsupported"]


class Loss(Struct, frozen=True):
    """`fallback` keeps native code of a lower arch; `jit` must compile PTX at load time."""

    arch: str
    gpus: str
    outcome: Outcome
    libraries: list[str] = []  # if the project's own code is not affected this badly


def stand_in(arch: str, archs: set[str]) -> str:
    """The arch whose native code a GPU would run for want of its own; empty if none."""
    wanted = Arch.of(arch)
    return _best("sm", wanted.number, archs) if wanted.kind == "sm" else ""


def losses(report: Report, dropped: Collection[str], component: str = "") -> list[Loss]:
    """What dropping these archs (from one component, if given) does to the GPUs served now.

    Each binary and component is judged alone: a GPU needs code in every one of them.
    """
    pieces = _pieces(report)
    own = [archs for (_, owner), archs in pieces.items() if owner == OWN] or [*pieces.values()]
    targeted = {Arch.of(name).number for archs in own for name in archs} - {0}
    found = []
    for gpu in sorted((GPUS.keys() - _EMBEDDED) | targeted):
        if not any(_best("sm", gpu, archs) or _best("compute", gpu, archs) for archs in own):
            continue
        outcomes = [
            (outcome, owner)
            for (_, owner), archs in pieces.items()
            if component in ("", owner)
            and (outcome := _outcome(gpu, archs, archs.difference(dropped)))
        ]
        if outcomes:
            worst = max((outcome for outcome, _ in outcomes), key=_WORSE.index)
            owners = sorted({owner for outcome, owner in outcomes if outcome == worst})
            name = GPUS.get(gpu, f"sm_{gpu} GPUs")
            found.append(Loss(f"sm_{gpu}", name, worst, [] if OWN in owners else owners))
    amd = sorted((arch for arch in dropped if arch.startswith("gfx")), key=natural_key)
    return found + [Loss(arch, f"{arch} GPUs", "unsupported") for arch in amd]


def describe(found: list[Loss], dropped: Collection[str]) -> str:
    endings: dict[Outcome, str] = {
        "unsupported": "would have no code to run",
        "jit": "would lose native code and compile PTX at load time",
        "fallback": "would run the code of a lower arch of the same generation",
    }
    alike = defaultdict(list)
    for loss in sorted(found, key=lambda loss: -_WORSE.index(loss.outcome)):
        alike[loss.outcome, join_words(loss.libraries)].append(Arch.of(loss.arch).with_gpus)
    parts = [
        f"{f'In {libraries}, ' if libraries else ''}{join_words(names, most=5)} {endings[outcome]}."
        for (outcome, libraries), names in alike.items()
    ]
    if any(Arch.of(arch).is_ptx for arch in dropped):
        parts.append("GPUs newer than the build could no longer compile that PTX.")
    if any(arch.startswith("lto") for arch in dropped):
        parts.append("Code that is linked at run time from that LTO IR would stop working.")
    return " ".join(parts) or "No GPU that the build supports would lose native code."


def _pieces(report: Report) -> dict[tuple[str, str], set[str]]:
    sizes: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for binary in report.binaries:
        for cell in binary.cells:
            if cell.role == "gpu":
                sizes[binary.path, cell.component][cell.arch] = cell.expanded_bytes
    floor = sum(size for archs in sizes.values() for size in archs.values()) * TRACE_SHARE
    return {
        piece: {arch for arch, size in archs.items() if size >= max(archs.values()) * _STUB_SHARE}
        for piece, archs in sizes.items()
        if sum(archs.values()) >= floor
    }


def _outcome(gpu: int, before: set[str], after: set[str]) -> Outcome | None:
    native, ptx = _best("sm", gpu, before), _best("compute", gpu, before)
    if still := _best("sm", gpu, after):
        return "fallback" if still != native else None
    if _best("compute", gpu, after):
        return "jit" if native else None
    return "unsupported" if native or ptx else None


def _best(kind: str, gpu: int, archs: set[str]) -> str:
    usable = [arch for arch in map(Arch.of, archs) if arch.kind == kind and arch.runs_on(gpu)]
    return max(usable).name if usable else ""

"""Which GPUs an arch serves, and which would suffer without it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Literal

from msgspec import Struct

from sizetrack.errors import SizetrackError
from sizetrack.measure.report import OWN, TRACE_SHARE, Report
from sizetrack.text import join_words, natural_key

_GPUS = {
    30: "K10, GTX 600",
    35: "K20, K40",
    37: "K80",
    50: "GTX 750, M10",
    52: "M40, M60, GTX 900",
    53: "Jetson Nano, TX1",
    60: "P100",
    61: "P4, P40, GTX 10",
    62: "Jetson TX2",
    70: "V100",
    72: "Jetson Xavier",
    75: "T4, RTX 20",
    80: "A100, A30",
    86: "A10, A40, RTX 30",
    87: "Jetson Orin",
    89: "L4, L40, RTX 40",
    90: "H100, H200",
    100: "B200",
    103: "B300",
    110: "Jetson Thor",
    120: "RTX 50",
    121: "DGX Spark",
}
_EMBEDDED = (53, 62, 72, 87, 110)  # named only when the build targets them
_CUDA_ARCH = re.compile(r"(sm|compute|lto)_([0-9]{2,4})([af]?)")
_TYPED = re.compile(r"(?:(sm|compute|lto|ptx)[-_ ]?)?([0-9]{1,2})\.?([0-9])([af]?)")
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


def parse_arch(text: str) -> str:
    """`sm_80`, `SM80`, `80` and `8.0` are one arch; PTX is `compute_80`."""
    typed = text.strip().lower()
    if re.fullmatch(r"gfx[0-9a-z-]{1,24}", typed):
        return typed
    if match := _TYPED.fullmatch(typed):
        kind = {None: "sm", "ptx": "compute"}.get(match[1], match[1])
        return f"{kind}_{int(match[2] + match[3])}{match[4]}"
    raise SizetrackError(f"{text!r} is not an arch; write one like sm_80, compute_80 or gfx90a.")


def parse_archs(texts: Iterable[str]) -> list[str]:
    """Each text may be a whole list, as in TORCH_CUDA_ARCH_LIST: `7.5;8.0+PTX`."""
    archs = []
    for word in (word for text in texts for word in re.split(r"[\s,;]+", text.strip(",; "))):
        archs.append(parse_arch(word.lower().removesuffix("+ptx")))
        if word.lower().endswith("+ptx"):
            archs.append(archs[-1].replace("sm_", "compute_"))
    return archs


def with_gpus(arch: str) -> str:
    """`sm_75 (T4, RTX 20)`."""
    match = _CUDA_ARCH.fullmatch(arch)
    gpus = _GPUS.get(int(match[2])) if match and match[1] == "sm" else None
    return f"{arch} ({gpus})" if gpus else arch


def stand_in(arch: str, archs: set[str]) -> str:
    """The arch whose native code a GPU would run for want of its own; empty if none."""
    match = _CUDA_ARCH.fullmatch(arch)
    best = _best("sm", int(match[2]), archs) if match and match[1] == "sm" else None
    return f"sm_{best[0]}{best[1]}" if best else ""


def losses(report: Report, dropped: Collection[str], component: str = "") -> list[Loss]:
    """What dropping these archs (from one component, if given) does to the GPUs served now.

    Each binary and component is judged alone: a GPU needs code in every one of them.
    """
    pieces = _pieces(report)
    own = [archs for (_, owner), archs in pieces.items() if owner == OWN] or [*pieces.values()]
    targeted = {int(m[2]) for archs in own for a in archs if (m := _CUDA_ARCH.fullmatch(a))}
    found = []
    for gpu in sorted((_GPUS.keys() - _EMBEDDED) | targeted):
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
            name = _GPUS.get(gpu, f"sm_{gpu} GPUs")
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
        alike[loss.outcome, join_words(loss.libraries)].append(with_gpus(loss.arch))
    parts = [
        f"{f'In {libraries}, ' if libraries else ''}{join_words(names, most=5)} {endings[outcome]}."
        for (outcome, libraries), names in alike.items()
    ]
    if any(arch.startswith("compute") for arch in dropped):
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


def _best(kind: str, gpu: int, archs: set[str]) -> tuple[int, str] | None:
    """Cubins run on later minors of their major, PTX on anything later; `a` on one GPU only."""
    usable = []
    for match in filter(None, map(_CUDA_ARCH.fullmatch, archs)):
        number, suffix = int(match[2]), match[3]
        same_major = number // 10 == gpu // 10
        reaches = (
            number == gpu if suffix == "a" else same_major or (kind == "compute" and not suffix)
        )
        if match[1] == kind and number <= gpu and reaches:
            usable.append((number, suffix))
    return max(usable, default=None)

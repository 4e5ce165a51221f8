"""GPU targets: how they are written, how they sort, and which GPUs run them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from sizetrack.errors import SizetrackError
from sizetrack.text import join_words, natural_key

GPUS = {
    30: "K10, GTX 600",
    32: "Jetson TK1",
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
    101: "Jetson Thor",
    103: "B300",
    110: "Jetson Thor",
    120: "RTX 50",
    121: "DGX Spark",
}
# By name, the GPUs that an arch list means by it.
GENERATIONS = {
    "Kepler": (35, 37),
    "Maxwell": (50, 52),
    "Pascal": (60, 61),
    "Volta": (70,),
    "Turing": (75,),
    "Ampere": (80, 86),
    "Ada": (89,),
    "Hopper": (90,),
    "Blackwell": (100, 103, 120, 121),
}
# Tegra's GPUs run no cubin but their own, and nothing else runs theirs. CUDA 13 renamed 101 to 110.
TEGRA = (32, 53, 62, 72, 87, 101, 110)
FUTURE_GPU = 9990  # stands for all that are still to come

# Code that a driver compiles for whatever GPU it finds, and GPU code whose target cannot be read.
SPIRV, AIR, UNKNOWN_TARGET = "spirv", "air", "unknown_gpu"

_CUDA = re.compile(r"(sm|compute|lto)_([0-9]{2,4})([af]?)")
_TYPED = re.compile(
    r"(?:(sm|compute|lto|ptx)[-_ ]?)?([0-9]{1,2})\.?([0-9])([af]?)(?:-(real|virtual))?"
)


@dataclass(frozen=True)
class Arch:
    """Reports and tables hold only its name. Only NVIDIA's archs have a kind and a number."""

    name: str
    kind: str = ""  # sm, compute or lto
    number: int = 0
    suffix: str = ""  # `a` for one GPU only, `f` for one family

    @classmethod
    def of(cls, name: str) -> "Arch":
        match = _CUDA.fullmatch(name)
        return cls(name, match[1], int(match[2]), match[3]) if match else cls(name)

    def __lt__(self, other: "Arch") -> bool:
        """Native code before PTX, and oldest first."""
        return (self.is_ptx, natural_key(self.name)) < (other.is_ptx, natural_key(other.name))

    @property
    def is_ptx(self) -> bool:
        return self.kind == "compute"

    @property
    def is_intel(self) -> bool:
        return self.name.startswith("xe_")

    @property
    def has_known_gpus(self) -> bool:
        """Which GPUs run a build is worked out for NVIDIA's and AMD's archs only."""
        return not (self.is_intel or self.name in (SPIRV, AIR, UNKNOWN_TARGET))

    @property
    def with_gpus(self) -> str:
        """`sm_75 (T4, RTX 20)`."""
        gpus = GPUS.get(self.number) if self.kind == "sm" else None
        return f"{self.name} ({gpus})" if gpus else self.name

    @property
    def dotted(self) -> str:
        """As TORCH_CUDA_ARCH_LIST has it: `9.0a`."""
        return f"{self.number // 10}.{self.number % 10}{self.suffix}"

    def runs_on(self, gpu: int) -> bool:
        """A cubin runs on later minors of its major, and PTX on anything later."""
        if self.kind not in ("sm", "compute") or self.number > gpu:
            return False
        if self.is_ptx and not self.suffix:
            return True
        if {self.number, gpu} == {101, 110}:
            return True
        if self.suffix == "a" or self.number in TEGRA or gpu in TEGRA:
            return self.number == gpu
        return self.number // 10 == gpu // 10


def generation_of(gpu: int) -> str:
    older = [name for name, gpus in GENERATIONS.items() if gpus[0] <= gpu]
    return (older[-1] if older else "Kepler") if gpu in GPUS else ""


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=Arch.of)


def list_archs(names: Iterable[str], most: int = 30) -> str:
    return join_words(in_order(names), most)


def parse_arch(text: str) -> str:
    """`sm_80`, `SM80`, `8.0` and `80-real` are one arch; PTX is `compute_80` or `80-virtual`."""
    typed = text.strip().lower()
    if re.fullmatch(
        rf"gfx[0-9a-z-]{{1,24}}|xe_[0-9a-z._-]{{1,24}}|{SPIRV}|{AIR}|{UNKNOWN_TARGET}", typed
    ):
        return typed
    if match := _TYPED.fullmatch(typed):
        kind = match[1] or "sm"
        if kind == "ptx" or match[5] == "virtual":
            kind = "compute"
        return f"{kind}_{int(match[2] + match[3])}{match[4]}"
    raise SizetrackError(
        f"{text!r} is not an arch; write one like sm_80, compute_80, Ampere, gfx90a or spirv."
    )


def parse_archs(texts: Iterable[str], present: Iterable[str] = ()) -> list[str]:
    """Each text may be a whole list, as in TORCH_CUDA_ARCH_LIST: `7.5;8.0+PTX`.

    A generation means its archs that are `present`, or else the lowest of each major.
    """
    archs, known = [], sorted(map(Arch.of, present))
    for word in (word for text in texts for word in re.split(r"[\s,;]+", text.strip(",; "))):
        name = word.lower().removesuffix("+ptx")
        if gpus := GENERATIONS.get(name.capitalize()):
            lowest = sorted({gpu // 10: gpu for gpu in reversed(gpus)}.values())
            found = [arch.name for arch in known if arch.kind == "sm" and arch.number in gpus]
            archs += found or [f"sm_{gpu}" for gpu in lowest]
        else:
            archs.append(parse_arch(name))
        if word.lower().endswith("+ptx"):
            archs.append(archs[-1].replace("sm_", "compute_"))
    return archs

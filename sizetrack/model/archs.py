"""GPU targets: how they are written, how they sort, and which GPUs run them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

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
    107: "Rubin",
    110: "Jetson Thor",
    120: "RTX 50",
    121: "DGX Spark",
}
# Oldest first. By name, the GPUs that an arch list means by it.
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
    "Rubin": (107,),
}
# Other names that TORCH_CUDA_ARCH_LIST takes.
_BRANCHES = {
    "kepler+tesla": (37,),
    "maxwell+tegra": (53,),
    "pascal+tegra": (62,),
    "volta+tegra": (72,),
    "ampere+tegra": (87,),
    "blackwell+tegra": (110,),
}
# Tegra's GPUs run no cubin but their own, and nothing else runs theirs. CUDA 13 renamed 101 to 110.
TEGRA = (32, 53, 62, 72, 87, 88, 101, 110)
FUTURE_GPU = 9990  # stands for all that are still to come

# Code that a driver compiles for whatever GPU it finds, and GPU code whose target cannot be read.
SPIRV, AIR, UNKNOWN_TARGET = "spirv", "air", "unknown_gpu"

# The GPUs that each of AMD's generic targets runs on, from LLVM's guide to its AMDGPU backend.
AMD_FAMILIES = {
    "gfx9-generic": ("gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"),
    "gfx9-4-generic": ("gfx942", "gfx950"),
    "gfx10-1-generic": ("gfx1010", "gfx1011", "gfx1012", "gfx1013"),
    "gfx10-3-generic": tuple(f"gfx103{last}" for last in range(7)),
    "gfx11-generic": tuple(f"gfx11{series}{last}" for series in (0, 5) for last in range(4)),
    "gfx12-generic": ("gfx1200", "gfx1201"),
}
XNACK_ON, XNACK_OFF = ":xnack+", ":xnack-"
AMD_TARGET = r"gfx[0-9a-z]{1,8}(?:-[0-9]{1,2})?(?:-generic)?(?::(?:sramecc|xnack)[+-]){0,2}"

# NVIDIA's compute capability, or AMD's processor. That has `XNACK_ON` after it in that mode.
Gpu = int | str

_CUDA = re.compile(r"(sm|compute|lto|tile)_([0-9]{2,4})([af]?)")
_TYPED = re.compile(
    r"(?:(sm|compute|lto|tile|ptx)[-_ ]?)?([0-9]{1,2})\.?([0-9])([af]?)(?:-(real|virtual))?"
)


@dataclass(frozen=True)
class Arch:
    """Reports and tables hold only its name. Only NVIDIA's archs have a kind and a number."""

    name: str
    kind: str = ""  # sm, compute, lto or tile
    number: int = 0
    suffix: str = ""  # `a` for one GPU only, `f` for one family

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(name: str) -> "Arch":
        match = _CUDA.fullmatch(name)
        return Arch(name, match[1], int(match[2]), match[3]) if match else Arch(name)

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
    def is_amd(self) -> bool:
        return self.name.startswith("gfx")

    @property
    def has_known_gpus(self) -> bool:
        """Which GPUs run a build is worked out for NVIDIA's and AMD's archs only."""
        return bool(self.kind) or self.is_amd

    @property
    def is_loadable(self) -> bool:
        """A driver picks among these by rules that are known."""
        return self.kind in ("sm", "compute") or self.is_amd

    @property
    def processor(self) -> str:
        """Without AMD's modes."""
        return self.name.partition(":")[0]

    @property
    def gpu(self) -> Gpu:
        """The one that it is named for."""
        return self.number or self.processor + XNACK_ON * (XNACK_ON in self.name)

    @property
    def preference(self) -> tuple[bool, int, bool]:
        """Of the images that a GPU can run, the driver takes the one for which this is highest."""
        is_general = self.is_ptx or self.processor in AMD_FAMILIES
        return not is_general, self.number, bool(self.suffix) or ":" in self.name

    @property
    def with_gpus(self) -> str:
        """`sm_75 (T4, RTX 20)`."""
        gpus = GPUS.get(self.number) if self.kind == "sm" else None
        return f"{self.name} ({gpus})" if gpus else self.name

    @property
    def dotted(self) -> str:
        """As TORCH_CUDA_ARCH_LIST has it: `9.0a`."""
        return f"{self.number // 10}.{self.number % 10}{self.suffix}"

    def runs_on(self, gpu: Gpu) -> bool:
        """A cubin runs on later minors of its major, and PTX on anything later."""
        if isinstance(gpu, str):
            processors = AMD_FAMILIES.get(self.processor, (self.processor,))
            other_mode = XNACK_OFF if gpu.endswith(XNACK_ON) else XNACK_ON
            return gpu.removesuffix(XNACK_ON) in processors and other_mode not in self.name
        if self.kind not in ("sm", "compute") or self.number > gpu:
            return False
        if self.is_ptx and not self.suffix:
            return True
        if {self.number, gpu} == {101, 110}:
            return True
        if self.suffix == "a" or self.number in TEGRA or gpu in TEGRA:
            return self.number == gpu
        return self.number // 10 == gpu // 10


def pick(archs: Iterable[Arch], gpu: Gpu) -> Arch | None:
    """The image that the driver loads."""
    usable = (arch for arch in archs if arch.runs_on(gpu))
    return max(usable, key=lambda arch: (arch.preference, arch.name), default=None)


def generation_of(gpu: int) -> str:
    names = (name for name, gpus in (GENERATIONS | _BRANCHES).items() if gpu in gpus)
    unlisted = {30: "Kepler", 32: "Kepler", 101: "Blackwell"}
    return next(names, unlisted.get(gpu, "")).partition("+")[0].title()


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=Arch.of)


def list_archs(names: Iterable[str], most: int = 30) -> str:
    return join_words(in_order(names), most)


def parse_arch(text: str) -> str:
    """`sm_80`, `SM80`, `8.0` and `80-real` are one arch; PTX is `compute_80` or `80-virtual`."""
    typed = text.strip().lower()
    if re.fullmatch(rf"{AMD_TARGET}|xe_[0-9a-z._-]{{1,24}}|{SPIRV}|{AIR}|{UNKNOWN_TARGET}", typed):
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

    A generation means its archs that are `present`, or else the lowest of each major. Likewise, an
    AMD processor means all its modes that are present.
    """
    archs, known = [], sorted(map(Arch.of, present))
    for word in (word for text in texts for word in re.split(r"[\s,;]+", text.strip(",; \"'"))):
        name = word.lower().removesuffix("+ptx")
        if gpus := GENERATIONS.get(name.capitalize()) or _BRANCHES.get(name):
            lowest = sorted({gpu // 10: gpu for gpu in reversed(gpus)}.values())
            found = [arch.name for arch in known if arch.kind == "sm" and arch.number in gpus]
            archs += found or [f"sm_{gpu}" for gpu in lowest]
        else:
            typed = parse_arch(name)
            archs += [arch.name for arch in known if arch.processor == typed] or [typed]
        if word.lower().endswith("+ptx"):
            archs.append(archs[-1].replace("sm_", "compute_"))
    return archs


def is_misread(name: str) -> bool:
    """Whether analyser 2 may have given this name to code whose target is known now."""
    return name in ("gfx", UNKNOWN_TARGET) or name.startswith("kind")

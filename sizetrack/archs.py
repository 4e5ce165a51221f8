"""GPU targets: how they are written, how they sort, and which GPUs run them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from sizetrack.errors import SizetrackError
from sizetrack.text import join_words, natural_key

GPUS = {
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
_CUDA = re.compile(r"(sm|compute|lto)_([0-9]{2,4})([af]?)")
_TYPED = re.compile(r"(?:(sm|compute|lto|ptx)[-_ ]?)?([0-9]{1,2})\.?([0-9])([af]?)")


@dataclass(frozen=True)
class Arch:
    """Reports and tables hold only its name. AMD's archs have no kind and no number."""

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
    def with_gpus(self) -> str:
        """`sm_75 (T4, RTX 20)`."""
        gpus = GPUS.get(self.number) if self.kind == "sm" else None
        return f"{self.name} ({gpus})" if gpus else self.name

    def runs_on(self, gpu: int) -> bool:
        """A cubin runs on later minors of its major, and PTX on anything later."""
        if self.kind not in ("sm", "compute") or self.number > gpu:
            return False
        if self.suffix == "a":
            return self.number == gpu
        return self.number // 10 == gpu // 10 or (self.is_ptx and not self.suffix)


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=Arch.of)


def list_archs(names: Iterable[str], most: int = 30) -> str:
    return join_words(in_order(names), most)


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

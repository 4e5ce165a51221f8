"""Which images of a fatbin some GPUs need."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from sizetrack.model.archs import FUTURE_GPU, GENERATIONS, GPUS, Arch, parse_archs, pick
from sizetrack.model.gpus.modules import STUB_SHARE
from sizetrack.model.report import CUDA_SECTION

# Where nvcc puts fatbins, back to back. The runtime finds each through a pointer.
PACKED_SECTIONS = (CUDA_SECTION, "__nv_relfatbin")
# Any other data may be read or checked by its library. This one, of cuBLAS and cuDNN, was tried.
SLIMMED_SECTIONS = (*PACKED_SECTIONS, ".cask_resource")


@dataclass(frozen=True)
class Keeping:
    """A cubin's arch stands for its GPU. PTX asks that later GPUs can still compile the code."""

    archs: frozenset[Arch]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Keeping":
        """A generation means all its GPUs."""
        every = (f"sm_{gpu}" for gpus in GENERATIONS.values() for gpu in gpus)
        return cls(frozenset(map(Arch.of, parse_archs(texts, every))))

    def needs(
        self, present: Collection[Arch], code_of: Callable[[Arch], int] = lambda arch: 1
    ) -> set[Arch]:
        """What the driver loads on each GPU, and all that we cannot judge.

        Another GPU must not fall back on a stub, which would do nothing and report no error. So
        it keeps its own image too. `code_of` gives an image's bytes of working code.
        """
        needed = {arch for arch in present if arch.kind not in ("sm", "compute")}
        for kept in self.archs:
            needed.update(_ptx_for(kept, present) if kept.is_ptx else _loaded(kept, present))
        for gpu in (*GPUS, FUTURE_GPU):
            before, after = pick(present, gpu), pick(needed, gpu)
            if (
                before
                and after
                and after != before
                and code_of(after) < code_of(before) * STUB_SHARE
            ):
                needed.add(before)
        return needed


def _loaded(kept: Arch, present: Collection[Arch]) -> list[Arch]:
    """With every image that has a suffix and could compete: their order was not tried."""
    usable = [arch for arch in present if arch.runs_on(kept.gpu)]
    best = max((arch.preference[:2] for arch in usable), default=(False, 0))
    return [
        a for a in usable if a.preference[:2] == best or (a.suffix and a.preference[0] == best[0])
    ]


def _ptx_for(kept: Arch, present: Collection[Arch]) -> list[Arch]:
    """The nearest at or below it, or else the nearest above."""
    portable = sorted(arch for arch in present if arch.is_ptx and not arch.suffix)
    below = [arch for arch in portable if arch.number <= kept.number]
    return [*(below[-1:] or portable[:1]), *({kept} & {*present})]

"""What a change of images does to the GPUs that a build serves now."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from msgspec import Struct

from sizetrack.model.archs import FUTURE_GPU, Arch, Gpu
from sizetrack.model.gpus.coverage import Coverage, is_served, name_gpu
from sizetrack.model.gpus.modules import IsGone, Module
from sizetrack.text import join_words

Outcome = Literal["fallback", "jit", "partly", "unsupported"]
_WORSE: list[Outcome] = ["fallback", "jit", "partly", "unsupported"]
_NEARLY_ALL = 0.95
_ENDINGS: dict[Outcome, str] = {
    "unsupported": "would have no code to run",
    "partly": "would lose {:.0%} of the code that runs there",
    "jit": "would compile PTX at load time, which takes a driver as new as the toolkit",
    "fallback": "would run the code of a lower arch of the same generation",
}


class Loss(Struct, frozen=True):
    """`fallback` keeps native code of a lower arch; `jit` must compile PTX at load time."""

    arch: str
    gpus: str
    outcome: Outcome
    libraries: list[str] = []  # if the project's own code is not affected this badly
    share: float = 0  # of the code that ran there, what no longer would


@dataclass(frozen=True)
class Rebuilt:
    """The same modules, with other images."""

    before: Coverage
    after: Coverage

    @classmethod
    def without(cls, coverage: Coverage, is_gone: IsGone) -> "Rebuilt":
        return cls(coverage, coverage.without(is_gone))

    @cached_property
    def losses(self) -> list[Loss]:
        """Newest first. A GPU needs code in the project's own fatbins, and in each library's."""
        found = []
        for gpu in filter(self._was_served, self.before.gpus):
            if outcomes := self._outcomes(gpu):
                worst, share = max(outcomes.values(), key=lambda o: (_WORSE.index(o[0]), o[1]))
                hit = sorted(name for name, (outcome, _) in outcomes.items() if outcome == worst)
                if "" in hit:
                    hit, share = [], outcomes[""][1]
                found.append(Loss(*name_gpu(gpu), worst, hit, round(share, 4)))
        return found

    @property
    def loses_future_gpus(self) -> bool:
        """Lower PTX may be slower, but it runs."""
        shares = (share for _, share in self._outcomes(FUTURE_GPU).values())
        return self._was_served(FUTURE_GPU) and any(shares)

    @property
    def falls_to_older_ptx(self) -> bool:
        """It still runs, but without what the source does only for later archs."""
        return any(
            old.way_on(gpu) == new.way_on(gpu) == "ptx" and _level(new, gpu) < _level(old, gpu)
            for gpu in filter(self._was_served, (*self.before.gpus, FUTURE_GPU))
            for old, new in zip(self.before.modules, self.after.modules, strict=True)
        )

    @property
    def is_harmless(self) -> bool:
        return not (self.losses or self.loses_future_gpus or self.falls_to_older_ptx)

    @property
    def text(self) -> str:
        alike = defaultdict(list)
        for loss in sorted(self.losses, key=lambda loss: -_WORSE.index(loss.outcome)):
            libraries = join_words(loss.libraries, most=len(loss.libraries))
            ending = _ENDINGS[loss.outcome].format(max(loss.share, 0.01))
            alike[ending, libraries].append(Arch.of(loss.arch).with_gpus)
        parts = []
        for (ending, libraries), names in alike.items():
            sentence = f"{join_words(names, most=len(names))} {ending}."
            parts.append(f"In {libraries}, {sentence}" if libraries else sentence)
        if self.loses_future_gpus:
            parts.append("GPUs newer than the build could no longer compile its PTX.")
        if self.falls_to_older_ptx:
            parts.append(
                "Some GPUs would compile an older arch's PTX, and lose what needs a newer one."
            )
        return " ".join(parts) or "No GPU that the build supports would be affected."

    def _was_served(self, gpu: Gpu) -> bool:
        return is_served(self.before.own or self.before.modules, gpu)

    def _outcomes(self, gpu: Gpu) -> dict[str, tuple[Outcome, float]]:
        """By library, with the project's own code under the empty name."""
        own, spare, owners = set(self.before.own), self._spare_siblings(gpu), defaultdict(list)
        for old, new in zip(self.before.modules, self.after.modules, strict=True):
            if old.path not in spare:
                owners["" if old in own else old.component].append((old, new))
        return {name: found for name, pairs in owners.items() if (found := _outcome(pairs, gpu))}

    def _spare_siblings(self, gpu: Gpu) -> set[str]:
        """One that goes is no loss while another serves the GPU as well."""
        if not self.before.families:
            return set()
        before, after = self.before.loading(gpu), self.after.loading(gpu)
        if len(after.files("native")) < len(before.files("native")) or not after.is_served:
            return set()
        left = {module.path for module in self.after.own if module.offers}
        return {path for family in self.before.families for path in family} - left


def _level(module: Module, gpu: Gpu) -> int:
    return offer.arch.number if (offer := module.pick(gpu)) else 0


def _outcome(pairs: Sequence[tuple[Module, Module]], gpu: Gpu) -> tuple[Outcome, float] | None:
    """With the share of the code that is lost."""
    running = [pair for pair in pairs if pair[0].works_on(gpu)]
    changed = [(old, new) for old, new in running if old.pick(gpu) != new.pick(gpu)]
    lost = sum(old.code for old, new in changed if not new.works_on(gpu))
    if lost:
        share = lost / sum(old.code for old, _ in running)
        return "unsupported" if share >= _NEARLY_ALL else "partly", share
    ways = {new.way_on(gpu) for old, new in changed if old.way_on(gpu) == "native"}
    if "ptx" in ways:
        return "jit", 0
    is_lower = any(_level(new, gpu) < _level(old, gpu) for old, new in changed)
    return ("fallback", 0) if ways and is_lower else None

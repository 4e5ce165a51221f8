"""What removing images does to the GPUs that a build serves now."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from sizetrack.model.archs import FUTURE_GPU, Arch
from sizetrack.model.gpus.coverage import Coverage, is_served, name_gpu
from sizetrack.model.gpus.modules import Gpu, IsGone, Module
from sizetrack.text import join_words

Outcome = Literal["fallback", "jit", "partly", "unsupported"]
_WORSE: list[Outcome] = ["fallback", "jit", "partly", "unsupported"]
_NEARLY_ALL = 0.95
_ENDINGS: dict[Outcome, str] = {
    "unsupported": "would have no code to run",
    "partly": "would lose {:.0%} of the code that runs there",
    "jit": "would lose native code and compile PTX at load time",
    "fallback": "would run the code of a lower arch of the same generation",
}


class Loss(Struct, frozen=True):
    """`fallback` keeps native code of a lower arch; `jit` must compile PTX at load time."""

    arch: str
    gpus: str
    outcome: Outcome
    libraries: list[str] = []  # if the project's own code is not affected this badly
    share: float = 0  # of the code that ran there, what no longer would


def losses(coverage: Coverage, is_gone: IsGone) -> list[Loss]:
    """Newest first. A GPU needs code in the project's own fatbins, and in each library's."""
    owners = _by_owner(coverage, is_gone)
    found = []
    for gpu in coverage.gpus:
        if not is_served(coverage.own or coverage.modules, gpu):
            continue
        outcomes = {name: o for name, pairs in owners.items() if (o := _outcome(pairs, gpu))}
        if outcomes:
            worst, share = max(outcomes.values(), key=lambda o: (_WORSE.index(o[0]), o[1]))
            hit = sorted(name for name, (outcome, _) in outcomes.items() if outcome == worst)
            if "" in hit:
                hit, share = [], outcomes[""][1]
            found.append(Loss(*name_gpu(gpu), worst, hit, round(share, 4)))
    return found


def loses_future_gpus(coverage: Coverage, is_gone: IsGone) -> bool:
    """Lower PTX may be slower, but it runs."""
    outcomes = (_outcome(pairs, FUTURE_GPU) for pairs in _by_owner(coverage, is_gone).values())
    served = is_served(coverage.own or coverage.modules, FUTURE_GPU)
    return served and any(outcome and outcome[1] for outcome in outcomes)


def falls_to_older_ptx(coverage: Coverage, is_gone: IsGone) -> bool:
    """It still runs, but without what the source does only for later archs."""
    return any(
        old.way_on(gpu) == new.way_on(gpu) == "ptx" and old.pick(gpu) != new.pick(gpu)
        for gpu in (*coverage.gpus, FUTURE_GPU)
        if is_served(coverage.own or coverage.modules, gpu)
        for old, new in ((module, module.without(is_gone)) for module in coverage.modules)
    )


def describe_losses(coverage: Coverage, is_gone: IsGone) -> str:
    alike = defaultdict(list)
    for loss in sorted(losses(coverage, is_gone), key=lambda loss: -_WORSE.index(loss.outcome)):
        libraries = join_words(loss.libraries, most=len(loss.libraries))
        ending = _ENDINGS[loss.outcome].format(max(loss.share, 0.01))
        alike[ending, libraries].append(Arch.of(loss.arch).with_gpus)
    parts = []
    for (ending, libraries), names in alike.items():
        sentence = f"{join_words(names, most=len(names))} {ending}."
        parts.append(f"In {libraries}, {sentence}" if libraries else sentence)
    if loses_future_gpus(coverage, is_gone):
        parts.append("GPUs newer than the build could no longer compile its PTX.")
    if falls_to_older_ptx(coverage, is_gone):
        parts.append(
            "Some GPUs would compile an older arch's PTX, and lose what needs a newer one."
        )
    return " ".join(parts) or "No GPU that the build supports would be affected."


def _by_owner(coverage: Coverage, is_gone: IsGone) -> dict[str, list[tuple[Module, Module]]]:
    """Each module before and after. The project's own are under the empty name."""
    own = set(coverage.own)
    owners = defaultdict(list)
    for module in coverage.modules:
        owners["" if module in own else module.component].append((module, module.without(is_gone)))
    return owners


def _outcome(pairs: Sequence[tuple[Module, Module]], gpu: Gpu) -> tuple[Outcome, float] | None:
    """With the share of the code that is lost."""
    running = [pair for pair in pairs if pair[0].way_on(gpu) in ("native", "ptx")]
    changed = [(old, new) for old, new in running if old.pick(gpu) != new.pick(gpu)]
    lost = sum(old.code for old, new in changed if new.way_on(gpu) in ("stub", "none"))
    if lost:
        share = lost / sum(old.code for old, _ in running)
        return "unsupported" if share >= _NEARLY_ALL else "partly", share
    ways = {new.way_on(gpu) for old, new in changed if old.way_on(gpu) == "native"}
    if "ptx" in ways:
        return "jit", 0
    return ("fallback", 0) if ways else None

"""The least harmful steps that bring a size under a target."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from msgspec import Struct

from sizetrack.advice.options import Anatomy, Harm, Option
from sizetrack.advice.outcome import Shrunk
from sizetrack.advice.portions import together
from sizetrack.errors import SizetrackError
from sizetrack.model.archs import Arch, in_order, list_archs
from sizetrack.model.gpus.coverage import is_served, name_gpu
from sizetrack.model.gpus.losses import Loss, describe_losses, losses
from sizetrack.model.gpus.modules import IsGone, Loadable, Module
from sizetrack.model.limits import Limit
from sizetrack.model.paths import stable_path
from sizetrack.model.quantities import QUANTITY_NAMES, Quantity
from sizetrack.model.report import Binary
from sizetrack.sizes import format_size
from sizetrack.text import count_of

_WORTH_A_STEP = 0.001


class PlanStep(Struct, frozen=True):
    """Its savings are what it adds to the steps before it, so they sum to the plan's."""

    kind: str
    subject: str
    download_saving: int
    installed_saving: int
    bytes: int  # the targeted size after it
    text: str
    how: str
    catch: str
    estimate: bool


class Plan(Struct, frozen=True):
    reached: bool
    target_bytes: int
    applies_to: Quantity
    binary: str  # the path, if the target is for one binary
    bytes: int  # the targeted size after all steps
    download_bytes: int
    installed_bytes: int
    steps: list[PlanStep]
    kept: list[str]
    losses: list[Loss]
    text: str
    catch: str


@dataclass(frozen=True)
class Goal:
    build: Anatomy
    limit: Limit
    binaries: Sequence[Binary]  # if it is for some; the largest of them counts

    def after(self, options: Sequence[Option]) -> Shrunk:
        replaced = {option.replaces for option in options}
        effects = (option.effect for option in options if option.kind not in replaced)
        return Shrunk(self.build.report, together(*effects))

    def size_after(self, options: Sequence[Option]) -> int:
        shrunk, quantity = self.after(options), self.limit.applies_to
        if self.binaries:
            return max(shrunk.size_of(binary, quantity) for binary in self.binaries)
        return shrunk.quantities[quantity]

    def excess_after(self, options: Sequence[Option]) -> int:
        """Of several binaries over a limit, shrinking any one is progress."""
        quantity = self.limit.applies_to
        if not (self.binaries or quantity in ("binary", "span")):
            return self.size_after(options) - self.limit.bytes
        shrunk, binaries = self.after(options), self.binaries or self.build.report.binaries
        overs = [shrunk.size_of(binary, quantity) - self.limit.bytes for binary in binaries]
        return sum(over for over in overs if over > 0) or max(overs, default=0)


def make_plan(
    build: Anatomy, options: list[Option], limit: Limit, binary: str, keep: Sequence[str]
) -> Plan:
    target = Goal(build, limit, _matching(build, binary) if binary else ())
    kept = _to_keep(build, keep)
    usable = [o for o in options if o.harm != Harm.UNPLANNED and not _removes_target(target, o)]
    chosen = _choose(target, usable, kept)
    steps = [_step(target, chosen[:count]) for count in range(1, len(chosen) + 1)]
    size, after = target.size_after(chosen), target.after(chosen).quantities
    return Plan(
        reached=size <= limit.bytes,
        target_bytes=limit.bytes,
        applies_to=limit.applies_to,
        binary=target.binaries[0].path if target.binaries else "",
        bytes=size,
        download_bytes=after["download"],
        installed_bytes=after["installed"],
        steps=steps,
        kept=in_order(kept),
        losses=losses(build.coverage, _gone_by(chosen)),
        text=_summary(target, chosen, kept),
        catch=describe_losses(build.coverage, _gone_by(chosen)) if build.coverage.own else "",
    )


def _choose(target: Goal, options: list[Option], kept: set[str]) -> list[Option]:
    excess, chosen = target.excess_after([]), list[Option]()
    floor = target.size_after([]) * _WORTH_A_STEP
    ranked = sorted(options, key=lambda o: (o.harm, _age(o), target.excess_after([o]), o.subject))
    for option in ranked:
        if excess <= 0:
            break
        if _hurts(target.build, [*chosen, option], kept):
            continue
        left = target.excess_after([*chosen, option])
        if excess - left > floor or left <= 0:
            chosen, excess = [*chosen, option], left
    # A later step can make an earlier one needless. Older GPUs are not spared in place of newer.
    for option in reversed(chosen[:-1]):
        rest = [other for other in chosen if other is not option]
        without = target.excess_after(rest)
        is_pointless = without - target.excess_after(chosen) <= 0
        is_avoidable = Harm.NONE < option.harm < Harm.LOST_GPUS and without <= 0
        if is_pointless or is_avoidable:
            chosen = rest
    return chosen


def _age(option: Option) -> int:
    return option.age if option.harm == Harm.LOST_GPUS else 0


def _hurts(build: Anatomy, options: Sequence[Option], kept: set[str]) -> bool:
    """Whether a GPU that must be kept would run other code of the project, or lose a library's."""
    if options[-1].is_gone is None:
        return False
    is_gone = _gone_by(options)
    if any(c.arch.name in kept and is_gone(m, c) for m in build.coverage.own for c in m.offers):
        return True
    gpus = {name_gpu(arch.number or arch.name)[0] for arch in map(Arch.of, kept) if not arch.is_ptx}
    return any(
        loss.arch in gpus and not (loss.libraries and loss.outcome == "fallback")
        for loss in losses(build.coverage, is_gone)
    )


def _gone_by(options: Sequence[Option]) -> IsGone:
    def is_gone(module: Module, offer: Loadable) -> bool:
        return any(option.is_gone and option.is_gone(module, offer) for option in options)

    return is_gone


def _removes_target(target: Goal, option: Option) -> bool:
    """Whoever asks to shrink a binary does not mean to delete it."""
    shrunk = target.after([option])
    return bool(target.binaries) and not any(shrunk.size_of(b, "binary") for b in target.binaries)


def _to_keep(build: Anatomy, archs: Sequence[str]) -> set[str]:
    """A build for no GPU is no answer, so by default the newest arch stays."""
    coverage = build.coverage
    modules = coverage.own or coverage.modules
    for arch in map(Arch.of, archs):
        if arch.name not in build.report.gpu_archs and (
            arch.is_ptx or not is_served(modules, arch.number or arch.name)
        ):
            has = list_archs(coverage.archs) or "no GPU code of its own"
            raise SizetrackError(f"{arch.name} cannot be kept: the build has {has}.")
    if archs or not modules:
        return set(archs)
    main = max(modules, key=lambda module: module.code)
    real = [offer.arch for offer in main.offers if not offer.is_stub]
    return {
        max(real, key=lambda arch: (not arch.is_ptx, arch.number, len(arch.name), arch.name)).name
    }


def _matching(build: Anatomy, pattern: str) -> list[Binary]:
    """Largest first."""
    found = [
        binary
        for binary in build.report.binaries
        if any(
            fnmatchcase(name, pattern) or fnmatchcase(stable_path(name), stable_path(pattern))
            for name in (binary.path, binary.name)
        )
    ]
    if not found:
        raise SizetrackError(f"{build.report.filename} has no binary named {pattern}.")
    return found


def _step(target: Goal, options: Sequence[Option]) -> PlanStep:
    option = options[-1]
    saving = target.after(options).saving - target.after(options[:-1]).saving
    catch = option.catch
    if option.is_gone and option.kind in ("drop_arch", "drop_ptx"):
        catch = describe_losses(
            target.build.coverage.without(_gone_by(options[:-1])), option.is_gone
        )
    return PlanStep(
        kind=option.kind,
        subject=option.subject,
        download_saving=saving.download,
        installed_saving=saving.installed,
        bytes=target.size_after(options),
        text=option.text.partition(". ")[0].rstrip(".") + ".",
        how=option.how,
        catch=catch,
        estimate=option.estimate,
    )


def _summary(target: Goal, chosen: list[Option], kept: set[str]) -> str:
    limit, before, after = target.limit, target.size_after([]), target.size_after(chosen)
    what = f"the {QUANTITY_NAMES[limit.applies_to]}"
    if target.binaries:
        sized = {"span": "the mapped span of ", "download": "the download size of "}
        what = sized.get(limit.applies_to, "") + target.binaries[0].name
    goal = limit.title if limit.name else f"the target of {format_size(limit.bytes)}"
    room = format_size(abs(limit.bytes - after))
    if before <= limit.bytes:
        return f"Nothing needs to change: {what} is {format_size(before)}, {room} under {goal}."
    way = f"{what} goes from {format_size(before)} to about {format_size(after)}"
    steps = count_of(len(chosen), "step")
    if after <= limit.bytes:
        return f"In {steps}, {way}, which is {room} under {goal}."
    keeping = f" while {list_archs(kept)} {'is' if len(kept) == 1 else 'are'} kept" if kept else ""
    if not chosen:
        return f"No remedy brings {what} nearer to {goal}{keeping}: it stays {room} over."
    return f"This cannot reach {goal}{keeping}. At best, in {steps}, {way}, still {room} over."

"""The least harmful steps that bring a size under a target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from sizetrack.advice.arch_lists import Flags, how_to_build, list_without, spell
from sizetrack.advice.options import Anatomy, Harm, Option, Remedy
from sizetrack.advice.outcome import Shrunk
from sizetrack.advice.portions import together
from sizetrack.advice.remedies.archs import how_to_drop, leaves_gpu_code
from sizetrack.errors import SizetrackError
from sizetrack.model.archs import Arch, in_order, list_archs
from sizetrack.model.gpus.coverage import amd_age, is_served, name_gpu
from sizetrack.model.gpus.losses import Loss, Rebuilt
from sizetrack.model.gpus.modules import IsGone, Loadable, Module
from sizetrack.model.gpus.toolkits import OLDEST, spell_version, too_old_for
from sizetrack.model.limits import Limit
from sizetrack.model.paths import binaries_named
from sizetrack.model.quantities import QUANTITY_NAMES, Quantity
from sizetrack.model.report import Binary
from sizetrack.sizes import format_size
from sizetrack.text import count_of

_WORTH_A_STEP = 0.001


class PlanStep(Remedy, frozen=True, kw_only=True):
    """Its savings are what it adds to the steps before it, so they sum to the plan's.

    Its `shares` are as before any step, and its `flags` as after this one.
    """

    bytes: int  # the targeted size after it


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
    flags: Flags = {}  # the whole arch list after all steps, if they change it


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
    target = Goal(build, limit, binaries_named(build.report, binary) if binary else ())
    kept = _to_keep(build, keep)
    usable = [o for o in options if o.harm != Harm.UNPLANNED and not _removes_target(target, o)]
    if keep:
        usable = [_as_unwanted(option) for option in usable]
    chosen = _choose(target, usable, kept)
    rebuilt = Rebuilt.without(build.coverage, _gone_by(chosen))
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
        losses=rebuilt.losses,
        text=_summary(target, chosen, kept),
        catch=f"{rebuilt.text} {_toolkit_needed(chosen)}".strip() if build.coverage.own else "",
        flags=next((step.flags for step in reversed(steps) if step.flags), {}),
    )


def _as_unwanted(option: Option) -> Option:
    is_drop = option.drops and option.harm == Harm.LOST_GPUS
    return replace(option, harm=Harm.UNWANTED_GPUS) if is_drop else option


def _choose(target: Goal, options: list[Option], kept: set[str]) -> list[Option]:
    """A step that needs a newer toolkit waits until the archs that rule that out have gone."""
    excess, chosen = target.excess_after([]), list[Option]()
    floor = target.size_after([]) * _WORTH_A_STEP
    waiting = sorted(options, key=lambda o: (o.harm, _age(o), target.excess_after([o]), o.subject))
    while excess > 0:
        option = next((o for o in waiting if _can_be_built(target.build, [*chosen, o])), None)
        if option is None:
            break
        waiting.remove(option)
        left = target.excess_after([*chosen, option])
        is_worth_it = excess - left > floor or left <= 0 or _clears_the_way(option, waiting)
        if is_worth_it and not _hurts(target.build, [*chosen, option], kept):
            chosen, excess = [*chosen, option], left
    # A later step can make an earlier one needless. The most harmful go first.
    for option in sorted(chosen, key=lambda o: (o.harm, _age(o)), reverse=True):
        rest = [other for other in chosen if other is not option]
        if target.excess_after(rest) <= max(excess, 0) and _can_be_built(target.build, rest):
            chosen = rest
    return chosen


def _age(option: Option) -> int:
    return option.age if option.harm in (Harm.UNWANTED_GPUS, Harm.LOST_GPUS) else 0


def _clears_the_way(option: Option, waiting: Sequence[Option]) -> bool:
    return any(too_old_for(other.toolkit, map(Arch.of, option.drops)) for other in waiting)


def _can_be_built(build: Anatomy, options: Sequence[Option]) -> bool:
    """By one toolkit, and for some GPU."""
    dropped = [name for option in options for name in option.drops]
    toolkit = max((option.toolkit for option in options), default=OLDEST)
    if too_old_for(toolkit, (arch for arch in build.own_archs if arch.name not in dropped)):
        return False
    replaced = [name for option in options if option.adds for name in option.drops]
    if any(dropped.count(name) > 1 for name in replaced):
        return False
    return not dropped or bool(replaced) or leaves_gpu_code(build, dropped)


def _list_after(build: Anatomy, options: Sequence[Option]) -> frozenset[Arch]:
    dropped = {name for option in options for name in option.drops}
    added = {Arch.of(name) for option in options for name in option.adds}
    return list_without(build.coverage, dropped) | added


def _toolkit_needed(options: Sequence[Option]) -> str:
    toolkit = max((option.toolkit for option in options), default=OLDEST)
    return f"The plan needs nvcc {spell_version(toolkit)} or later." if toolkit > OLDEST else ""


def _hurts(build: Anatomy, options: Sequence[Option], kept: set[str]) -> bool:
    """Whether a GPU that must be kept would run other code of the project, or lose a library's."""
    if options[-1].is_gone is None:
        return False
    is_gone = _gone_by(options)
    if any(c.arch.name in kept and is_gone(m, c) for m in build.coverage.own for c in m.offers):
        return True
    gpus = {name_gpu(arch.gpu)[0] for arch in map(Arch.of, kept) if not arch.is_ptx}
    return any(
        loss.arch in gpus and not (loss.libraries and loss.outcome == "fallback")
        for loss in Rebuilt.without(build.coverage, is_gone).losses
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
            arch.is_ptx or not is_served(modules, arch.gpu)
        ):
            has = list_archs(coverage.archs) or "no GPU code of its own"
            raise SizetrackError(f"{arch.name} cannot be kept: the build has {has}.")
    if archs or not modules:
        return set(archs)
    main = max(modules, key=lambda module: module.code)
    real = main.real_archs or main.archs
    newest = max(real, key=lambda a: (not a.is_ptx, a.number, amd_age(a.name)), default=None)
    return {newest.name} if newest else set()


def _step(target: Goal, options: Sequence[Option]) -> PlanStep:
    option = options[-1]
    saving = target.after(options).saving - target.after(options[:-1]).saving
    build, how, catch, flags = target.build, option.how, option.catch, {}
    if option.drops:
        left = _list_after(build, options)
        how = (
            how_to_build(build.coverage, left)
            if option.adds
            else how_to_drop(build, option.drops, left)
        )
        flags = spell(left) if option.flags else {}
    if option.drops and option.is_gone:
        catch = Rebuilt.without(build.coverage.without(_gone_by(options[:-1])), option.is_gone).text
    return PlanStep(
        kind=option.kind,
        subject=option.subject,
        download_saving=saving.download,
        installed_saving=saving.installed,
        bytes=target.size_after(options),
        text=_step_text(option),
        how=how,
        catch=catch,
        estimate=option.estimate,
        shares=option.shares,
        flags=flags,
    )


def _step_text(option: Option) -> str:
    """Without figures, which are those of the remedy by itself."""
    text = option.text.partition(". ")[0].rstrip(".")
    if [share.means for share in option.shares] == ["nvprune"]:
        return f"{text} from linked-in libraries."
    if len(option.shares) > 1:
        part = option.shares[-1].installed_saving / option.remedy.installed_saving
        return f"{text}; {part:.0%} of it is in linked-in libraries, and takes nvprune."
    return f"{text}."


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

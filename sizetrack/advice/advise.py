"""The advice on one build, as one document."""

from collections.abc import Collection, Iterable

from msgspec import Struct, structs

from sizetrack.advice.options import Anatomy, Option, Remedy, Suggestion
from sizetrack.advice.plan import Plan, make_plan
from sizetrack.advice.remedies import REMEDIES, SUGGESTIONS
from sizetrack.advice.remedies.archs import from_linked
from sizetrack.advice.remedies.host import will_not_help
from sizetrack.advice.what_if import WhatIf, only_archs, without_archs
from sizetrack.advice.without_rebuild import WithoutRebuild, without_rebuild
from sizetrack.errors import SizetrackError
from sizetrack.model.archs import list_archs, parse_archs
from sizetrack.model.digests import with_like_digests
from sizetrack.model.gpus.losses import Rebuilt
from sizetrack.model.gpus.modules import lists_fatbins
from sizetrack.model.gpus.support import Support, support_table
from sizetrack.model.gpus.toolkits import too_old_for
from sizetrack.model.limits import Headroom, Limit, all_headroom, parse_limit, quantities
from sizetrack.model.quantities import Measure
from sizetrack.model.report import Report
from sizetrack.sizes import require_unit

OVERLAP = "Savings overlap, so do not add them up."

_WORTH_DOING = 0.001


class Advice(Struct, frozen=True):
    filename: str
    download_bytes: int
    installed_bytes: int
    advice: list[Remedy]
    will_not_help: list[Remedy]
    headroom: list[Headroom]
    what_if: WhatIf | None
    notes: list[str]
    coverage: list[Support] = []  # newest GPU first
    plan: Plan | None = None
    slim: WithoutRebuild | None = None  # for the kept archs
    worth_trying: list[Suggestion] = []


def advise(
    report: Report,
    drop_archs: Iterable[str] = (),
    *,
    size: Measure | None = None,
    target: str | Limit | None = None,
    binary: str = "",
    keep_archs: Iterable[str] = (),
) -> Advice:
    """Remedies ranked by the bytes saved in one size; by default, in whichever saves more.

    `target` asks for a plan. It is a download size, unless it is a named limit, or `size` or
    `binary` says otherwise. The plan spares the GPUs of `keep_archs`. Without a target, those
    ask for the size of a build for only them.
    """
    dropped = set(parse_archs(drop_archs, report.gpu_archs))
    kept = parse_archs(keep_archs, report.gpu_archs)
    limit = read_target(target, size, binary) if isinstance(target, str) else target
    check_question(bool(limit), binary, dropped, kept)
    build = Anatomy(*with_like_digests(report))
    what_if = without_archs(build, dropped) if dropped else None
    slim = without_rebuild(report, kept) if kept else None
    if kept and not limit and (build.coverage.arch_list or not slim):
        what_if = only_archs(build, kept)
    options = [option for find in REMEDIES for option in find(build)]
    floor = report.installed_bytes * _WORTH_DOING
    remedies = [
        _by_itself(build, option) for option in options if _worth(option.remedy, size) > floor
    ]
    remedies.sort(key=lambda remedy: (-_worth(remedy, size), remedy.kind, remedy.subject))
    return Advice(
        filename=report.filename,
        download_bytes=report.download_bytes,
        installed_bytes=report.installed_bytes,
        advice=remedies,
        will_not_help=list(will_not_help(build)),
        headroom=all_headroom(quantities(report)),
        what_if=what_if,
        notes=_notes(report, remedies),
        coverage=support_table(build.coverage),
        plan=make_plan(build, options, limit, binary, kept) if limit else None,
        slim=slim,
        worth_trying=[each for find in SUGGESTIONS for each in find(build)],
    )


def check_question(
    has_target: bool, binary: str, dropped: Collection[str], kept: Collection[str]
) -> None:
    if binary and not has_target:
        raise SizetrackError("A binary is named for a plan: give a target too.")
    if dropped and kept and not has_target:
        raise SizetrackError("Name the archs to drop or those to keep, and not both.")


def read_target(text: str, size: Measure | None, binary: str) -> Limit:
    return parse_limit(require_unit(text), "binary" if binary and size != "download" else size)


def _by_itself(build: Anatomy, option: Option) -> Remedy:
    """With the GPUs that it costs, if it needs a toolkit that cannot compile for them."""
    if not (old := too_old_for(option.toolkit, build.own_archs)):
        return option.remedy
    lost = Rebuilt.without(build.coverage, from_linked(build, old)).text
    catch = f"{option.catch} That nvcc cannot compile {list_archs(old)}. {lost}"
    return structs.replace(option.remedy, catch=catch)


def _worth(remedy: Remedy, size: Measure | None) -> int:
    saved = {"installed": remedy.installed_saving, "download": remedy.download_saving}
    return saved[size] if size else max(saved.values())


def _notes(report: Report, remedies: list[Remedy]) -> list[str]:
    notes = []
    if len(remedies) > 1:
        notes.append(OVERLAP)
    if not report.has_trials:
        notes.append(
            "This report holds no trials, so what compression would save is not known. "
            "Measure the file again; on a server, `sizetrack remeasure PROJECT --all` does."
        )
    if report.solid:
        notes.append("Download savings inside a solid archive are coarse.")
    if not report.has_detail:
        notes.append("This build's detail is no longer kept, so some remedies cannot be listed.")
    if report.gpu_archs and not all(map(lists_fatbins, report.binaries)):
        notes.append("This report lists no fatbins, so GPUs are judged for whole binaries.")
    return notes

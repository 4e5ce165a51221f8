"""A build without some archs."""

from msgspec import Struct

from sizetrack.advice.options import Anatomy, Share
from sizetrack.advice.outcome import Shrunk
from sizetrack.advice.portions import removing
from sizetrack.advice.remedies.archs import catch_of, describe_shares, shares_of
from sizetrack.errors import SizetrackError
from sizetrack.model.archs import in_order, list_archs
from sizetrack.model.gpus.losses import Loss, losses
from sizetrack.model.gpus.modules import Loadable, Module
from sizetrack.model.limits import Headroom, all_headroom
from sizetrack.sizes import format_size


class WhatIf(Struct, frozen=True):
    """The build without some archs. Each byte counts once, however many archs are dropped."""

    archs: list[str]
    download_saving: int
    installed_saving: int
    download_bytes: int
    installed_bytes: int
    largest_binary: str
    largest_binary_bytes: int
    shares: list[Share]
    losses: list[Loss]
    text: str
    catch: str
    headroom: list[Headroom]


def what_if(build: Anatomy, archs: set[str]) -> WhatIf:
    report = build.report
    if missing := archs - report.gpu_archs:
        present = list_archs(report.gpu_archs) or "no GPU code"
        raise SizetrackError(f"{report.filename} has no {list_archs(missing)}; it has {present}.")

    def is_gone(module: Module, offer: Loadable) -> bool:
        return offer.arch.name in archs

    portions = [p for p in build.portions if p.role == "gpu" and p.arch in archs]
    shrunk, shares = Shrunk(report, removing(portions)), shares_of(build, portions)
    after, saving = shrunk.quantities, shrunk.saving
    largest = max(report.binaries, key=lambda binary: shrunk.size_of(binary, "binary"))
    text = (
        f"Without {list_archs(archs)} the download would be about "
        f"{format_size(after['download'])} ({format_size(saving.download)} less), the installed "
        f"size {format_size(after['installed'])} ({format_size(saving.installed)} less) and the "
        f"largest binary, {largest.name}, {format_size(after['binary'])}. {describe_shares(shares)}"
    )
    return WhatIf(
        archs=in_order(archs),
        download_saving=saving.download,
        installed_saving=saving.installed,
        download_bytes=after["download"],
        installed_bytes=after["installed"],
        largest_binary=largest.path,
        largest_binary_bytes=after["binary"],
        shares=shares,
        losses=losses(build.coverage, is_gone),
        text=text,
        catch=catch_of(build, archs, is_gone),
        headroom=all_headroom(after),
    )

"""How a release differs from the last nightly that is built like it."""

from collections.abc import Sequence

from msgspec import structs

from ingest.alerts import links
from ingest.judging.causes import compare_builds
from ingest.judging.forerunners import on_branch
from ingest.models import Build, Series
from sizetrack.model.archs import in_order, list_archs
from sizetrack.model.quantities import MEASURES
from sizetrack.model.verdicts import FromNightly
from sizetrack.sizes import format_step

_WORTH_EXPLAINING = 0.01


def compare_with_nightlies(builds: Sequence[Build]) -> dict[int, FromNightly]:
    """By build, for measured releases. One pair is compared in full, because that takes seconds."""
    pairs = [(nightly, build) for build in builds if (nightly := _last_nightly(build))]
    found = {build.pk: _difference(nightly, build) for nightly, build in pairs}
    furthest = max(pairs, key=lambda pair: _distance(*pair), default=None)
    if furthest and _distance(*furthest) >= _WORTH_EXPLAINING:
        pk = furthest[1].pk
        found[pk] = structs.replace(found[pk], summary=compare_builds(*furthest).summary)
    return found


def _last_nightly(build: Build) -> Build | None:
    """Of its own branch if there was one, since nightlies move on once a release is cut."""
    if build.series.channel != Series.Channel.RELEASE or build.state != Build.State.MEASURED:
        return None
    series = Series.objects.filter(**build.series.key(channel=Series.Channel.NIGHTLY)).first()
    if series is None:
        return None
    history = series.builds.history()
    return on_branch(history, build).last() or history.last()


def _distance(nightly: Build, build: Build) -> float:
    old, new = nightly.sizes, build.sizes
    return max(abs(new[size] - old[size]) / max(old[size], 1) for size in MEASURES)


def _difference(nightly: Build, build: Build) -> FromNightly:
    old, new = nightly.sizes, build.sizes
    had, has = set(nightly.own_archs.split()), set(build.own_archs.split())
    download, installed = (format_step(old[size], new[size]) for size in MEASURES)
    text = f"Against the nightly {nightly.version}: {download} to download, {installed} installed."
    if had - has:
        text += f" It lacks {list_archs(had - has)}."
    if has - had:
        text += f" It adds {list_archs(has - had)}."
    return FromNightly(
        build=nightly.pk,
        version=nightly.version,
        download_delta=new["download"] - old["download"],
        installed_delta=new["installed"] - old["installed"],
        archs_lost=in_order(had - has),
        archs_gained=in_order(has - had),
        text=text,
        url=links.comparison(nightly.pk, build.pk),
    )

"""Write a measured build in one transaction, or delete one."""

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from ingest.models import Breakdown, Build, Hit, Incident, Project, Source
from ingest.storage import blobs
from ingest.storage.breakdowns import breakdowns
from ingest.storage.footprints import request_footprints
from ingest.storage.placing import refresh_series
from sizetrack.model.archs import in_order
from sizetrack.model.gpus.coverage import archs_to_watch
from sizetrack.model.gpus.gaps import Gaps, write_gaps
from sizetrack.model.limits import quantities
from sizetrack.model.report import Report
from sizetrack.text import clean, count_of, join_words


def save_report(build: Build, report: Report, parts: blobs.Parts) -> None:
    """Call in a transaction, with the build's series and place set."""
    sizes = quantities(report)
    build.judged = build.candidate or (build.judged and build.state == Build.State.MEASURED)
    if build.state != Build.State.MEASURED:  # whoever accepted it had not seen what it holds
        build.accepted_at, build.accepted_by, build.accepted_reason = None, "", ""
    build.state, build.error = Build.State.MEASURED, ""
    build.due_at = build.lease_until = None
    build.lease = build.stage = ""
    build.attempts, build.progress = 0, 0
    build.measured_at = timezone.now()
    build.sha256, build.analyser, build.commit = (
        report.sha256,
        report.analyser,
        clean(report.facts.commit)[:255],
    )
    build.download_bytes, build.installed_bytes = sizes["download"], sizes["installed"]
    build.binary_bytes, build.span_bytes = sizes["binary"], sizes["span"]
    build.archs = " ".join(in_order(report.gpu_archs))
    build.own_archs = " ".join(in_order(archs_to_watch(report)))
    build.gaps = write_gaps(Gaps.of(report))
    build.has_detail = report.has_detail
    build.save()
    blobs.save(build, parts)
    build.breakdowns.exclude(dimension=Breakdown.Dimension.PACKAGE).delete()
    Breakdown.objects.bulk_create(
        Breakdown(build=build, dimension=name, sizes=rows)
        for name, rows in breakdowns(report).items()
    )
    if not build.candidate:
        refresh_series(build.series_id, build.position)
    if build.source.footprints:
        request_footprints(Build.objects.filter(pk=build.pk))


def delete_build(build: Build) -> None:
    """Its listed file stays marked as taken, so no poll brings it back."""
    with build.source.project.locked():
        drop_upload(build)
        build.delete()
        if not build.candidate:
            refresh_series(build.series_id, build.position)


def delete_source(source: Source) -> None:
    """Its builds go with it."""
    with source.project.locked():
        published = source.builds.filter(candidate=False)
        firsts = list(published.values_list("series").annotate(Min("position")).order_by())
        for build in source.builds.exclude(url="") if source.kind == Source.Kind.PUSH else ():
            drop_upload(build)
        _offer_again(source)
        source.delete()
        for series_id, position in firsts:
            refresh_series(series_id, position)


def _offer_again(source: Source) -> None:
    """A paused source passed over the files that this one had. It takes them once it resumes."""
    filenames = set(source.builds.values_list("filename", flat=True))
    for other in source.project.sources.exclude(pk=source.pk).exclude(kind=Source.Kind.PUSH):
        unbuilt = other.seen.filter(taken=True).exclude(path__in=other.builds.values("path"))
        for file in unbuilt:
            if file.path.rpartition("/")[2] in filenames:
                other.seen.filter(pk=file.pk).update(taken=False)
                Source.objects.filter(pk=other.pk).update(digest="", due_at=timezone.now())


def lost_with(owner: Project | Source) -> str:
    """What deleting it takes along, in words."""
    if isinstance(owner, Project):
        builds, incidents = Build.objects.filter(source__project=owner), owner.incidents.all()
    else:
        builds, hits = owner.builds.all(), Hit.objects.filter(bad__source=owner)
        incidents = Incident.objects.filter(pk__in=hits.values("incident"))
    accepted = count_of(incidents.filter(accepted_at__isnull=False).count(), "acceptance")
    built = f"{count_of(builds.count(), 'build')} with their reports"
    about = count_of(incidents.count(), "incident")
    if isinstance(owner, Source):
        return f"{built}, and the evidence for {about} and {accepted}"
    others = [
        count_of(owner.sources.count(), "source"),
        count_of(owner.rules.count(), "rule"),
        count_of(owner.token_set.count(), "token"),
    ]
    return join_words([built, about, accepted, *others])


@transaction.atomic
def delete_project(project: Project) -> None:
    for source in project.sources.filter(kind=Source.Kind.PUSH):
        delete_source(source)
    project.delete()


def drop_upload(build: Build) -> None:
    if build.source.kind == Source.Kind.PUSH and (name := build.url):
        transaction.on_commit(lambda: default_storage.delete(name), robust=True)
        build.url = ""

"""Delete a build, a source or a project, and say what goes with it."""

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from ingest.models import Build, Hit, Incident, Project, Source
from ingest.storage.placing import refresh_series
from sizetrack.text import count_of, join_words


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
    for other in source.project.sources.exclude(pk=source.pk).listed():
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

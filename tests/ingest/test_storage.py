from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from ingest.judging.causes import compare_builds
from ingest.models import Build, Incident, SharedBlob
from ingest.storage import retention
from ingest.storage.blobs import load_report
from ingest.storage.deleting import delete_project
from tests.builders.archives import demo_wheel, measure
from tests.builders.gpu import Unit, library, mangled
from tests.builders.names import day_of, nightly, release
from tests.support.history import push, small_project, sync, tracked

pytestmark = pytest.mark.django_db


def test_a_stored_report_comes_back_whole_and_every_breakdown_sums():
    build = push(small_project(), release("1.0"), cudnn=9000)
    assert load_report(build) == measure(demo_wheel(cudnn=9000), release("1.0"))
    for breakdown in build.breakdowns.all():
        assert [*map(sum, zip(*breakdown.sizes.values(), strict=True))] == [
            build.installed_bytes,
            build.download_bytes,
        ]


def test_thinning_keeps_recent_builds_releases_a_monthly_sample_and_incidents(settings):
    settings.KEEP_RECENT = 2
    project, nights = small_project(), range(0, 70, 5)
    builds = {n: push(project, nightly(n), host=20_000 + n + 9000 * (n >= 35)) for n in nights}
    old_release = push(project, release("0.1"))
    blobs = SharedBlob.objects.count()
    retention.thin()
    monthly = {day_of(n).month: n for n in reversed(nights)}.values()
    kept = {builds[n].pk for n in (*monthly, 30, 35, 60, 65)} | {old_release.pk}
    assert set(Build.objects.filter(has_detail=True).values_list("pk", flat=True)) == kept
    assert SharedBlob.objects.count() < blobs
    comparison = compare_builds(Build.objects.filter(has_detail=False).earliest("id"), builds[65])
    assert (comparison.causes[0].kind, "no longer kept" in comparison.notes[0]) == (
        "host_code",
        True,
    )


def test_a_candidate_keeps_its_detail_for_a_month():
    push(small_project(), release("1.0"), candidate=True)
    assert retention.thin() == 0
    Build.objects.update(seen_at=timezone.now() - timedelta(days=31))
    assert retention.thin() == 1


def test_a_deleted_projects_blobs_are_swept():
    project = small_project()
    push(project, nightly(0))
    push(project, nightly(1), host=90_000)
    delete_project(project)
    retention.thin()
    assert not SharedBlob.objects.exists()


def test_new_signatures_make_no_jump_and_stored_builds_can_be_measured_again(index):
    data = demo_wheel(
        extra={"flash.so": library(Unit("f", {mangled("flash::fwd"): 9000}, ("sm_80",)))}
    )
    index.publish(nightly(0), data)
    project = tracked(index)
    sync(project)
    project.signatures = "[Flash]\nkernels = ['flash::']"
    project.save()
    index.publish(nightly(1), data)
    sync(project)
    assert compare_builds(*Build.objects.history()).causes == []
    call_command("remeasure", "demo")
    assert Build.objects.history().count() == 2
    sync(project)
    assert [
        "Flash" in load_report(build).binaries[1].components for build in Build.objects.history()
    ] == [True, True]
    assert (len(index.downloads), Incident.objects.count()) == (3, 0)


def test_a_build_whose_file_is_gone_keeps_its_report_when_measured_again(index):
    file = index.publish(release("1.0"), demo_wheel())
    project = tracked(index)
    sync(project)
    file.present = False
    call_command("remeasure", "demo", "--all")
    assert not sync(project)
    build = Build.objects.get()
    assert (build.state, "403" in build.error, load_report(build).filename) == (
        "measured",
        True,
        release("1.0"),
    )


def test_thinning_keeps_an_incidents_side_in_another_series(settings):
    settings.KEEP_RECENT, project = 1, small_project()
    first = next(night for night in range(3) if day_of(night + 1).day != 1)
    push(project, nightly(first))
    good = push(project, nightly(first + 1), host=20_001)
    push(project, nightly(first + 2, python="cp39"), gpu=400_000)
    push(project, nightly(first + 3), host=20_002)
    assert Incident.objects.get().lead.good == good
    assert good.pk not in retention.thinnable()

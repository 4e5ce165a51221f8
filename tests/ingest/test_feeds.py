"""Sources over time: series that split, indexes that move, and order that cannot be told."""

import io
import shutil

import pytest
from django.core.management import call_command

from ingest.intake import polling
from ingest.intake.listing.presets import PRESETS
from ingest.intake.planning import plan_sources
from ingest.intake.previewing import preview
from ingest.intake.tracking import edit_source
from ingest.judging.incidents import accept
from ingest.models import Build, Delivery, Incident, Series, Source
from ingest.pipeline import poll
from ingest.storage.deleting import delete_source
from sizetrack.errors import SizetrackError
from tests.builders.archives import demo_wheel
from tests.builders.gpu import code
from tests.builders.names import day_of, nightly, release
from tests.support.history import sync, tracked
from tests.support.index import Index
from tests.support.story import Story

pytestmark = pytest.mark.django_db
LINUX = "cp38-cp38-linux_x86_64.whl"


@pytest.fixture(autouse=True)
def _somewhere_to_tell(settings, slack):
    settings.SLACK_WEBHOOK_SECRET = slack.webhook


def wheel(size=0, mark=""):
    return demo_wheel(extra={"demo/data": code("data", size), "demo/mark": mark.encode()})


def tagged(version, tag):
    return f"demo-{version}-cp38-cp38-{tag}_x86_64.whl"


def lines(field="version"):
    return {
        series.variant: list(series.builds.history().values_list(field, flat=True))
        for series in Series.objects.exclude(latest=None)
    }


def run(*arguments):
    out = io.StringIO()
    call_command(*arguments, stdout=out, stderr=out)
    return out.getvalue()


def test_two_tags_side_by_side_raise_no_false_alarm_and_a_real_jump_is_told(index, slack):
    project = tracked(index)
    for version, large in ((1, 90_000), (2, 90_000), (3, 150_000)):
        index.publish(tagged(version, "manylinux2014"), wheel())
        index.publish(tagged(version, "manylinux_2_28"), wheel(large))
        assert sync(project)
        assert len(slack.texts) == (version == 3)
    assert lines() == {tag: ["1", "2", "3"] for tag in ("manylinux_2_17", "manylinux_2_28")}


def test_a_line_that_shows_itself_late_takes_its_builds_along_and_tells_nothing(index, slack):
    index.publish(tagged(1, "manylinux2014"), wheel())
    project = tracked(index)
    sync(project)
    index.publish(tagged(2, "manylinux_2_28"), wheel(90_000))
    sync(project)  # so far, the tag has only drifted
    index.publish(tagged(2, "manylinux2014"), wheel())
    sync(project)
    assert lines() == {"default": ["1", "2"], "manylinux_2_28": ["2"]}
    # The new tag is still larger than the one that it stands against, and that was told already.
    assert [each.standing for each in Incident.objects.all()] == ["rearranged", "history"]
    assert len(slack.texts) == 1


def test_pushed_builds_are_told_apart_too_and_a_candidate_meets_its_own_line():
    story = Story()
    for version in (1, 2):
        story.publish(tagged(version, "manylinux2014"))
        story.publish(tagged(version, "manylinux_2_28"), files={"data": 90_000})
    candidate = story.publish(tagged(3, "manylinux_2_28"), candidate=True)
    assert list(lines().values()) == [["1", "2"], ["1", "2"]]
    # Only the second tag's first build jumps, against the first tag. There is no zigzag.
    assert story.incidents == [("step", "rearranged"), ("step", "history")]
    assert candidate.series.variant == "manylinux_2_28"


def test_two_branches_in_parallel_do_not_zigzag(index, slack):
    project = tracked(index)
    for night in range(-2, 2):
        for version, size in (("1.9", 0), ("2.0", 90_000)):
            index.publish(nightly(night).replace("2.0", version), wheel(size))
        sync(project)
    assert {name: len(builds) for name, builds in lines().items()} == {"cu110": 4, "cu110-1.x": 4}
    assert slack.texts == []


@pytest.mark.parametrize(
    "names",
    [
        [nightly(-1), nightly(0), f"demo-2.1.dev4+cu110-{LINUX}"],
        [nightly(-1), nightly(0), f"demo-2.0.dev0+cu110-{LINUX}"],
        ["demo-1-py3-none-any.whl", "demo-2-py3-none-any.whl", f"demo-3-{LINUX}"],
        [f"demo-3.0.dev0+{count}.g{count}abcd-{LINUX}" for count in (998, 999, 1000)],
        [f"demo-2.9+rocm7.10.0a{day_of(night):%Y%m%d}-{LINUX}" for night in (-1, 0, 1)],
        [f"demo-3.0+git{commit}-{LINUX}" for commit in ("ffff1111", "cccc2222", "0000aaaa")],
    ],
)
def test_the_newest_build_is_taken_and_its_jump_is_told(index, slack, names):
    for name in names[:2]:
        index.publish(name, wheel(mark=name))
    project = tracked(index, last=1)
    sync(project)
    assert [build.filename for build in Build.objects.all()] == [names[1]]
    index.publish(names[2], wheel(90_000))
    sync(project)
    assert Build.objects.history().last().filename == names[2]
    assert len(slack.texts) == 1


def test_an_order_that_cannot_be_told_is_said_on_the_source(index, client):
    for commit in ("ffff1111", "cccc2222"):
        index.publish(f"demo-3.0.dev0+g{commit}-{LINUX}", wheel(mark=commit))
    project = tracked(index)
    for _ in range(2):
        assert sync(project)
        assert "cannot be told" in client.get("/api/v1/sources/").json()["results"][0]["warning"]
    assert all("cannot be told" in client.get(page).text for page in ("/", "/activity/"))
    assert "cannot be told" in run("project")


def test_one_name_at_two_sources_is_a_mirror_or_a_rival_by_its_bytes(index):
    for folder, size in (("a", 0), ("mirror", 0), ("other", 90_000)):
        index.publish(f"{folder}/{release('1.0')}", wheel(size))
        index.pages[f"/{folder}"] = f'<a href="/files/{folder}/demo-1.0%2Bcu110-{LINUX}">'.encode()
        assert sync(tracked(index, links=f"{index.url}/{folder}"))
    assert sorted(map(len, lines().values())) == [1, 1]
    assert not Incident.objects.exists()
    delete_source(Source.objects.order_by("id").first())
    sync(Source.objects.first().project)
    assert Build.objects.history().count() == 2


def test_a_source_can_set_its_channel_or_take_releases_only(index):
    for name in (release("1.0"), release("1.1rc1"), nightly(0)):
        index.publish(name, wheel())
    project = tracked(index, releases_only=True)
    sync(project)
    assert lines() == {"cu110": ["1.0"]}
    shown = run(
        "source", "demo", Source.objects.get().pk, "--no-releases-only", "--channel=nightly"
    )
    assert "channel: nightly" in shown
    sync(project)
    assert [build.series.channel for build in Build.objects.all()] == ["nightly"] * 3
    assert not Delivery.objects.exists()


@pytest.mark.parametrize("hashed", [False, True])
def test_an_index_that_moves_stores_nothing_twice_and_keeps_its_acceptances(index, slack, hashed):
    files = {release("1.0"): wheel(), release("1.1"): wheel(90_000)}
    project = tracked(index)
    for name, data in files.items():
        index.publish(f"old/{name}", data)
        sync(project)
    accept(Incident.objects.get(), "ada", "Worth it.")
    before = lines("id")
    with Index() as moved:
        for name, data in (files | {release("1.2"): wheel(90_000)}).items():
            moved.publish(f"packages/elsewhere/{name}", data, hashed=hashed)
        edit_source(Source.objects.get(), {"location": moved.simple})
        assert sync(project)
    assert lines("id")["cu110"][:-1] == before["cu110"]
    assert (Incident.objects.get().accepted_by, len(slack.texts)) == ("ada", 1)
    deleted = run("project", "demo", "--delete-source", Source.objects.get().pk)
    assert "3 builds with their reports, and the evidence for 1 incident and 1 accept" in deleted


def test_an_unchanged_page_is_not_read_again_but_an_edit_counts(index, monkeypatch):
    for version in range(5):
        index.publish(release(f"1.{version}"), wheel())
    project = tracked(index, last=1)
    poll(project)
    with monkeypatch.context() as patch:
        patch.setattr("ingest.intake.polling.arranged_names", None)
        polling.request_poll(project)
        assert poll(project).queued == []
    assert Source.objects.get().matched == 5
    edit_source(Source.objects.get(), {"last": 3})
    assert len(poll(project).queued) == 2


def test_a_dry_run_shows_the_series(index):
    for tag in ("manylinux2014", "manylinux_2_28"):
        index.publish(tagged(1, tag), wheel())
    shown = run("track", "demo", "--index", index.simple, "--package", "demo", "--dry-run")
    assert "2 series would result" in shown
    assert "release  demo manylinux_2_28 cp38 linux-x86_64: 1 build, up to 1" in shown
    assert (index.downloads, Source.objects.count()) == ([], 0)


class TestPresets:
    @pytest.fixture(autouse=True)
    def _nightlies(self, index):
        for variant, night in (("cu118", -200), ("cu126", 0), ("cu130", 0)):
            version = f"2.9.0.dev{day_of(night):%Y%m%d}+{variant}"
            for package in PRESETS["pytorch-nightly"].packages:
                index.publish(f"{package}-{version}-cp312-cp312-linux_x86_64.whl", wheel())
            archive = f"libtorch-shared-with-deps-{version}.zip"
            index.publish(archive, wheel())
            link = f'<a href="/files/{archive.replace("+", "%2B")}">'.encode()
            index.pages[f"/libtorch/nightly/{variant}/"] = link
        self.options = {"preset": "pytorch-nightly", "index": f"{index.url}/whl/nightly"}

    def test_retired_variants_are_skipped(self):
        found = preview(plan_sources(**self.options))
        assert sorted(file.variant for file in found.files) == ["cu126"] * 3 + ["cu130"] * 3

    def test_one_variant_or_a_glob_leaves_no_broken_source(self, index):
        for package in PRESETS["pytorch-nightly"].packages:
            name = f"{package}-2.9.0.dev{day_of(0):%Y%m%d}%2Bcu130-cp312-cp312-linux_x86_64.whl"
            index.pages[f"/whl/nightly/cu130/{package}/"] = f'<a href="/files/{name}">'.encode()
        one = preview(plan_sources(**self.options | {"index": self.options["index"] + "/cu130"}))
        assert ([file.variant for file in one.files], one.errors) == (["cu130"] * 3, [])
        globbed = preview(plan_sources(**self.options, match="*cp312*"))
        assert (len(globbed.files), globbed.errors) == (4, [])

    def test_a_large_first_download_is_shown_and_confirmed(self, monkeypatch):
        monkeypatch.setattr("ingest.intake.previewing.size_at", lambda *_: 2 * 10**9)
        command = ["track", "demo", *(f"--{k}={v}" for k, v in self.options.items())]
        terminal = io.StringIO("n\ny\n")
        terminal.isatty = lambda: True
        monkeypatch.setattr("sys.stdin", terminal)
        with pytest.raises(SizetrackError, match="Nothing was added"):
            run(*command)
        assert not Source.objects.exists()
        assert "6 files, 12.0 GB" in run(*command)
        assert Source.objects.count() == 2


def test_a_full_disk_is_said_and_uses_up_no_tries(index, client, monkeypatch):
    index.publish(release("1.0"), wheel())
    project = tracked(index)
    with monkeypatch.context() as patch:
        full = shutil.disk_usage("/")._replace(free=4096)
        patch.setattr(shutil, "disk_usage", lambda _: full)
        assert [sync(project) for _ in range(4)] == [False] * 4
        assert client.get("/healthz").status_code == 503
        assert "The disk of the data folder is full" in client.get("/").text
    assert sync(project)
    assert lines() == {"cu110": ["1.0"]}

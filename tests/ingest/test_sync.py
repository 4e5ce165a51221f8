import base64
import json
from datetime import date

import pytest
import zstandard

from ingest.intake.listing.presets import PRESETS
from ingest.intake.planning import plan_sources
from ingest.intake.tracking import track
from ingest.models import Breakdown, Build, Series, SharedBlob
from ingest.storage.deleting import delete_build
from tests.builders.archives import conda_package, demo_wheel
from tests.builders.gpu import library
from tests.builders.names import day_of, nightly, release
from tests.support.history import sync, tracked
from tests.support.index import Index

pytestmark = pytest.mark.django_db
WHEEL = demo_wheel()


def stored(field="version"):
    return list(Build.objects.history().values_list(field, flat=True))


@pytest.mark.parametrize("how", ["html", "json", "links", "folder"])
def test_a_source_is_measured_in_version_order_and_a_second_sync_does_nothing(
    index, tmp_path, settings, how
):
    index.speaks_json = how == "json"
    for version in ("1.10", "1.2", "1.9"):
        index.publish(release(version), WHEEL, hashed=True)
        (tmp_path / release(version)).write_bytes(WHEEL)
    index.publish("demo-1.9.tar.gz", b"a source distribution")
    project = tracked(
        index,
        **{"links": {"links": f"{index.url}/links.html"}, "folder": {"links": str(tmp_path)}}.get(
            how, {}
        ),
    )
    assert sync(project)
    first = stored("measured_at"), len(index.downloads)
    assert sync(project)
    assert stored() == ["1.2", "1.9", "1.10"]
    assert (stored("measured_at"), len(index.downloads)) == first
    assert list(settings.SCRATCH.glob("build-*")) == []
    assert len(list(tmp_path.iterdir())) == 3


def test_the_default_index_is_pips(index, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", index.simple)
    index.publish(release("1.0"), WHEEL)
    assert sync(tracked(index, index=""))
    assert stored() == ["1.0"]


def test_a_first_sync_is_bounded_newest_first_and_says_so(index, caplog):
    index.speaks_json = True
    for night in range(-5, 1):
        index.publish(nightly(night), WHEEL)
    project = tracked(index, last=2)
    sync(project)
    assert [name for name, _ in index.downloads] == [nightly(0), nightly(-1)]
    assert "will download 2 files, " in caplog.text
    sync(tracked(index, since=day_of(-3)))
    assert stored("day") == [day_of(night) for night in range(-3, 1)]


def test_after_a_long_pause_every_new_night_is_taken(index):
    index.publish(nightly(0), WHEEL)
    project = tracked(index, last=1)
    sync(project)
    for night in (1, 2, 3):
        index.publish(nightly(night), WHEEL)
    sync(project)
    assert stored("backfill") == [True, False, False, False]


def test_files_on_a_second_host_behind_expiring_redirects(index, caplog):
    with Index() as files:
        files.redirects, index.files_url = True, files.url
        files.files[nightly(0)] = index.publish(nightly(0), WHEEL)
        project = tracked(index)
        assert sync(project)
    index.files_url = ""  # the links move back, and it is still the same file
    assert sync(project)
    assert (len(files.downloads), index.downloads, len(stored())) == (1, [], 1)
    assert "expiring-secret" not in caplog.text + str(list(Build.objects.values()))


def test_one_name_in_two_folders_is_two_builds(index):
    for folder in ("cu101", "cu102"):
        index.publish(f"{folder}/demo-1.7.0-cp38-cp38-linux_x86_64.whl", WHEEL)
    sync(tracked(index))
    assert sorted(stored("series__variant")) == ["cu101", "cu102"]


def test_one_name_overwritten_each_night_is_a_build_each_night(index):
    name = "demo-1.15.0.dev0-cp312-cp312-manylinux_2_28_x86_64.whl"
    project = tracked(index)
    wheels = [demo_wheel(host=size) for size in (8000, 8000, 24_000, 16_000)]
    fetched = []
    for data in wheels:
        index.publish(name, data)
        index.downloads.clear()
        sync(project)
        fetched.append(bool(index.downloads))
    assert stored("download_bytes") == [len(wheels[night]) for night in (0, 2, 3)]
    assert fetched == [True, False, True, True]


def test_a_new_upload_time_is_a_reason_to_look_but_not_to_download(index):
    file = index.publish(nightly(0), WHEEL, uploaded="2026-01-01T00:00:00Z")
    project = tracked(index)
    sync(project)
    file.uploaded = "2026-01-02T00:00:00Z"
    sync(project)
    assert len(index.downloads) == 1
    index.publish(nightly(0), demo_wheel(host=800), uploaded="2026-01-03T00:00:00Z")
    sync(project)
    assert len(stored()) == 2


def test_history_stays_when_links_age_out_and_a_deleted_build_stays_deleted(index):
    old, _ = index.publish(nightly(0), WHEEL), index.publish(nightly(1), WHEEL)
    project = tracked(index)
    sync(project)
    old.listed = False
    delete_build(Build.objects.history().last())
    sync(project)
    assert stored("day") == [day_of(0)]


def test_yanked_files_wait_until_restored_and_are_marked_if_yanked_later(index):
    first, second = (
        index.publish(release("1.0"), WHEEL),
        index.publish(release("2.0"), WHEEL, yanked=True),
    )
    project = tracked(index)
    sync(project)
    assert stored() == ["1.0"]
    first.yanked, second.yanked = True, False
    sync(project)
    assert stored("yanked") == [True, False]


def test_drifting_platform_tags_stay_in_one_series_and_labels_do_not(index):
    for version, platform in enumerate(
        ["linux_x86_64", "manylinux1_x86_64", "manylinux_2_28_x86_64-x86_64_v3"]
    ):
        index.publish(f"demo-1.{version}-cp38-cp38-{platform}.whl", WHEEL)
    sync(tracked(index))
    assert stored("series__variant") == ["default", "default", "x86_64_v3"]
    assert Series.objects.count() == 2


def test_an_unlabelled_wheel_moves_to_the_variant_of_its_version_file(index):
    index.publish(
        "demo-1.0-cp38-cp38-linux_x86_64.whl",
        demo_wheel(extra={"demo/_version.py": "cuda = '11.7'"}),
    )
    sync(tracked(index))
    assert stored("series__variant") == ["cu117"]


def test_the_pytorch_preset_finds_new_variants_and_their_libtorch_by_itself(index):
    def publish(variant):
        version = f"2.9.0.dev{day_of(0):%Y%m%d}+{variant}"
        for package in PRESETS["pytorch-nightly"].packages:
            index.publish(
                f"{variant}/{package}-{version}-cp312-cp312-manylinux_2_28_x86_64.whl", WHEEL
            )
        names = [f"libtorch-shared-with-deps-{each}.zip" for each in (version, "latest")]
        for name in names:
            index.publish(name, WHEEL)
        links = "".join(f'<a href="/files/{name.replace("+", "%2B")}">x</a>' for name in names)
        index.pages[f"/libtorch/nightly/{variant}/"] = links.encode()

    publish("cu126")
    project = tracked(index, preset="pytorch-nightly", index=f"{index.url}/whl/nightly")
    assert sync(project)
    publish("cu130")
    assert sync(project)
    assert sorted(stored("series__variant")) == ["cu126"] * 3 + ["cu130"] * 3
    assert set(stored("series__package")) == {"torch", "torchvision", "libtorch-shared-with-deps"}


def test_a_preset_whose_index_is_a_registry_takes_it_from_pip(monkeypatch):
    monkeypatch.setenv(
        "PIP_EXTRA_INDEX_URL",
        "https://a.invalid/simple https://b.invalid/scientific-python-nightly-wheels/simple",
    )
    (source,) = plan_sources(preset="scientific-python-nightly")
    assert source.location.startswith("https://b.invalid/")


def test_a_conda_channel_is_read_once_for_all_projects(index):
    package = conda_package({"lib/libdemo.so": library()})
    names = ["demo-1.0-cuda110py38h65e529b_0", "demo-1.0-cuda110py38h1111111_1", "other-2.0-py38_0"]
    for name in names:
        index.publish(f"{name}.conda", package)
    record = {"size": len(package), "sha256": None, "timestamp": 1_640_000_000_000}
    repodata = {
        "info": {"base_url": "/files/"},
        "packages.conda": {f"{names[0]}.conda": record, "demo-0-bad_0.conda": {"size": "x"}},
        "v3": {"conda": dict.fromkeys(names[1:], record)},
    }
    index.pages["/channel/linux-64/repodata.json.zst"] = zstandard.compress(
        json.dumps(repodata).encode()
    )
    project = tracked(index, conda=f"{index.url}/channel", packages=["demo"])
    other = track("other", plan_sources(conda=f"{index.url}/channel", packages=["other"]))[
        0
    ].project
    assert sync(project) and sync(other) and sync(project)
    assert stored("filename") == [f"{name}.conda" for name in names]
    assert (stored("series__variant")[0], stored("series__os")[0], stored("day")[0]) == (
        "cu110",
        "linux",
        date(2021, 12, 20),
    )
    assert index.downloads.count("/channel/linux-64/repodata.json.zst") == 1


def test_undecodable_compressed_repodata_falls_back_to_plain(index):
    index.publish("demo-1.0-py38_0.conda", conda_package({}))
    index.pages["/files/linux-64/repodata.json.zst"] = b"not zstd"
    index.pages["/files/linux-64/repodata.json"] = (
        b'{"info": {"base_url": ".."}, "packages.conda": {"demo-1.0-py38_0.conda": {}}}'
    )
    assert sync(tracked(index, conda=f"{index.url}/files", packages=["demo"]))


@pytest.mark.parametrize(
    ("options", "data", "cause"),
    [
        ({}, WHEEL[:4000], "truncated or corrupt"),
        ({}, b"<html>Bad gateway</html>", "HTML"),
        ({"sha256": "0" * 64}, WHEEL, "does not match its published sha256"),
        ({"present": False}, WHEEL, "answered 403"),
    ],
    ids=["truncated", "error page", "wrong hash", "missing"],
)
def test_a_bad_file_fails_alone_leaves_no_rows_and_can_be_retried(index, options, data, cause):
    index.publish(release("1.0"), WHEEL)
    index.publish(release("2.0"), data, **options)
    project = tracked(index)
    assert not sync(project)
    failed = Build.objects.get(state="failed")
    assert cause in failed.error
    assert (
        failed.download_bytes,
        failed.parts.count(),
        Breakdown.objects.filter(build=failed).count(),
    ) == (None, 0, 0)
    assert stored() == ["1.0"]
    index.publish(release("2.0"), WHEEL, hashed="sha256" in options)
    assert sync(project)
    assert (stored(), Build.objects.count()) == (["1.0", "2.0"], 2)


def test_a_failing_file_is_tried_a_bounded_number_of_times(index):
    index.publish(release("1.0"), b"not a wheel")
    project = tracked(index)
    assert [sync(project) for _ in range(4)] == [False, False, False, True]
    assert not sync(project, retry=True)
    assert len(index.downloads) == 4


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ((503, b"down"), "answered 503"),
        ((200, b"{", {"Content-Type": "application/json"}), "not a page of a package index"),
        (b'<meta name="pypi:repository-version" content="2.0">', "too new"),
        (b"<html>Nothing here</html>", "lists no build"),
    ],
)
def test_a_bad_index_gives_one_sentence(index, page, cause):
    index.pages["/simple/demo/"] = page
    project = tracked(index)
    assert not sync(project)
    assert cause in project.sources.get().error


def test_bad_links_are_skipped_and_the_page_is_kept(index):
    index.publish("sub/demo-1.0-py3-none-any.whl", WHEEL)
    links = [
        "http://[broken/demo-2.0-py3-none-any.whl",
        "file:///demo-3.0-py3-none-any.whl",
        "demo-1.0-py3-none-any.whl#sha256=zz",
    ]
    index.pages["/simple/demo/"] = (
        '<base href="/files/sub/">' + "".join(f'<a href="{link}">x</a>' for link in links)
    ).encode()
    assert sync(tracked(index))
    assert stored() == ["1.0"]


def test_a_private_index_works_and_its_password_is_never_shown(index, caplog):
    index.authorization = "Basic " + base64.b64encode(b"user:hunter2").decode()
    index.publish(release("1.0"), WHEEL)
    index.publish(release("2.0"), WHEEL, present=False)
    project = tracked(index, index=index.simple.replace("//", "//user:hunter2@"))
    sync(project)
    assert stored() == ["1.0"]
    assert (
        "hunter2"
        not in caplog.text + str(list(Build.objects.values())) + project.sources.get().label
    )


def test_two_sources_that_match_one_file_make_one_build(index):
    index.publish(release("1.0"), WHEEL)
    tracked(index, match="*cp38*")
    sync(tracked(index, match="demo-1*"))
    assert stored() == ["1.0"]


def test_builds_share_the_detail_of_an_unchanged_binary(index):
    for night in (0, 1):
        index.publish(nightly(night), demo_wheel(commit=f"abcdef{night}"))
    sync(tracked(index))
    assert SharedBlob.objects.count() == 2 + 2 + 1  # summaries, file lists, and one detail

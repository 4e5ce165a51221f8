"""With no setting changed, every jump is told once, and states say what happened."""

import shutil
import zipfile

import pytest

from tests.builders.archives import demo_wheel, wheel
from tests.builders.gpu import Unit, library, mangled
from tests.support.desk import MB, named, noise, wheel_of
from tests.support.packages import publish


def test_growth_does_not_recover_by_the_loss_of_other_bytes(desk, slack):
    desk.publish("1.0", core=5, data=3)
    desk.publish("1.1", core=5, data=3, bloat=3)
    desk.publish("1.2", core=5, bloat=3)
    assert desk.incidents[0] == ("step", "open")
    assert [kind for kind, _ in desk.incidents] == ["step", "drop"]
    desk.run("ready p 1.2", 1)
    assert not desk.push(named("1.3"), wheel_of(core=5, bloat=3))["passed"]
    assert desk.push(named("1.3"), wheel_of(core=5))["passed"]
    desk.publish("1.3", core=5)
    assert desk.incidents[0] == ("step", "recovered")
    assert [text.startswith("[p] Recovered") for text in slack.texts] == [False, True]


def test_growth_does_not_recover_by_moving_to_another_name(desk):
    desk.publish("1.0", core=5, data=3)
    desk.publish("1.1", core=5, data=3, bloat=3)
    moved = {"demo/core.bin": noise("core", 5 * MB), "demo/moved.bin": noise("bloat", 3 * MB)}
    desk.write(f"wheels/{named('1.2')}", demo_wheel(archs=["sm_70", "sm_80"], extra=moved))
    desk.run("sync")
    assert desk.incidents[0] == ("step", "open")


def test_a_poll_asks_after_a_bounded_number_of_files_and_the_newest_among_them(
    desk, index, monkeypatch
):
    files = [index.publish(named(f"1.{minor}"), wheel_of()) for minor in range(6)]
    desk.run(f"track p --links {index.url}/links.html --last 6")
    desk.run("sync")
    for name in ("_NEWEST", "_OTHERS"):
        monkeypatch.setattr(f"ingest.intake.overwrites.{name}", 1, raising=False)
    for file in files:
        file.data = wheel_of(core=0.1)
    desk.run("sync")
    assert desk.get("builds/")["count"] == 8
    assert desk.get("builds/", version="1.5")["count"] == 2


def test_new_kernels_do_not_recover_by_the_loss_of_others_in_the_same_binary(desk):
    desk.run("track p --links wheels")
    for version, names in (("1.0", "ab"), ("1.1", "abc"), ("1.2", "ac")):
        units = [Unit(name, {mangled(f"demo::{name}"): 3 * MB}, ["sm_80"]) for name in names]
        desk.write(f"wheels/{named(version)}", wheel({"demo/libdemo.so": library(*units)}))
        desk.run("sync")
    assert desk.incidents[0] == ("step", "open")


def test_growth_in_both_sizes_recovers_only_in_both(desk):
    desk.publish("1.0", core=5, zeros=15)
    desk.publish("1.1", core=5, bloat=3, zeros=18)
    desk.publish("1.2", core=5, zeros=18)
    desk.run("ready p 1.2", 1)


def test_a_jump_of_the_installed_size_alone_is_told(desk, slack):
    desk.publish("1.0", core=5, zeros=15)
    desk.publish("1.1", core=5, zeros=75)
    (text,) = slack.texts
    assert "installed size grew by 60.0 MB" in text
    desk.run("ready p 1.1", 1)


def test_a_jump_in_both_sizes_is_one_incident_and_one_message_that_names_both(desk, slack):
    desk.publish("1.0", core=5, zeros=15)
    desk.publish("1.1", core=7, zeros=75)
    (text,) = slack.texts
    assert "+62.0 MB" in text
    desk.publish("1.2", core=5, zeros=15)
    assert (desk.incidents, len(slack.texts)) == ([("step", "recovered")], 2)


def test_an_acceptance_does_not_cover_another_pythons_larger_install(desk):
    for python in ("cp311", "cp312"):
        desk.publish("1.0", python, core=5, zeros=1)
    desk.publish("1.1", core=7, zeros=20)
    desk.accept_what_blocks("1.1")
    desk.publish("1.1", "cp312", core=7, zeros=40)
    desk.run("ready p 1.1", 1)


@pytest.mark.parametrize("version", ["1.1", "1.1.dev20261201"])
def test_an_overwritten_file_is_measured_again(desk, index, slack, version):
    file = index.publish(named(version), wheel_of(core=1))
    desk.run(f"track p --links {index.url}/links.html")
    desk.run("sync")
    desk.run("sync")
    assert len(index.downloads) == 1
    file.data = wheel_of(core=3)
    desk.run("sync")
    assert desk.ask(f"ready p {version}", 1)["builds"][0]["download_bytes"] == len(file.data)
    assert "replaced under the same name" in slack.texts[-1]


def test_an_older_nightly_of_a_higher_version_recovers_nothing(desk):
    for version, size in (("1.5.0.dev1", 2), ("2.0.0.dev1", 2), ("1.5.0.dev2", 6)):
        desk.publish(version, core=size)
    assert desk.incidents == [("step", "open")]
    desk.run("ready p 2.0.0.dev1")
    desk.accept_what_blocks("1.5.0.dev2")
    desk.run("ready p 1.5.0.dev2")


def test_all_that_a_new_series_brings_since_the_last_poll_is_news(desk, slack):
    desk.publish("1.0", core=2)
    desk.write(f"wheels/{named('1.1', 'cp312')}", wheel_of(core=5))
    desk.publish("1.2", "cp312", core=5)
    assert "grew by 3.00 MB" in slack.texts[0]


def test_dated_and_numbered_builds_are_tracked_and_other_files_are_counted(desk):
    for name in ("1.0", "20261201", "2026-12-02", "b4501", "latest"):
        desk.write(f"wheels/sdk-{name}-linux.zip", wheel({"sdk/a.bin": noise(name, 1000)}))
    desk.write("wheels/sdk-1.0.tar.gz", b"sources")
    desk.write("wheels/notes.txt", b"notes")
    assert "Skipped 3 files" in desk.run("track p --links wheels --dry-run")
    desk.run("track p --links wheels")
    for _ in range(2):
        said = desk.run("sync")
        assert "4 in all" in said
        assert "Skipped 3 files" in said
    assert desk.get("sources/")["results"][0]["skipped"] == {"alias": 1, "sdist": 1, "unnamed": 1}


def stored(megabytes):
    return wheel({"demo/a.bin": bytes(megabytes * MB)}, zipfile.ZIP_STORED)


@pytest.mark.parametrize(("first", "is_warned"), [(1, True), (105, False)])
def test_a_project_on_pypi_is_warned_of_its_limit_unless_it_is_past_it(
    desk, pips, slack, first, is_warned
):
    desk.run("track p --package demo")
    for version, size in (("1.0", first), ("1.1", 1), ("1.2", 96)):
        pips.publish(named(version), stored(size), hashed=True)
        desk.run("sync")
    assert any("came within 8.86 MB of PyPI's" in text for text in slack.texts) == is_warned


def test_endings_that_nobody_accepted_are_closed_under_no_name(desk):
    desk.publish("1.0", core=5)
    desk.publish("1.1", core=2)
    desk.publish("1.2", core=2, other=9)
    desk.run(f"series p --retire {desk.get('series/')['results'][0]['id']}")
    assert desk.incidents == [("drop", "closed"), ("step", "closed")]
    found = desk.ask("incident p")
    assert {(each["reason"], each["accepted_by"]) for each in found} == {
        ("noted", ""),
        ("retired", ""),
    }


def test_an_incident_is_accepted_from_the_command_line_and_only_with_a_reason(desk):
    desk.publish("1.0", core=2)
    desk.publish("1.1", core=5)
    assert "grew by 3.00 MB" in desk.run("incident p")
    pk = desk.ask("incident p")[0]["id"]
    for line in (f"--accept {pk}", f"--accept {pk} --reason ' '", "--accept 999 --reason x"):
        desk.run(f"incident p {line}", 2)
    (accepted,) = desk.ask(f"incident p --accept {pk} --reason 'New kernels.'")
    assert (accepted["state"], accepted["accepted_reason"]) == ("accepted", "New kernels.")
    desk.run("ready p 1.1")


def test_a_build_that_the_disk_has_no_room_for_is_told(desk, slack, monkeypatch):
    desk.publish("1.0", core=1)
    desk.write(f"wheels/{named('1.1')}", wheel_of(core=9))
    tight = shutil.disk_usage("/")._replace(free=20 * MB)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: tight)
    for _ in range(2):
        desk.run("sync", 1)
    (text,) = slack.texts
    assert "not enough room" in text


def test_a_sync_without_the_servers_slack_address_loses_no_message(desk, slack, settings):
    desk.publish("1.0", core=2)
    settings.SLACK_WEBHOOK_SECRET = ""
    desk.publish("1.1", core=5)
    assert "1 message still to send" in desk.run("sync")
    settings.SLACK_WEBHOOK_SECRET = slack.webhook
    desk.run("sync")
    assert "grew by 3.00 MB" in slack.texts[0]


def test_two_pages_that_differ_in_their_query_are_two_sources(desk, index):
    for folder in "ab":
        desk.run(f"track p --links {index.url}/links.html?dir={folder}")
    assert desk.get("sources/")["count"] == 2


def track_with_two_dependencies(desk, pips):
    for name in "ab":
        publish(pips, name, "1.0", size=6 * MB)
    publish(pips, "demo", "1.0", "a", "b")
    desk.run("track p --package demo --footprints")
    desk.run("sync")


def test_a_dependencys_growth_does_not_recover_when_another_shrinks(desk, pips):
    track_with_two_dependencies(desk, pips)
    for name, version, size, state in (
        ("a", "2.0", 12, "open"),
        ("b", "2.0", 1, "open"),
        ("a", "3.0", 6, "recovered"),
    ):
        publish(pips, name, version, size=size * MB, day="2020-02-01")
        desk.run("sync")
        assert desk.incidents == [("dependency", state)]


def test_dependencies_that_can_no_longer_be_resolved_are_told(desk, pips, slack):
    track_with_two_dependencies(desk, pips)
    pips.pages["/simple/a/"] = (401,)
    desk.run("sync")
    assert "can no longer be resolved" in slack.texts[0]


def test_history_names_the_tags_that_it_passes_over(desk):
    for version, tag in (("1.0", "2_17"), ("1.1", "2_17"), ("1.1", "2_28")):
        desk.write(f"wheels/{named(version, platform=f'manylinux_{tag}_x86_64')}", wheel_of())
    assert "manylinux_2_28_x86_64" in desk.ask("history demo --links wheels")["followed"]

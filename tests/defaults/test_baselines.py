"""What a build stands against when its own series does not say."""

import shutil

import pytest

from tests.support.desk import named, wheel_of

NIGHTLY = "1.0.dev20261201"


@pytest.mark.parametrize(
    ("before", "first", "second"),
    [(NIGHTLY, "1.0", "1.1"), ("0.9", NIGHTLY, "1.0.dev20261202")],
)
def test_a_loss_between_the_channels_is_told_and_holds_later_builds_back(
    desk, slack, before, first, second
):
    desk.publish(before)
    assert desk.push(named(first), wheel_of(["sm_70"]))["outcome"] == "failed"
    desk.publish(first, archs=["sm_70"])
    assert "lost sm_80" in desk.run(f"ready p {first}", 1)
    assert desk.push(named(second), wheel_of(["sm_70"]))["outcome"] == "failed"
    desk.publish(second, archs=["sm_70"])
    (text,) = slack.texts
    assert "lost sm_80" in text
    desk.accept_what_blocks(second)
    desk.run(f"ready p {second}")


def test_a_python_that_joins_the_first_version_later_stands_against_the_others(desk, slack):
    desk.publish("1.0", core=2)
    desk.publish("1.0", "cp312", core=5)
    assert "grew by 3.00 MB" in desk.run("ready p 1.0", 1)
    assert "grew by 3.00 MB" in slack.texts[0]


def test_a_new_pythons_release_stands_against_a_release_though_it_has_nightlies(desk):
    desk.publish("0.9", core=2)
    desk.publish(NIGHTLY, "cp312", core=5)
    desk.accept_what_blocks(NIGHTLY)
    assert desk.push(named("1.0", "cp312"), wheel_of(core=5))["outcome"] == "failed"


def test_a_second_platform_tag_beside_the_first_stands_against_it(desk):
    for version in ("1.0", "1.1"):
        desk.publish(version, platform="manylinux_2_17_x86_64")
    desk.publish("1.1", platform="manylinux_2_28_x86_64", archs=["sm_70"])
    assert "lost sm_80" in desk.run("ready p 1.1", 1)


def test_a_project_whose_history_is_not_known_yet_has_no_very_first_build(desk):
    desk.write(f"wheels/{named('1.0', 'cp39')}", b"<html>")
    desk.run("track p --links wheels")
    candidate = named("1.1", package="other"), wheel_of()
    assert "still to be listed" in desk.push(*candidate)["unknowns"][0]
    desk.run("sync", 1)
    assert desk.push(*candidate)["outcome"] == "unjudged"


def test_nothing_passes_on_what_a_failing_source_listed_before(desk, index):
    index.publish(named("1.0"), wheel_of(), hashed=True)
    desk.run(f"track p --index {index.simple} --package demo")
    desk.run("sync")
    desk.run("ready p 1.0")
    index.pages["/simple/demo/"] = (401,)
    desk.run("sync", 1)
    assert "cannot be listed" in desk.run("ready p 1.0", 1)
    assert desk.push(named("1.1"), wheel_of())["outcome"] == "unjudged"


def test_a_series_is_missed_though_its_last_build_was_never_measured(desk):
    desk.write(f"wheels/{named('1.0', 'cp312')}", b"<html>")
    desk.write(f"wheels/{named('1.0')}", wheel_of())
    desk.run("track p --links wheels")
    desk.run("sync", 1)
    desk.publish("1.1")
    said = desk.run("ready p 1.1", 1)
    assert "Missing: demo default cp312" in said
    assert "--retire" in said


def test_accepting_an_unmeasured_build_does_not_cover_what_it_turns_out_to_hold(desk, monkeypatch):
    desk.publish("1.0", core=2)
    desk.write(f"wheels/{named('1.1')}", wheel_of(core=5))
    tight = shutil.disk_usage("/")._replace(free=0)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: tight)
        desk.run("sync", 1)
    failed = desk.get("builds/", state="failed")["results"][0]["id"]
    desk.run(f"incident p --accept-build {failed} --reason 'Nobody could install it.'")
    desk.run("sync --retry")
    desk.run("ready p 1.1", 1)


def test_an_accepted_build_lets_only_itself_ship(desk):
    desk.publish("1.0", core=2)
    desk.publish("1.1", core=5)
    (build,) = desk.ask("ready p 1.1", 1)["builds"]
    assert f"--accept {build['incidents'][0]['id']} " in build["acceptance"]
    desk.run(f"incident p --accept-build {build['build']} --reason 'This once.'")
    assert "Blocked" not in desk.run("ready p 1.1")
    desk.publish("1.2", core=5, note=0.001)
    desk.run("ready p 1.2", 1)

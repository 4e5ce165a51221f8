"""With no setting changed, the gate passes only what it has checked."""

from dataclasses import replace

import pytest

from sizetrack.model.limits import LIMITS
from tests.builders.archives import wheel
from tests.support.desk import named, noise, wheel_of
from tests.support.packages import package, publish

OLD, NEW = named("1.0"), named("1.1")


def test_a_new_python_stands_against_the_one_before_it(desk):
    desk.publish("1.0", core=2)
    verdict = desk.push(named("1.1", "cp312"), wheel_of(["sm_70"], core=2, more=3))
    assert not verdict["passed"]
    assert verdict["baseline"] == desk.get("builds/", version="1.0")["results"][0]["id"]
    assert {each["kind"] for each in verdict["findings"] if each["fails"]} == {"step", "arch_lost"}


@pytest.mark.parametrize(
    "tags",
    [("cp312", "linux_x86_64"), ("cp311", "musllinux_1_2_x86_64"), ("cp39", "linux_aarch64")],
)
def test_a_new_tag_beside_the_old_one_is_judged_and_told(desk, slack, tags):
    desk.publish("1.0", core=2)
    desk.publish("1.1", core=2)
    assert not desk.push(named("1.1", *tags), wheel_of(["sm_70"], core=2))["passed"]
    desk.publish("1.1", *tags, archs=["sm_70"], core=2)
    assert "lost sm_80" in desk.run("ready p 1.1", 1)
    assert "lost sm_80" in slack.texts[0]


def test_a_new_python_inherits_what_nobody_accepted(desk):
    desk.publish("1.0")
    desk.publish("1.1", archs=["sm_70"])
    assert not desk.push(named("1.2", "cp312"), wheel_of(["sm_70"]))["passed"]
    desk.publish("1.2", "cp312", archs=["sm_70"])
    assert "lost sm_80" in desk.run("ready p 1.2 --variant default", 1)


def test_only_a_projects_very_first_build_passes_without_a_baseline(desk):
    desk.run("token ci --project p")
    assert desk.push(OLD, wheel_of())["passed"]
    desk.publish("1.0")
    desk.run("ready p 1.0")
    verdict = desk.push(named("1.1", package="other"), wheel_of())
    assert not verdict["passed"]
    assert verdict["outcome"] == "unjudged"
    assert "no baseline" in verdict["unknowns"][0]


def test_a_build_that_cannot_be_judged_can_be_accepted_with_a_reason(desk):
    desk.publish("1.0")
    desk.publish("1.1")
    desk.publish("1.1", platform="win_amd64")
    answer = desk.ask("ready p 1.1", 1)
    assert answer["outcome"] == "unjudged"
    (build,) = [each["build"] for each in answer["builds"] if not each["passed"]]
    assert f"--accept-build {build}" in desk.run("ready p 1.1", 1)
    desk.run(f"incident p --accept-build {build} --reason 'Windows is new.'")
    assert "Windows is new." in desk.run("ready p 1.1")


def test_a_candidate_can_be_accepted_and_stays_so_when_it_is_published(desk):
    desk.publish("1.0", core=2)
    larger = wheel_of(core=4)
    assert not desk.push(NEW, larger)["passed"]
    build = desk.get("builds/", candidate=True)["results"][0]["id"]
    desk.run(f"incident p --accept-build {build} --reason 'New kernels.'")
    assert desk.push(NEW, larger)["passed"]
    assert not desk.push(NEW, wheel_of(core=6))["passed"]
    desk.publish("1.1", core=4)
    desk.run("ready p 1.1")


def test_a_candidate_between_two_releases_stands_against_the_lower(desk):
    desk.publish("1.0", core=2)
    desk.publish("2.0", core=5)
    step = desk.get("incidents/")["results"][0]["id"]
    desk.api.post(f"/api/v1/incidents/{step}/accept/", {"reason": "Meant."})
    assert not desk.push(named("1.5"), wheel_of(core=5))["passed"]


def test_a_first_build_that_is_first_only_by_the_bounds_is_not_judged(desk):
    for version, size in (("1.0", 2), ("1.1", 5)):
        desk.write(f"wheels/{named(version)}", wheel_of(core=size))
    desk.run("track p --links wheels --last 1")
    desk.run("sync")
    assert "--last" in desk.run("ready p 1.1", 1)


def test_check_fails_a_lost_arch_unless_the_loss_is_meant(desk):
    desk.write(OLD, wheel_of())
    desk.write(NEW, wheel_of(["sm_70"]))
    line = f"check {NEW} --baseline {OLD} --max-growth 2%"
    assert "--allow-loss sm_80" in desk.run(line, 1)
    desk.run(f"{line} --allow-loss sm_75", 1)
    desk.run(f"{line} --allow-loss 8.0")


@pytest.mark.parametrize("shape", [{"core": 4}, {"core": 2, "zeros": 9}, {"core": 2.2}])
def test_check_judges_both_sizes_whenever_it_has_a_baseline(desk, shape):
    desk.write(OLD, wheel_of(core=2))
    desk.write(NEW, wheel_of(**shape))
    desk.run(f"check {NEW} --baseline {OLD} --max-download 1GB", 1)
    desk.run(f"check {OLD} --baseline {OLD}")


def test_check_finds_a_published_baseline_for_a_new_python(desk, pips):
    pips.publish(OLD, wheel_of(), hashed=True)
    new = desk.write(named("1.1", "cp312"), wheel_of(["sm_70"]))
    assert "sm_80" in desk.run(f"check {new} --baseline demo --max-growth 2%", 1)


def test_a_folder_has_no_download_size_to_compare_with_a_wheels(desk):
    desk.write(OLD, wheel({"demo/a.bin": noise("a", 1000)}))
    desk.write("wheels/a.bin", noise("a", 1000))
    answer = desk.ask(f"check wheels --baseline {OLD} --max-growth 2%", 1)
    assert answer["outcome"] == "unjudged"


def test_a_damaged_baseline_hides_no_lost_arch(desk):
    desk.write(OLD, wheel({"demo/libdemo.so": b"\x7fELF" + noise("elf", 200_000)}))
    desk.write(NEW, wheel_of(["sm_70"]))
    answer = desk.ask(f"check {NEW} --baseline {OLD} --max-growth 1GB", 1)
    assert "libdemo.so" in answer["results"][0]["unknowns"][0]


@pytest.mark.parametrize("need", ["big", "big @ https://files.example/big-1.0-py3-none-any.whl"])
@pytest.mark.parametrize(
    "limit", ["--max-footprint 1MB", "--with-dependencies --max-installed 1MB"]
)
def test_check_does_not_pass_on_a_footprint_that_is_incomplete(desk, pips, need, limit):
    pips.publish("big-1.0.tar.gz", noise("big", 3_000_000), hashed=True)
    name = desk.write(*package("demo", "1.0", need))
    (result,) = desk.ask(f"check {name} {limit}", 1)["results"]
    assert result["outcome"] == "unjudged"
    assert "big" in result["unknowns"][0]
    assert desk.ask(f"check {name} --max-footprint 10B", 1)["outcome"] == "failed"


def test_the_server_resolves_a_candidates_footprint_before_it_rules(desk, pips):
    publish(pips, "big", "1.0", size=6_000_000)
    desk.write(f"wheels/{package('demo', '1.0')[0]}", package("demo", "1.0")[1])
    desk.run("track p --links wheels --footprints")
    desk.run("sync")
    assert not desk.push(*package("demo", "1.1", "big"))["passed"]
    desk.run("sync")
    assert desk.push(*package("demo", "1.1", "big"))["outcome"] == "failed"


@pytest.mark.parametrize(
    "line",
    ["check dist --max-installed 1MB", f"check {NEW} --baseline dist --max-growth 1GB"],
)
def test_a_gate_takes_no_mistyped_path_for_a_strangers_package(desk, pips, line):
    publish(pips, "dist", "1.0")
    desk.write(NEW, wheel_of())
    assert "dist==" in desk.run(line, 2)
    desk.run("check dist==1.0 --max-installed 1MB")


def track_fifteen_releases(desk, index):
    for minor in range(15):
        archs = ["sm_70", "sm_80" if minor < 5 else "sm_75"]
        index.publish(named(f"1.{minor}.0"), wheel_of(archs), hashed=True)
    desk.run(f"track p --index {index.simple} --package demo")
    desk.run("sync")


def test_ready_measures_the_outlines_that_could_hide_a_lost_arch(desk, index, slack):
    track_fifteen_releases(desk, index)
    assert "lost sm_80" in desk.run("ready p 1.14.0", 1)
    desk.accept_what_blocks("1.14.0")
    desk.run("ready p 1.14.0")
    assert slack.posts == []


def test_the_api_does_not_pass_what_it_is_still_measuring(desk, index):
    track_fifteen_releases(desk, index)
    answer = desk.get("projects/p/readiness/", version="1.14.0")
    assert not answer["passed"]
    assert (answer["outcome"], answer["measuring"]) == ("unjudged", True)
    desk.run("sync")
    assert desk.get("projects/p/readiness/", version="1.14.0")["outcome"] == "failed"


def test_past_the_download_bound_the_gate_says_what_it_would_take(desk, index):
    track_fifteen_releases(desk, index)
    source = desk.get("sources/")["results"][0]["id"]
    desk.run(f"source p {source} --allow-download 1kB")
    downloads = len(index.downloads)
    assert "--allow-download" in desk.run("ready p 1.14.0", 1)
    assert len(index.downloads) == downloads


def test_a_failed_build_hides_nothing_until_it_is_accepted(desk):
    desk.publish("1.0")
    desk.write(f"wheels/{named('1.1')}", b"<html>")
    desk.run("sync", 1)
    desk.publish("1.2")
    assert named("1.1") in desk.run("ready p 1.2", 1)
    failed = desk.get("builds/", state="failed")["results"][0]["id"]
    desk.run(f"incident p --accept-build {failed} --reason 'Nobody could install it.'")
    desk.run("ready p 1.2")


def test_a_rule_on_a_binary_that_is_gone_is_not_taken_for_kept(desk):
    desk.publish("1.0", core=2)
    desk.run("rule p --add ceiling --binary libdemo.so --limit 1MB")
    desk.run(f"rule p --change {arch_rule(desk)} --no-enabled")
    verdict = desk.push(NEW, wheel({"demo/core.bin": noise("core", 2_000_000)}))
    assert not verdict["passed"]
    assert "libdemo.so" in verdict["unknowns"][0]


def arch_rule(desk):
    return desk.get("rules/", kind="arch")["results"][0]["id"]


def test_a_passed_ceiling_can_be_accepted_for_the_bytes_that_were_there(desk):
    desk.publish("1.0", core=4)
    desk.run("rule p --add ceiling --limit 4.5MB")
    desk.publish("1.1", core=5)
    desk.publish("1.2", core=5.12)
    desk.accept_what_blocks("1.2")
    desk.run("ready p 1.2")
    desk.publish("1.3", core=5.25)
    desk.accept_what_blocks("1.3")
    desk.run("ready p 1.3")


def test_a_nightly_whose_growth_was_undone_later_can_still_be_accepted(desk):
    for number, size in enumerate((2, 5, 2)):
        desk.publish(f"1.0.dev{number}", core=size)
    desk.accept_what_blocks("1.0.dev1")
    desk.run("ready p 1.0.dev1")


def test_a_size_without_a_unit_is_refused_everywhere(desk):
    desk.publish("1.0")
    file = f"wheels/{OLD}"
    for line in (
        f"check {file} --max-download 850",
        f"check {file} --max-installed 1,000",
        f"advise {file} --target 850",
        "rule p --add ceiling --limit 850",
    ):
        assert "MB" in desk.run(line, 2)
    for rule in ({"limit": "850"}, {"limit": 850}, {"kind": "step", "min_bytes": "850"}):
        answer = desk.api.post("/api/v1/rules/", {"project": "p", "kind": "ceiling"} | rule)
        assert answer.status_code == 400
    desk.run(f"check {file} --max-download 850000000")


@pytest.mark.parametrize(
    ("marker", "counts"),
    [
        ('sys_platform == "linux" or extra == "gpu"', True),
        ('(extra == "a" or python_version > "3") and os_name != "x"', True),
        ('(extra == "a" or extra == "b") and python_version > "3"', False),
        ('(os_name == "posix" or os_name == "nt") and extra == "x or y"', False),
    ],
)
def test_a_dependency_that_needs_no_extra_counts_in_a_footprint(desk, pips, marker, counts):
    publish(pips, "big", "1.0", size=4_000_000)
    name = desk.write(*package("demo", "1.0", f"big; {marker}"))
    desk.run(f"check {name} --max-footprint 1MB", int(counts))


def test_a_limit_on_binaries_does_not_pass_an_archive_that_is_not_opened(desk):
    desk.write(NEW, wheel({"demo/libs.zip": wheel_of(core=1)}))
    assert desk.ask(f"check {NEW} --max-binary 1.5MB", 1)["outcome"] == "unjudged"


def test_a_damaged_binary_is_not_taken_to_be_under_the_link_limit(desk, monkeypatch):
    monkeypatch.setitem(LIMITS, "link", replace(LIMITS["link"], bytes=1_000_000))
    desk.write(NEW, wheel({"demo/libcut.so": b"\x7fELF" + noise("elf", 2_000_000)}))
    assert "libcut.so is damaged" in desk.run(f"check {NEW} --max-binary link", 1)

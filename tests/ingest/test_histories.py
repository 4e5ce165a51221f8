"""Ordinary histories that can fool an alert, each with the outcome that people need."""

import html
import re
from datetime import timedelta
from itertools import product

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from ingest.alerts.delivery import deliver_due
from ingest.alerts.resending import dismiss, resend
from ingest.intake import polling
from ingest.judging.incidents import accept
from ingest.judging.readiness import readiness
from ingest.judging.retiring import retire
from ingest.judging.verdicts import judge
from ingest.models import Build, Delivery, Incident, Series
from ingest.pipeline import catch_up, settle
from ingest.storage.deleting import delete_build
from sizetrack.errors import SizetrackError
from tests.builders.archives import demo_wheel
from tests.builders.gpu import Unit, library
from tests.builders.names import nightly, release
from tests.support.history import add_rule, push, sync, tracked
from tests.support.story import Story

pytestmark = pytest.mark.django_db
BIG, HUGE, ONE_ARCH = {"host": 50_000}, {"host": 80_000}, {"archs": ("sm_70",)}


@pytest.fixture
def story(settings, slack):
    settings.SLACK_WEBHOOK_SECRET = slack.webhook
    return Story()


def starts(story):
    """How each message starts."""
    return [re.match(r"\w+", title)[0] for title in story.titles]


@pytest.mark.parametrize("accepted", [False, True])
def test_a_large_jump_does_not_hide_in_a_small_one_of_the_same_night(story, accepted):
    for variant in ("cpu", "cu128"):
        story.night(0, variant)
    story.night(1, "cpu", host=22_400)
    if accepted:
        story.accept_all()
    large = story.night(1, "cu128", host=110_000)
    assert "(+88%)" in story.titles[1]
    assert (story.incidents[1], story.may_ship(large.version)) == (("step", "open"), False)


def test_changes_of_like_size_and_another_cause_are_two_incidents(story):
    for variant, name in (("cpu", "model.bin"), ("cu128", "table.bin")):
        story.night(0, variant)
        story.night(1, variant, files={name: 30_000})
    assert [message["causes"][0][:9] for message in story.messages] == ["model.bin", "table.bin"]


def test_an_acceptance_covers_no_more_bytes_than_were_shown(story):
    for variant in ("cpu", "cu126", "cu128"):
        story.night(0, variant)
    story.night(1, "cpu", host=50_000)
    story.accept_all()
    story.night(1, "cu126", host=50_400)
    story.night(1, "cu128", host=55_000)
    assert story.incidents == [("step", "accepted"), ("step", "open")]


def test_a_patch_release_answers_for_itself_and_rewrites_nothing(story):
    story.release("2.4.0")
    story.release("2.5.0", **BIG)
    story.accept_all()
    as_told = list(Incident.objects.values()), list(Incident.objects.get().hits.values())
    story.release("2.4.1", **HUGE)
    story.apply_rules()
    first = Incident.objects.filter(pk=as_told[0][0]["id"])
    assert (list(first.values()), list(first.get().hits.values())) == as_told
    assert story.incidents == [("step", "accepted"), ("step", "open")]
    assert [story.messages[1][side]["version"] for side in ("before", "after")] == [
        "2.4.0",
        "2.4.1",
    ]
    story.release("2.4.2", **HUGE)
    story.release("2.5.1", **BIG)
    assert [story.may_ship(v) for v in ("2.4.1", "2.4.2", "2.5.0", "2.5.1")] == [0, 0, 1, 1]
    assert len(story.messages) == 2


@pytest.mark.parametrize("order", [("2.5.0", "2.4.1"), ("2.4.1", "2.5.0")])
def test_a_patch_that_the_next_minor_lacks_can_be_accepted_and_then_ship(story, order):
    story.release("2.4.0")
    for version in order:
        story.release(version, **(HUGE if version == "2.4.1" else {}))
    incident = Incident.objects.get()
    assert incident.state == ("open" if order[0] == "2.5.0" else "recovered")
    assert (story.may_ship("2.4.1"), story.may_ship("2.5.0")) == (False, True)
    accept(incident, "ada", "Needed there.")
    assert story.may_ship("2.4.1")


def test_upload_times_put_a_patch_that_is_found_in_history_on_its_branch(story, index):
    for version, host in [("2.4.0", 800), ("2.5.0", 800), ("2.4.1", 60_000)]:
        index.publish(release(version), demo_wheel(host=host))
    project = tracked(index)
    polling.request_poll(project)
    polling.poll(project)
    for day, version in enumerate(["2.4.0", "2.5.0", "2.4.1"], 1):
        Build.objects.filter(version=version).update(uploaded_at=f"2025-01-0{day}T00:00Z")
    sync(project)
    assert story.incidents == [("step", "history")]


def test_releases_that_are_pushed_newest_first_are_still_compared(story):
    story.release("3.0", **BIG)
    story.release("2.0")
    assert (story.incidents, story.titles) == ([("step", "history")], [])


@pytest.mark.parametrize("change", ["off", "threshold", "removed"])
def test_a_changed_rule_is_no_recovery_and_the_real_one_is_still_told(story, change):
    story.night(0)
    story.night(1, **BIG)
    if change == "removed":
        story.project.rules.filter(kind="step").delete()
    story.edit_rules(**{"enabled": False} if change == "off" else {"min_percent": 90})
    assert (story.incidents, starts(story)) == ([("step", "rule changed")], ["demo"])
    assert Incident.objects.get().state != "recovered"
    story.night(2)
    assert (story.incidents, starts(story)) == ([("step", "recovered")], ["demo", "Recovered"])


def test_a_rule_that_is_added_again_takes_up_its_incident(story):
    story.night(0)
    story.night(1, **BIG)
    story.project.rules.filter(kind="step").delete()
    story.apply_rules()
    rule = add_rule(story.project, "step", min_percent=2)
    story.apply_rules()
    assert (story.incidents, len(story.titles)) == ([("step", "open")], 1)
    assert Incident.objects.get().rule == rule


def test_a_ceiling_that_is_moved_and_still_passed_stays_open(story):
    story.project.rules.all().delete()
    add_rule(story.project, "ceiling", limit="60kB", warn_percent=0)
    story.night(0)
    story.night(1, **HUGE)
    story.edit_rules("ceiling", limit="70kB")
    assert story.incidents == [("ceiling", "open")]
    story.night(2)
    assert starts(story) == ["demo", "Recovered"]


def test_a_ceiling_that_was_raised_is_told_when_it_is_passed_again(story):
    story.project.rules.all().delete()
    add_rule(story.project, "ceiling", limit="60kB", warn_percent=0)
    story.night(0)
    raised = story.night(1, **BIG)
    story.edit_rules("ceiling", limit="75kB")
    assert story.may_ship(raised.version)
    story.night(2, **HUGE)
    assert story.incidents == [("ceiling", "rule changed"), ("ceiling", "open")]
    assert "75.0 kB" in story.titles[1]


@pytest.mark.parametrize("told", [True, False])
def test_title_and_figures_name_the_same_size_after_a_rule_changes_its_size(story, told):
    story.project.rules.filter(kind="creep").delete()
    old, new = story.night(0), story.night(1, **BIG)
    if not told:
        Incident.objects.update(told="", historic=True)
    story.edit_rules(size="installed")
    incident, size = Incident.objects.get(), "download" if told else "installed"
    assert f"{size} size grew" in incident.title
    assert (incident.lead.before, incident.lead.after) == (old.sizes[size], new.sizes[size])


@pytest.mark.parametrize("first", [{}, BIG], ids=["from the smaller", "from the larger"])
def test_two_sizes_that_alternate_are_one_incident_that_says_so_and_is_then_quiet(story, first):
    other = {} if first else BIG
    for night in range(14):
        for variant in ("cu110", "cu111"):
            story.night(
                night, variant, settled=variant == "cu111", **(other if night % 2 else first)
            )
    assert [standing for _, standing in story.incidents] == ["flapping"]
    assert starts(story)[-2:] == ["Recovered", "Flapping"]
    assert "alternates" in story.messages[-1]["note"]
    told = len(story.messages)
    assert told <= 3
    for night in range(14, 21):
        for variant in ("cu110", "cu111"):
            story.night(night, variant, **first)
    assert (story.incidents[0][1], starts(story)[told:]) == ("recovered", ["Recovered"])


@pytest.mark.parametrize("how", ["by hand", "by silence"])
def test_a_retired_series_holds_nothing_open_until_it_is_back(story, how):
    for variant in ("cu118", "cu126"):
        story.night(0, variant)
        story.night(1, variant, **BIG)
    if how == "by hand":
        retire(Series.objects.get(variant="cu118"))
    story.night(2 if how == "by hand" else 20, "cu126")
    assert (story.incidents, starts(story)) == ([("step", "recovered")], ["demo", "Recovered"])
    story.night(21, "cu118", **BIG)
    assert (story.incidents, starts(story)[2:]) == ([("step", "open")], ["Again"])
    assert story.messages[2]["variants"] == ["cu118"]


def test_an_incident_of_retired_series_alone_says_so(story):
    story.night(0)
    story.night(1, **BIG)
    retire(Series.objects.get())
    settle(story.project)
    assert (story.incidents, len(story.titles)) == ([("step", "retired")], 1)


def test_the_return_of_a_missing_file_is_the_recovery_of_the_drop(story):
    for night, size in enumerate([30_000, 30_000, 0, 30_000]):
        story.night(night, files={"data.bin": size})
    assert (story.incidents, starts(story)) == ([("drop", "recovered")], ["Recovered"])


def test_other_growth_after_a_drop_is_a_step_and_no_recovery(story):
    for night, files in enumerate([{"data.bin": 30_000}, {}, {"other.bin": 30_000}]):
        story.night(night, files=files)
    assert story.incidents == [("drop", "noted"), ("step", "open")]


def test_an_unrelated_fall_of_the_same_height_is_no_recovery(story):
    for night, (a, b, c) in enumerate([(0, 0, 1), (1, 0, 1), (1, 4, 1), (1, 4, 0), (0, 4, 0)]):
        story.night(night, files={"a.bin": a * 9000, "b.bin": b * 9000, "c.bin": c * 9000})
        assert (Incident.objects.filter(state="recovered").count() == 1) == (night == 4)


def test_variants_that_creep_alike_are_one_incident_and_none_is_called_spared(story):
    variants = {"cpu": 20_000, "cu126": 50_000, "cu128": 90_000}
    for night in range(30):
        for variant, gpu in variants.items():
            story.night(night, variant, gpu=gpu, host=20_000 + 216 * night, settled=gpu == 90_000)
    assert (story.incidents, [m["spared"] for m in story.messages]) == ([("creep", "open")], [[]])
    assert Incident.objects.get().hits.count() == 3


def test_a_change_that_reaches_a_variant_a_night_later_is_one_message(story):
    for night in range(3):
        story.night(night, "cu118", settled=False, **(BIG if night >= 1 else {}))
        story.night(night, "cu126", **(BIG if night >= 2 else {}))
    (shown,) = APIClient().get("/api/v1/incidents/").json()["results"]
    assert (len(story.messages), shown["variants"], shown["spared"]) == (1, ["cu118", "cu126"], [])


def test_only_a_variant_that_was_measured_and_stood_still_is_spared(story):
    for variant in ("cpu", "cu118", "cu126", "cu128"):
        story.night(0, variant)
    story.night(1, "cpu", settled=False)
    story.night(1, "cu126", settled=False, **HUGE)
    story.night(2, "cu128", settled=False)
    story.night(1, "cu118", host=30_000)
    assert [message["spared"] for message in story.messages] == [["cpu"], ["cpu"]]


@pytest.mark.parametrize("in_history", [False, True])
def test_a_lost_arch_holds_back_the_next_release_too_in_every_gate(story, in_history):
    story.release("1.0")
    story.release("1.1", **ONE_ARCH)
    Incident.objects.update(historic=in_history)
    candidate = story.release("1.2", candidate=True, **ONE_ARCH)
    published = story.release("1.2", **ONE_ARCH)

    def verdicts():
        return {
            judge(candidate).passed,
            judge(published).passed,
            *map(story.may_ship, ["1.1", "1.2"]),
        }

    assert verdicts() == {False}
    accept(Incident.objects.get(kind="arch_lost"), "ada", "On purpose.")
    assert verdicts() == {True}


@pytest.mark.parametrize(
    ("version", "baseline"),
    [("2.1.0a0+git1234.", "nightly"), ("2.1.0rc1+", "2.0.0"), ("1.9.1+", "1.9.0")],
)
def test_a_candidate_is_judged_against_what_it_continues(story, version, baseline):
    builds = {v: story.release(v) for v in ("1.9.0", "2.0.0")} | {"nightly": story.night(0)}
    name = f"demo-{version}cu110-cp38-cp38-linux_x86_64.whl"
    assert judge(story.publish(name, candidate=True)).baseline == builds[baseline].pk


def test_a_pull_request_does_not_answer_for_growth_that_it_inherits(story):
    story.night(0)
    story.night(1, **BIG)
    verdict = judge(story.night(2, candidate=True, **BIG))
    assert (verdict.passed, [f.fails for f in verdict.findings]) == (True, [False])
    assert not judge(story.night(2, candidate=True, **HUGE)).passed


def test_a_candidate_without_a_baseline_says_so_first(story):
    story.night(0)
    verdict = judge(story.night(1, "cu999", candidate=True))
    assert "could not be judged" in verdict.markdown.partition("\n")[0]
    assert "no baseline" in verdict.unknowns[0]


def test_a_rule_on_one_binary_counts_one_of_its_copies(story):
    story.project.rules.all().delete()
    add_rule(story.project, "step", binary="libfoo.so", min_percent=5)
    sizes = []
    for night, size in enumerate([9000, 19_000]):
        foo = library(host={"f": size})
        push(
            story.project, nightly(night), extra={f"libfoo.so{v}": foo for v in ("", ".1", ".1.0")}
        )
        sizes.append(len(foo))
    assert [story.messages[0][side]["bytes"] for side in ("before", "after")] == sizes


def test_pausing_a_source_that_still_fails_is_no_recovery(story, index):
    project = tracked(index)
    sync(project)
    sync(project)
    project.sources.update(enabled=False)
    settle(project)
    assert (story.incidents, len(story.titles)) == ([("source", "paused")], 1)
    assert Incident.objects.get().state != "recovered"


def test_the_link_in_a_message_opens_after_its_failed_build_is_deleted(story, index):
    index.publish(nightly(0), demo_wheel())
    project = tracked(index)
    sync(project)
    index.publish(nightly(1), b"<html>")
    for _ in range(3):
        sync(project)
    delete_build(Build.objects.get(state="failed"))
    catch_up(project)
    page = APIClient().get(story.messages[0]["url"])
    assert (page.status_code, story.incidents) == (200, [("build_failed", "deleted")])
    assert "was deleted" in page.text
    assert "Sent to Slack on 20" in page.text


def test_the_next_build_takes_the_place_of_a_deleted_one(story):
    story.night(0)
    first, second = story.night(1, **BIG), story.night(2, **BIG)
    delete_build(first)
    settle(story.project)
    assert (Incident.objects.get().lead.bad, len(story.titles)) == (second, 1)


def test_deleting_the_build_that_recovered_an_incident_opens_it_again(story):
    story.night(0)
    story.night(1, **BIG)
    delete_build(story.night(2))
    settle(story.project)
    assert (story.incidents, starts(story)) == ([("step", "open")], ["demo", "Recovered", "Again"])


def test_a_refused_alert_is_not_sent_after_its_recovery_and_can_be_dismissed(story, slack):
    slack.replies = [(404, b"no_service")]
    for night, shape in enumerate([{}, BIG, {}]):
        story.night(night, **shape)
        deliver_due()
    stale = Delivery.objects.get(state="failed")
    with pytest.raises(SizetrackError, match="overtaken"):
        resend(stale)
    assert "overtaken" in APIClient().get("/activity/").text
    dismiss(stale)
    deliver_due()
    assert [text[:9] for text in slack.texts] == ["Recovered"]
    assert "not delivered" not in APIClient().get("/activity/").text


def test_a_message_that_is_partly_overtaken_is_sent_again_without_that_part(story, slack):
    slack.replies = [(404, b"no_service")]
    for night, shape in enumerate([{}, HUGE | ONE_ARCH, {"host": 0} | ONE_ARCH]):
        story.night(night, **shape)
        deliver_due()
    resend(Delivery.objects.get(state="failed"))
    deliver_due()
    assert ("lost sm_75" in slack.texts[1], "size grew" in slack.texts[1]) == (True, False)


@pytest.mark.parametrize(
    ("stopped", "name"),
    [
        ({"cu110 cp38", "cu110 cp39"}, "cu110"),
        ({"cu110 cp38", "cu111 cp38"}, "cp38"),
        ({"cu111 cp39"}, "cu111 cp39"),
        (
            {"cu110 cp38", "cu110 cp39", "cu111 cp38", "cu111 cp39"},
            "every nightly (cu110 and cu111)",
        ),
    ],
)
def test_a_silence_message_names_what_stopped(story, monkeypatch, stopped, name):
    for variant, python in product(("cu110", "cu111"), ("cp38", "cp39")):
        story.night(1 if f"{variant} {python}" in stopped else 5, variant, python)
    later = timezone.now() + timedelta(days=4)
    monkeypatch.setattr(timezone, "now", lambda: later)
    settle(story.project)
    assert story.messages[0]["note"].startswith(f"What stopped: {name}. ")


def test_history_is_shown_and_every_count_of_open_incidents_agrees(story, index):
    for night, size in enumerate([800, 30_000, 60_000]):
        index.publish(nightly(night), demo_wheel(host=size))
    sync(tracked(index))
    index.publish(nightly(3), demo_wheel(host=90_000))
    sync(story.project)
    get = APIClient().get
    assert [standing for _, standing in story.incidents] == ["history", "history", "open"]
    assert get("/api/v1/incidents/").json()["count"] == 3
    assert get("/api/v1/incidents/?state=open").json()["count"] == 1
    assert get("/api/v1/incidents/?state=open&historic=true").json()["count"] == 2
    assert "Incidents <small>1<" in get("/incidents/?state=open").text
    assert ">1 open incident<" in get("/").text
    assert 'sizetrack_incidents{state="open"} 1.0' in get("/metrics").text
    assert (
        "No: it was found in history."
        in get(f"/incidents/{Incident.objects.earliest('id').pk}/").text
    )


def test_readiness_tells_a_release_how_it_differs_from_its_last_nightly(story):
    story.night(0)
    last = story.night(1)
    story.publish(nightly(2).replace("2.0.dev", "2.1.dev"), **HUGE)
    story.release("2.0", cudnn=30_000, **ONE_ARCH)
    assert not story.may_ship("2.0")  # a first release has only the nightlies to stand against
    story.release("2.0.1", cudnn=30_000, **ONE_ARCH)
    answer = readiness(story.project, "2.0.1")
    found = answer.builds[0].nightly
    assert (answer.passed, found.build, found.archs_lost) == (False, last.pk, ["sm_75"])
    assert "cuDNN" in found.summary


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_new_python_is_judged_against_the_last_whether_or_not_that_goes_on(story, goes_on):
    for version in ["1.0", "1.1"] if goes_on else ["1.0"]:
        story.publish(release(version, python="cp311"))
    story.publish(release("1.1", python="cp312"), **HUGE)
    assert story.incidents == [("step", "open")]


def test_a_file_that_is_overwritten_with_earlier_bytes_is_judged_again(story, index):
    index.publish(release("1.0"), demo_wheel())
    project, verdicts = tracked(index), []
    sync(project)
    for shape in (BIG, {}, BIG, {}):
        index.publish(release("1.1"), demo_wheel(**shape), hashed=True)
        sync(project)
        verdicts.append(story.may_ship("1.1"))
    assert (verdicts, starts(story)) == ([False, True] * 2, ["demo", "Recovered"] * 2)


def test_a_return_with_clearly_more_than_was_dropped_is_a_step(story):
    story.edit_rules(min_bytes=5000)
    for version, size in (("1.0", 30_000), ("1.1", 0), ("1.2", 36_000)):
        story.release(version, files={"data.bin": size})
    assert (story.incidents[1], story.may_ship("1.2")) == (("step", "open"), False)


def test_an_alert_for_a_ceiling_carries_the_first_steps_of_the_plan_that_its_page_has(story, slack):
    add_rule(story.project, "ceiling", limit="60kB")
    story.night(0)
    build = story.night(1, archs=("sm_60", "sm_70", "sm_75"))
    deliver_due()
    plan = APIClient().get(f"/api/v1/builds/{build.pk}/advice/").json()["plan"]
    assert (plan["target_bytes"], plan["reached"]) == (60_000, True)
    assert f"1. {plan['steps'][0]['text']} Saves" in html.unescape(slack.texts[0])
    assert plan["text"] in APIClient().get(f"/builds/{build.pk}/?tab=advice").text


def test_an_arch_is_lost_when_half_the_files_lack_it_or_only_a_vendor_has_it(story):
    def files(*archs):
        units = (Unit(f"u{n}", {f"k{n}": 9000}, each) for n, each in enumerate(archs))
        vendor = library(Unit("probe", {"p": 9000}, ("sm_80", "sm_90")))
        return {"demo/libdemo.so": library(*units), "demo/libcupti.so.12": vendor}

    for night, archs in enumerate([[("sm_80", "sm_90")] * 2, [("sm_80", "sm_90"), ("sm_80",)], []]):
        push(story.project, nightly(night), extra=files(*archs))
    assert [title[6:16] for title in story.titles] == ["lost sm_90", "lost sm_80"]

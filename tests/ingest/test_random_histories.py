"""Random histories, with the promises of alerts checked after every step.

The checks read only sizes and messages, and know nothing of how events are found or joined.
`HISTORIES=500` plays more of them.
"""

import os
import random
from collections import Counter
from dataclasses import dataclass

import pytest

from ingest.judging.incidents import accept
from ingest.judging.retiring import retire
from ingest.models import Build, Delivery, Hit, Incident, Series
from ingest.pipeline import settle
from ingest.storage.deleting import delete_build
from tests.support.history import add_rule
from tests.support.story import Story

pytestmark = pytest.mark.django_db
VARIANTS = ("cpu", "cu126", "cu128")
SIZES = (0, 8000, 20_000, 22_000, 60_000, 130_000)
LIKE_SIZE = 1.25


@dataclass(frozen=True)
class Jump:
    build: int
    version: str
    bytes: int


class RandomHistory(Story):
    def __init__(self, seed):
        super().__init__()
        self.project.rules.exclude(kind="step").delete()
        self.random = random.Random(seed)
        self.tonight, self.size = 0, 0
        self.late, self.stopped = [], set()
        self.minors = {}  # the last patch of each
        self.jumps, self.figures = [], {}

    def step(self):
        weights = {
            self.a_night: 10,
            self.a_late_build: 3,
            self.a_release: 4,
            self.a_rule_edit: 2,
            self.an_acceptance: 1,
            self.a_deletion: 2,
            self.a_retirement: 1,
            self.a_repeated_run: 1,
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        print(action.__name__)
        action()
        settle(self.project)

    def a_night(self):
        self.tonight += self.random.choice([1, 1, 1, 1, 2, 16])
        if self.random.random() < 0.5:  # often a size that it has had, and so a revert
            self.size = self.random.choice(SIZES)
        for variant in sorted(set(VARIANTS) - self.stopped):
            size = self.random.choice(SIZES) if self.random.random() < 0.1 else self.size
            if self.random.random() < 0.15:
                self.late.append((self.tonight, variant, size))
            else:
                self.arrive(self.night, self.tonight, variant, size)

    def a_late_build(self):
        if self.late:
            self.arrive(self.night, *self.late.pop(self.random.randrange(len(self.late))))

    def a_release(self):
        minor = self.random.choice([*self.minors, len(self.minors)])
        self.minors[minor] = self.minors.get(minor, -1) + 1
        size = self.random.choice(SIZES)
        for variant in VARIANTS[:2]:
            self.arrive(self.release, f"1.{minor}.{self.minors[minor]}", variant, size)

    def a_rule_edit(self):
        edit = self.random.choice([{"enabled": False}, {"min_percent": 30}, {"min_percent": 1}, {}])
        if edit:
            self.edit_rules(**{"enabled": True} | edit)
        else:
            self.project.rules.all().delete()
            self.apply_rules()
            add_rule(self.project, "step", min_percent=1)
            self.apply_rules()

    def an_acceptance(self):
        if incidents := list(Incident.objects.open_work().order_by("id")):
            accept(self.random.choice(incidents), "ada", "Fine.")

    def a_deletion(self):
        if builds := list(Build.objects.order_by("id")[max(Build.objects.count() - 9, 0) :]):
            build = self.random.choice(builds)
            print("  ", build.filename)
            delete_build(build)

    def a_retirement(self):
        variant = self.random.choice(VARIANTS)
        self.stopped ^= {variant}
        if variant in self.stopped and self.random.random() < 0.5:
            for series in Series.objects.filter(variant=variant, channel="nightly"):
                retire(series)

    def a_repeated_run(self):
        def everything():
            return [list(model.objects.order_by("id").values()) for model in (Incident, Hit)]

        messages = Delivery.objects.count()
        self.apply_rules()
        once = everything()
        self.apply_rules()
        assert (everything(), Delivery.objects.count()) == (once, messages)

    def arrive(self, publish, name, variant, size):
        build = publish(name, variant, settled=False, files={"data.bin": size})
        print("  ", build.pk, build.filename, build.download_bytes)
        # The highest below it that is known now: for a late 1.0.1 that is 1.0.0.
        lower = build.series.builds.filter(position__lt=build.position)
        before = lower.leading_to(build.position).order_by("position").last()
        rule = self.project.rules.filter(enabled=True).first()
        if before and rule and build.download_bytes > before.download_bytes:
            growth = build.download_bytes - before.download_bytes
            if growth >= max(before.download_bytes * rule.min_percent / 100, rule.min_bytes or 0):
                self.jumps.append(Jump(build.pk, build.version, growth))

    def check_that_every_jump_was_told(self):
        for jump in self.jumps:
            build = Build.objects.get(pk=jump.build)
            assert any(self.covers(hit, build, jump) for hit in build.series.hits.all()), jump
        self.jumps.clear()

    def covers(self, hit, build, jump):
        """A message of like size spoke of it, or a person accepted as many bytes."""
        incident = hit.incident
        spans_it = hit.since <= build.moment <= hit.until and incident.kind == "step"
        is_its_return = hit.recovered_by == build and incident.kind == "drop"
        shown = abs(incident.lead.after - incident.lead.before)
        is_known = incident.announcements.exists() or incident.accepted_at
        if is_its_return:
            return is_known and build.download_bytes <= hit.before * 1.31
        return spans_it and is_known and jump.bytes <= shown * LIKE_SIZE**2

    def check_that_nothing_is_told_twice(self):
        """Each message about an incident says something that the one before did not."""
        last = {}
        for message in self.messages:
            for mention in message["incidents"]:
                said = mention["state"], mention["reason"]
                assert last.get(mention["id"]) != said, message["title"]
                last[mention["id"]] = said
        told = Hit.objects.filter(incident__kind="step", bad__isnull=False).exclude(
            incident__told=""
        )
        twice = Counter(told.values_list("bad", "before", "after", "incident"))
        assert max(twice.values(), default=1) == 1

    def check_that_recovered_means_the_size_came_back(self):
        for incident in Incident.objects.filter(state="recovered"):
            hits = incident.hits.filter(series__retired_at=None).exclude(withdrawn="deleted")
            assert incident.hits.exclude(recovered_by=None).exists()
            for hit in hits:
                assert hit.recovered_by, incident.title
                height = hit.after - hit.before
                left = (hit.recovered_by.download_bytes - hit.before) / height
                assert left <= 0.5 or self.fell_by(hit.recovered_by, height), incident.title

    def fell_by(self, build, height):
        """Other growth came in between, and as much as the step added was taken out again."""
        earlier = build.series.builds.filter(position__lt=build.position)
        falls = [
            size - build.download_bytes for size in earlier.values_list("download_bytes", flat=True)
        ]
        return height > 0 and any(abs(fall - height) <= height / 10 for fall in falls)

    def check_that_nothing_announced_has_changed(self):
        now = {
            each.pk: (each.title, each.summary, each.causes, each.lead.before, each.lead.after)
            for each in Incident.objects.filter(announcements__isnull=False)
        }
        assert {pk: now.get(pk) for pk in self.figures} == self.figures
        self.figures = now


@pytest.mark.parametrize("seed", range(int(os.environ.get("HISTORIES", 4))))
def test_alerts_keep_their_promises_through_any_history(settings, slack, seed):
    settings.SLACK_WEBHOOK_SECRET = slack.webhook
    history = RandomHistory(seed)
    for night, size in enumerate(SIZES[:2], start=-1):
        history.arrive(history.night, night, "cpu", size)
    settle(history.project)
    assert history.messages
    history.check_that_every_jump_was_told()
    for _ in range(30):
        history.step()
        history.check_that_every_jump_was_told()
        history.check_that_nothing_is_told_twice()
        history.check_that_recovered_means_the_size_came_back()
        history.check_that_nothing_announced_has_changed()

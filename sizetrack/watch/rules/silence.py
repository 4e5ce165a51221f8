"""Builds that do not come: a silent nightly, a build that is given up on, a source that fails."""

from itertools import pairwise

from sizetrack.text import count_of
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.kinds import EventKind, Present, RuleKind
from sizetrack.watch.points import Mark, Track

# One failed poll is a blip; the next follows within minutes.
FAILED_POLLS = 2


class Silence(EventKind):
    """Its `bad` is the last build that came, and its amount the rule's days."""

    name, rank = "silence", 90
    is_gap = True

    def title(self, event: Event) -> str:
        return f"no new nightly for {count_of(event.amount, 'day')} or more"


class BuildFailed(EventKind):
    name, rank = "build_failed", 80
    is_gap = True

    def title(self, event: Event) -> str:
        return "a build cannot be measured"


class SourceTrouble(EventKind):
    """It belongs to no series, so its incidents have no events."""

    name, rank = "source", 100
    is_gap = True


class SilenceRule(RuleKind):
    name, order = "silence", 60
    settings = {"days": 3}
    default = {}
    events = (Silence(), BuildFailed(), SourceTrouble())

    def text(self, rule: Settings) -> str:
        days = count_of(rule.days, "day")
        return f"a nightly series has no new build for {days}, or a source or build fails"

    def find_gaps(self, rule: Settings, present: Present) -> list[Event]:
        series, last_news = present.series, present.last_news
        if present.failed:
            return [Event("build_failed", rule.id, rule.gauge, None, present.failed)]
        if not (series.nightly and series.latest and last_news):
            return []
        is_silent = (present.today - last_news).days >= rule.days
        return [_silence(rule, series.latest)] if is_silent else []

    def find_past_gaps(self, rule: Settings, series: Track, marks: list[Mark]) -> list[Event]:
        return [
            _silence(rule, last, until)
            for last, until in pairwise(marks)
            if series.nightly and (until.day - last.day).days > rule.days
        ]


def _silence(rule: Settings, last: Mark, until: Mark | None = None) -> Event:
    return Event("silence", rule.id, rule.gauge, None, last, amount=rule.days, recovered_by=until)


KIND = SilenceRule()

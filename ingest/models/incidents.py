"""Incidents, the series that each one hit, and the messages sent about them."""

from typing import cast
from urllib.parse import urlencode

from django.db import models
from django.db.models import Q
from django.utils import timezone

from ingest.models.builds import Build, Series
from ingest.models.fields import KindField
from ingest.models.projects import Project, Source
from ingest.models.queued import QueuedRow
from ingest.models.rules import Rule
from sizetrack.model.quantities import Measure, Quantity, Shown
from sizetrack.watch.life import REASONS
from sizetrack.watch.points import Gauge
from sizetrack.watch.rules import EVENT_KINDS

SIGNS_OF_BEING_SEEN = ("told", "accepted_at", "owner", "ticket")


def incident_kinds() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ").title()) for name in EVENT_KINDS]


def comparison_query(old: int, new: int, size: str, binary: str) -> str:
    query = {"old": old, "new": new, "size": size, "binary": binary}
    return urlencode({key: value for key, value in query.items() if value})


def assignment_of(owner: str, ticket: str) -> str:
    return " ".join(filter(None, (owner and f"Owner: {owner}.", ticket and f"Ticket: {ticket}")))


class IncidentQuerySet(models.QuerySet["Incident"]):
    def open_work(self) -> "IncidentQuerySet":
        """What every count of open incidents counts. History asks nothing of anybody."""
        return self.filter(state=Incident.State.OPEN, historic=False)


class Incident(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        RECOVERED = "recovered"
        CLOSED = "closed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="incidents")
    rule = models.ForeignKey(Rule, models.SET_NULL, null=True, related_name="incidents")
    rule_text = models.TextField()  # as it stood
    kind = KindField(max_length=20, choices=incident_kinds)
    size = models.CharField(max_length=10, blank=True)
    binary = models.CharField(max_length=255, blank=True)
    source = models.ForeignKey(Source, models.SET_NULL, null=True, related_name="incidents")
    # The title, the day and the causes come from it. Once people have seen them, they stay.
    lead = models.ForeignKey("Hit", models.SET_NULL, null=True, related_name="+")
    title = models.TextField()
    day = models.DateField()
    explained = models.CharField(max_length=50, blank=True)  # the two builds that were compared
    summary = models.TextField(blank=True)
    causes = models.JSONField(default=list)
    suspects = models.JSONField(default=list)
    suspects_note = models.TextField(blank=True)  # among which commits, or why there are none
    plan = models.JSONField(default=list)  # for a ceiling: a summary, and then the first steps

    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    reason = models.CharField(max_length=20, blank=True)  # see sizetrack.watch.life.REASONS
    historic = models.BooleanField(default=False)  # found in history, so never announced
    told = models.CharField(max_length=10, blank=True)  # the topic of its last message
    news_at = models.DateTimeField(null=True)  # since when a message may be due
    opened_at = models.DateTimeField(default=timezone.now)
    recovered_at = models.DateTimeField(null=True)
    accepted_at = models.DateTimeField(null=True)  # by a person
    accepted_by = models.CharField(max_length=200, blank=True)
    accepted_reason = models.TextField(blank=True)
    owner = models.CharField(max_length=200, blank=True)
    ticket = models.CharField(max_length=500, blank=True)  # an address

    objects = IncidentQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(
                fields=["project"], condition=Q(news_at__isnull=False), name="incident_news"
            ),
            models.Index(fields=["reason"], name="incident_reason"),
        ]

    @property
    def gauge(self) -> Gauge:
        return Gauge(cast(Quantity, self.size or "download"), self.binary)

    @property
    def measure(self) -> Measure:
        """Which size its causes are told in."""
        return "download" if self.gauge.quantity in ("download", "footprint") else "installed"

    @property
    def view(self) -> Shown:
        """The size in which its comparison is opened."""
        return "footprint" if self.size == "footprint" else self.measure

    def comparison(self, hit: "Hit | None" = None) -> str:
        """The query of the page that explains a hit, by default its lead. Empty if none can."""
        hit = hit or self.lead
        if not (hit and hit.old_id and hit.new_id):
            return ""
        return comparison_query(hit.old_id, hit.new_id, self.view, self.binary)

    @property
    def is_fixed(self) -> bool:
        """Whether people have seen its figures."""
        return any(getattr(self, name) for name in SIGNS_OF_BEING_SEEN)

    @property
    def assignment(self) -> str:
        return assignment_of(self.owner, self.ticket)

    @property
    def standing(self) -> str:
        """Its state and reason in a word or two."""
        if self.historic and self.state == self.State.OPEN:
            return "history"
        return self.reason.replace("_", " ") if self.reason not in ("", "unknown") else self.state

    @property
    def reason_text(self) -> str:
        return REASONS[self.reason][1]

    @property
    def can_be_accepted(self) -> bool:
        """What has ended in later builds still holds back those that have it."""
        if self.accepted_at or self.state == self.State.OPEN:
            return not self.accepted_at
        can_stand = self.state == self.State.RECOVERED or self.reason == "retired"
        return can_stand and EVENT_KINDS[self.kind].blocks


class Hit(models.Model):
    """An incident in one series: a stored `Event`. One that flaps has a hit for each time."""

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="hits")
    series = models.ForeignKey(Series, models.CASCADE, related_name="hits")
    good = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    bad = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    # The moments of those two, which can be compared between series.
    since = models.CharField(max_length=160)
    until = models.CharField(max_length=160)
    # The builds whose comparison explains it: good and bad, except for creep.
    old = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    new = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    subject = models.TextField(blank=True)
    before = models.BigIntegerField()
    after = models.BigIntegerField()
    amount = models.BigIntegerField()
    level = models.BigIntegerField(default=0)
    covers = models.BigIntegerField(default=0)
    explained = models.CharField(max_length=50, blank=True)  # the two builds that were compared
    cause = models.JSONField(default=dict)  # in words, the largest in each of the two sizes
    withdrawn = models.CharField(max_length=20, blank=True)
    recovered_by = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")

    class Meta:
        indexes = [
            models.Index(fields=["series", "until"], name="hit_order"),
            models.Index(
                fields=["id"], condition=Q(explained="", old__isnull=False), name="hit_unexplained"
            ),
        ]

    @property
    def recovered(self) -> bool:
        return self.recovered_by_id is not None or self.withdrawn == "unknown"

    @property
    def pair(self) -> str:
        """What `explained` holds once its present two builds have been compared."""
        return f"{self.old_id} {self.new_id}"


class Delivery(QueuedRow):
    """One message to one destination. It is sent only once the destination has said so."""

    class State(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"
        DISMISSED = "dismissed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="deliveries")
    destination = models.CharField(max_length=60)  # its name
    message = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    due_at = models.DateTimeField(null=True, default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)


class Announcement(models.Model):
    """A message's mention of an incident."""

    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="announcements")
    incident = models.ForeignKey(Incident, models.CASCADE, related_name="announcements")

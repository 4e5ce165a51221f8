"""Incidents, the series that each one hit, and the messages sent about them."""

from django.db import models
from django.utils import timezone

from ingest.models.builds import Build, Series
from ingest.models.projects import Project, Source
from ingest.models.rules import Rule


class Incident(models.Model):
    class Kind(models.TextChoices):
        """In the order in which they lead a message."""

        ARCH_LOST = "arch_lost"
        CEILING = "ceiling"
        STEP = "step"
        HEADROOM = "headroom"
        CREEP = "creep"
        FORECAST = "forecast"
        ARCH_GAINED = "arch_gained"
        BUILD_FAILED = "build_failed"
        SILENCE = "silence"
        SOURCE = "source"
        DROP = "drop"

    class State(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        RECOVERED = "recovered"

    project = models.ForeignKey(Project, models.CASCADE, related_name="incidents")
    rule = models.ForeignKey(Rule, models.SET_NULL, null=True, related_name="incidents")
    rule_text = models.TextField()  # as it stood
    kind = models.CharField(max_length=20, choices=Kind)
    size = models.CharField(max_length=10, blank=True)
    binary = models.CharField(max_length=255, blank=True)
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="incidents")
    # The narrowest hit. The title, the day and the causes come from it.
    lead = models.ForeignKey("Hit", models.SET_NULL, null=True, related_name="+")
    title = models.TextField()
    day = models.DateField()
    explained = models.CharField(max_length=50, blank=True)  # the two builds that were compared
    summary = models.TextField(blank=True)
    causes = models.JSONField(default=list)

    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    historic = models.BooleanField(default=False)  # found in history, so never announced
    opened_at = models.DateTimeField(default=timezone.now)
    announced_state = models.CharField(max_length=10, blank=True)  # the last that a message told
    recovered_at = models.DateTimeField(null=True)
    accepted_at = models.DateTimeField(null=True)
    accepted_by = models.CharField(max_length=200, blank=True)
    accepted_reason = models.TextField(blank=True)


class Hit(models.Model):
    """An incident in one series."""

    incident = models.ForeignKey(Incident, models.CASCADE, related_name="hits")
    series = models.ForeignKey(Series, models.CASCADE, related_name="hits")
    good = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    bad = models.ForeignKey(Build, models.CASCADE, related_name="+")
    # The moments of those two, which can be compared between series.
    since = models.CharField(max_length=160)
    until = models.CharField(max_length=160)
    # The builds whose comparison explains it: good and bad, except for creep.
    old = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    new = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")
    subject = models.TextField(blank=True)  # with `amount`, see sizetrack.watch.model.Event
    before = models.BigIntegerField()
    after = models.BigIntegerField()
    amount = models.BigIntegerField()
    explained = models.CharField(max_length=50, blank=True)  # the two builds that were compared
    cause = models.JSONField(default=dict)  # in words, the largest in each of the two sizes
    recovered = models.BooleanField(default=False)
    recovered_by = models.ForeignKey(Build, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["incident", "series"], name="one_hit")]

    @property
    def pair(self) -> str:
        """What `explained` holds once its present two builds have been compared."""
        return f"{self.old_id} {self.new_id}"


class Delivery(models.Model):
    """One message to one destination. It is sent only once the destination has said so."""

    class State(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="deliveries")
    destination = models.CharField(max_length=10)
    message = models.JSONField()
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    due_at = models.DateTimeField(default=timezone.now)  # moving it forward is also the claim
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)

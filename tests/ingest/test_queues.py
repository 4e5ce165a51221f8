"""Builds, outlines, footprints, deliveries and polls are all claimed and retried in one way."""

import subprocess
from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.alerts.delivery import enqueue
from ingest.alerts.message import sample_message
from ingest.intake import polling
from ingest.models import Build, Resolution
from ingest.queues import afresh
from ingest.runners.jobs import JOBS
from sizetrack.errors import RetryableError
from tests.builders.archives import demo_wheel
from tests.builders.names import release
from tests.support.history import tracked, with_destination

QUEUES = {queue.rows().model.__name__: queue for job in JOBS.values() for queue in job.queues}


@pytest.fixture(params=QUEUES.values(), ids=QUEUES)
def queue(request, db, index, slack):
    """With one row that is due."""
    index.publish(release("1.0"), demo_wheel())
    project = tracked(index)
    polling.poll(project)
    polling.request_poll(project)
    project.sources.update(footprints=True)
    Resolution.objects.create(build=Build.objects.get(), **afresh())
    with_destination(project, slack.webhook)
    enqueue(project, sample_message(project), project.destinations.all())
    return request.param


def stored(queue):
    return queue.rows().model.objects


def test_a_claimed_row_is_nobody_elses_until_its_lease_ends(queue):
    (first,) = queue.claim()
    assert queue.claim() == []
    stored(queue).update(lease_until=timezone.now())
    (second,) = queue.claim()
    assert (second.row.attempts, first.renew(), second.renew()) == (2, False, True)


def test_the_lease_of_a_dead_process_ends_at_once(queue):
    host, _, token = queue.claim()[0].row.lease.split()
    queue.expire_dead_leases()
    assert queue.claim() == []
    with subprocess.Popen(["true"]) as dead:
        stored(queue).update(lease=f"{host} {dead.pid} {token}")
    queue.expire_dead_leases()
    assert queue.claim()


def test_pauses_double_until_the_tries_are_spent(queue):
    first, longest = queue.pauses()
    for tried in range(1, (queue.most_attempts or 12) + 1):
        before = timezone.now()
        queue.claim()[0].fail("It broke.", retry=True)
        assert queue.claim() == []
        if tried == queue.most_attempts:
            assert (stored(queue).get().due_at, stored(queue).get().error) == (None, "It broke.")
        else:
            pause = timedelta(seconds=min(first * 2 ** (tried - 1), longest))
            assert before + pause <= stored(queue).get().due_at <= timezone.now() + pause
            stored(queue).update(due_at=timezone.now())


def test_work_that_kills_its_worker_is_given_up_unless_it_must_never_be(queue):
    stored(queue).update(attempts=3)
    (claim,) = queue.claim()
    if queue.most_attempts:
        with pytest.raises(RetryableError, match="stopped without a word"):
            claim.refuse_if_spent()
    else:
        claim.refuse_if_spent()


def test_a_row_that_is_asked_for_while_it_is_in_hand_is_done_again(queue):
    (claim,) = queue.claim()
    stored(queue).update(due_at=timezone.now())
    claim.finish()
    queue.claim()[0].finish()
    assert queue.claim() == []

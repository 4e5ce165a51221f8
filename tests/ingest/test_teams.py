"""Several destinations, the digest, owners and tickets, and budgets from a repository."""

import io
import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from ingest.alerts import slack as block_kit
from ingest.alerts.delivery import deliver_due
from ingest.intake.tracking import ensure_project
from ingest.judging.digest import digest_of
from ingest.judging.readiness import readiness
from ingest.judging.verdicts import judge
from ingest.models import Build, Delivery, Project
from ingest.pipeline import settle
from ingest.storage.placing import refresh_series
from sizetrack.errors import SizetrackError
from tests.builders.names import nightly, release
from tests.support.history import add_rule, push, small_project
from tests.support.slack import breaches

pytestmark = pytest.mark.django_db

ONE, TWO = "https://hooks.invalid/one", "https://hooks.invalid/two"
MORE = {"archs": ["sm_70", "sm_80", "sm_90"]}
FEW = {"archs": ["sm_70", "sm_80"]}


def command(line):
    call_command(*line.split())


def told():
    rows = Delivery.objects.order_by("id")
    return [(each.destination, each.message["event"]) for each in rows]


def test_a_second_channel_is_added_and_each_gets_what_it_chose():
    project = small_project()
    command(f"notify demo --slack {ONE}")
    command(f"notify demo --slack {ONE}")
    command(f"notify demo --slack {TWO} --variant cu11*")
    command(f"notify demo --webhook {TWO} --secret s --name limits --kind Ceiling")
    assert [each.name for each in project.destinations.all()] == ["slack", "slack-2", "limits"]
    for night, shape in enumerate((FEW, MORE), start=1):
        push(project, nightly(night, "cu102"), **shape)
    assert told() == [("slack", "opened")]
    for night, shape in enumerate((FEW, FEW, FEW, MORE), start=5):
        push(project, nightly(night, "cu110"), **shape)
    assert [event for name, event in told() if name == "slack-2"] == ["opened"]
    assert "limits" not in dict(told())
    command("notify demo --remove slack-2")
    assert project.destinations.count() == 2


def test_the_digest_is_weekly_and_has_sizes_room_and_open_incidents():
    project = small_project()
    add_rule(project, "ceiling", limit="10MB")
    command(f"notify demo --slack {ONE} --kind digest")
    for night, shape in ((1, FEW), (2, MORE)):
        push(project, nightly(night), **shape)
    assert told() == []
    command("notify demo --digest")
    project.incidents.update(opened_at=timezone.now() - timedelta(days=3), owner="kernels")
    for days in (0, 6, 7):
        Project.objects.exclude(digest_at=None).update(digest_at=timezone.now() - timedelta(days))
        settle(project)
    assert told() == [("slack", "digest")] * 2
    digest = digest_of(project)
    (sizes,) = digest.sections["Sizes"]
    assert "cu110" in sizes
    assert "9.93 MB under the ceiling of 10.0 MB" in sizes
    assert "open for 3 days. Owner: kernels." in digest.sections["Open incidents"][0]
    assert breaches(block_kit.payload(digest)) == []


def test_an_owner_and_a_ticket_are_listed_and_in_later_messages(capsys):
    project = small_project()
    command(f"notify demo --slack {ONE}")
    for night, shape in ((1, FEW), (2, MORE)):
        push(project, nightly(night), **shape)
    incident = project.incidents.get(kind="step")
    command(f"incident demo --assign {incident.pk} --owner kernels --ticket {TWO}")
    assert f"Owner: kernels. Ticket: {TWO}" in capsys.readouterr().out
    push(project, nightly(3), **FEW)
    mentions = Delivery.objects.latest("id").message["incidents"]
    assert ("kernels", TWO) in [(each["owner"], each["ticket"]) for each in mentions]
    command("incident demo --json")
    assert "kernels" in [each["owner"] for each in json.loads(capsys.readouterr().out)]


def test_the_service_watches_a_repositorys_budgets(tmp_path):
    project, path = ensure_project("demo"), tmp_path / "pyproject.toml"
    before = {rule.text for rule in project.rules.exclude(kind="step")}
    path.write_text(
        '[tool.sizetrack]\nmax-download = "11kB"\nmax-growth = "2%"\n'
        '[[tool.sizetrack.overrides]]\nselect = "*cp39*"\nmax-download = "1MB"\n'
        'require-arch = ["9.0"]\n'
    )
    command(f"rule demo --from {path}")
    ids = set(project.rules.values_list("id", flat=True))
    command(f"rule demo --from {path}")
    assert set(project.rules.values_list("id", flat=True)) == ids
    step = project.rules.get(kind="step")
    assert (step.min_percent, step.min_bytes) == (2, None)
    old, new = (push(project, nightly(1, python=name), **FEW) for name in ("cp38", "cp39"))
    assert [each.kind for each in judge(old).findings if each.fails] == ["ceiling"]
    assert [each.kind for each in judge(new).findings if each.fails] == ["require_arch"]
    assert "required arch" in " ".join(readiness(project, new.version, [], "").reasons)
    path.write_text('[tool.sizetrack]\nbaseline = "demo"\n')
    command(f"rule demo --from {path}")
    assert {rule.text for rule in project.rules.exclude(kind="step")} == before
    assert project.rules.get(kind="step").min_percent == 1


@pytest.mark.django_db(transaction=True)
def test_destinations_the_digest_and_owners_survive_an_export(tmp_path):
    project = small_project()
    command(f"notify demo --slack {ONE} --name rocm --variant rocm* --kind step --digest")
    for night, shape in ((1, FEW), (2, MORE)):
        push(project, nightly(night), **shape)
    project.incidents.update(owner="kernels", ticket=TWO)
    command(f"export {tmp_path}/all.zip --with-secrets")
    call_command("flush", interactive=False)
    command(f"import {tmp_path}/all.zip")
    project = Project.objects.get(digest=True)
    kept = project.destinations.values_list("name", "url", "variants", "kinds")
    assert list(kept) == [("rocm", ONE, ["rocm*"], ["step"])]
    assert set(project.incidents.values_list("owner", "ticket")) == {("kernels", TWO)}


def adopt(tmp_path, text):
    (tmp_path / "pyproject.toml").write_text(f"[tool.sizetrack]\n{text}")
    command(f"rule demo --from {tmp_path}/pyproject.toml")


def test_each_build_is_judged_by_the_budgets_of_its_own_name(tmp_path):
    project = small_project()
    adopt(tmp_path, '[[tool.sizetrack.overrides]]\nselect = "*manylinux*"\nrequire-arch = "9.0"')
    published = push(project, release("1.0").replace("linux", "manylinux_2_28"), **FEW)
    candidate = push(project, release("1.1"), candidate=True, **FEW)
    assert [judge(each).outcome for each in (published, candidate)] == ["failed", "passed"]


@pytest.mark.parametrize(
    "budgets",
    [
        'max-growth = ""',
        'max-growth = "900%"\n[[tool.sizetrack.overrides]]\nselect = "*cp38*"\nmax-growth = ""',
    ],
)
def test_an_unset_growth_leaves_the_usual_step_rule(tmp_path, budgets):
    project = ensure_project("demo")
    adopt(tmp_path, budgets)
    for night, size in ((0, 2_000_000), (1, 4_000_000)):
        push(project, nightly(night), gpu=size)
    assert project.incidents.filter(kind="step").count() == 1


def test_budgets_remove_no_edited_rule_and_double_no_incident(tmp_path):
    project = small_project()
    add_rule(project, "ceiling", limit="10MB")
    adopt(tmp_path, 'max-growth = "900%"\nmax-download = "10MB"\nrequire-arch = "7.0"')
    assert project.rules.filter(kind="step").count() == 2
    assert project.rules.filter(limit="10MB").count() == 1
    for night, shape in ((0, MORE), (1, FEW)):
        push(project, nightly(night), **shape)
    assert project.incidents.filter(kind="arch_lost").count() == 1


def test_what_no_channel_takes_goes_to_the_servers(settings, slack):
    settings.SLACK_WEBHOOK_SECRET, project = slack.webhook, small_project()
    command(f"notify demo --slack {ONE} --variant rocm*")
    for night, shape in ((0, FEW), (1, MORE)):
        push(project, nightly(night), **shape)
    assert (deliver_due(), len(slack.messages)) == (True, 1)


def test_an_empty_stdin_removes_no_destination(monkeypatch):
    project = small_project()
    command(f"notify demo --slack {ONE}")
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    with pytest.raises(SizetrackError, match="Nothing came on stdin"):
        command("notify demo --slack -")
    assert project.destinations.count() == 1


def test_the_digest_tells_of_a_smaller_series_that_grew_and_of_failures():
    project = small_project()
    for night, python, size in ((-9, "cp38", 90_000), (-9, "cp39", 1000), (0, "cp39", 40_000)):
        push(project, nightly(night, python=python), gpu=size)
    failed = push(project, nightly(0, python="cp38"), gpu=90_000)
    Build.objects.filter(pk=failed.pk).update(state="failed")
    refresh_series(failed.series_id, "")
    project.series.update(retired_at=None)
    (line,) = digest_of(project).sections["Sizes"]
    assert "cp39 linux-x86_64 changed most: +" in line
    assert line.endswith("1 newer build: failed.")

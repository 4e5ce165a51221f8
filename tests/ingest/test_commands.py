import io
import shlex

import pytest
from django.contrib.auth import authenticate
from django.core.management import call_command

from ingest.models import Build, Project, Rule, Source, Token
from sizetrack.errors import SizetrackError
from tests.builders.archives import demo_wheel
from tests.builders.names import nightly, release
from tests.support.history import push, small_project

pytestmark = pytest.mark.django_db


def run(line):
    output = io.StringIO()
    call_command(*shlex.split(line), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_track_twice_is_one_source_and_a_dry_run_saves_nothing(index):
    index.publish(release("1.0"), demo_wheel())
    line = f"track demo --index {index.simple} --package demo"
    assert "Would download 1 file" in run(f"{line} --dry-run")
    assert not Project.objects.exists()
    run(line)
    run(f"{line} --last 5")
    assert Source.objects.get().last == 5
    assert run("sync") == "demo: 1 new build, 1 in all.\n"
    assert {rule.kind for rule in Rule.objects.all()} == {
        "step",
        "ceiling",
        "forecast",
        "creep",
        "arch",
        "silence",
    }


def test_sync_exits_1_when_a_build_cannot_be_measured(tmp_path):
    (tmp_path / release("1.0")).write_bytes(b"<html>")
    run(f"track demo --links {tmp_path}")
    with pytest.raises(SystemExit, match="1"):
        run("sync demo")


def test_rules_are_added_changed_replayed_and_removed():
    project = small_project()
    push(project, nightly(0))
    assert "It would have fired 1 time" in run("rule demo --add ceiling --limit 1kB --replay")
    assert "the installed size passes AWS Lambda's" in run(
        "rule demo --add ceiling --limit lambda --variant 'cu*'"
    )
    pk = Rule.objects.get(kind="step").pk
    assert "(off) the download or installed size changes by at least 2% and 5.00 MB" in run(
        f"rule demo --change {pk} --threshold 2% 5MB --no-enabled"
    )
    assert "from one build" not in run(f"rule demo --remove {pk}")


def test_a_test_message_is_sent_and_the_address_is_not_printed(slack):
    small_project()
    output = run(f"notify demo --slack {slack.webhook} --test")
    assert ("arrived" in output, "very-secret" in output, len(slack.messages)) == (True, False, 1)


def test_a_token_is_shown_once_stored_hashed_and_revoked():
    secret = run("token ci --project demo").strip()
    assert secret not in str(list(Token.objects.values())) + run("token --list")
    run(f"token --revoke {Token.find(secret).pk}")
    assert Token.find(secret) is None


def test_a_users_password_comes_from_stdin(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("a long enough phrase\n"))
    run("user ada")
    assert authenticate(username="ada", password="a long enough phrase").is_staff


def test_pausing_a_source_keeps_its_builds_and_deleting_it_does_not(tmp_path):
    (tmp_path / release("1.0")).write_bytes(demo_wheel())
    run(f"track demo --links {tmp_path}")
    run("sync")
    pk = Source.objects.get().pk
    assert "paused; 1 build" in run(f"project demo --pause {pk}")
    run(f"project demo --delete-source {pk}")
    assert not Build.objects.exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("track 'my project' --package a", "project: Use letters"),
        ("track demo --links /no/such/folder", "nor a folder"),
        ("track demo --index ftp://host --package a", "not an http"),
        ("track demo --package a --last 0", "last: "),
        ("track demo --package 'a>=1'", "not a package name"),
        ("sync nobody", "the projects are demo"),
        ("rule demo --add ceiling", "needs a size"),
        ("rule demo --add step --days 3", "no such setting"),
        ("rule demo --add step --threshold 5", "ambiguous"),
        ("rule demo --change 99999", "no rule"),
        ("notify demo --slack not-an-address", "url: "),
        ("notify demo --webhook https://host.invalid", "needs a secret"),
        ("notify demo --test", "no Slack webhook"),
    ],
)
def test_bad_input_names_its_cause(line, cause):
    small_project()
    with pytest.raises(SizetrackError, match=cause):
        run(line)

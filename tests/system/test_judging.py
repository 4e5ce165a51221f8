"""Judging through real processes: a new kind of rule, `ready`, and a database that restarts."""

import json
import shutil

from tests.builders.archives import demo_wheel
from tests.builders.names import nightly, release
from tests.support.site import ROOT, Site
from tests.support.slack import Slack

NEW_RULE = """
from sizetrack.watch.events import Event
from sizetrack.watch.kinds import EventKind, RuleKind


class TooManyArchs(EventKind):
    name, rank = "many_archs", 15
    blocks = True

    def title(self, event):
        return f"has {event.amount} archs"

    def holds(self, event, point):
        return len(point.archs) > 2


class ArchCount(RuleKind):
    name, order = "arch_count", 70
    events = (TooManyArchs(),)

    def text(self, rule):
        return "there are more than two archs"

    def find(self, rule, look):
        count = len(look.point.archs)
        if count <= 2 or look.lasting("many_archs", rule):
            return []
        return [Event("many_archs", rule.id, rule.gauge, None, look.point.mark, amount=count)]


KIND = ArchCount()
"""


def publish(site, folder, name, **shape):
    (folder / name).write_bytes(demo_wheel(**shape))
    site.run("sync")


def test_a_new_kind_of_rule_is_one_file(tmp_path, slack):
    for package in ("sizetrack", "ingest", "frontend"):
        shutil.copytree(ROOT / package, tmp_path / "code" / package)
    (tmp_path / "code/sizetrack/watch/rules/arch_count.py").write_text(NEW_RULE)
    variables = {"PYTHONPATH": str(tmp_path / "code"), "SIZETRACK_SLACK_WEBHOOK_URL": slack.webhook}
    with Site(tmp_path / "home", **variables) as site:
        site.run("manage", "makemigrations", "--check", "--dry-run")
        site.run("track", "demo", "--links", tmp_path, "--match", "*.whl")
        site.run("rule", "demo", "--remove", 5)
        assert "more than two archs" in site.run("rule", "demo", "--add", "arch_count").stdout
        publish(site, tmp_path, release("1.0"))
        publish(site, tmp_path, release("1.1"), archs=("sm_70", "sm_75", "sm_80"), gpu=26_667)
        publish(site, tmp_path, release("1.2"))
        assert "has 3 archs" in site.run("ready", "demo", "1.1", status=1).stdout
    titles = [text.partition("\n")[0] for text in slack.texts]
    assert titles == ["demo: has 3 archs", "Recovered: demo: has 3 archs"]


def test_ready_gives_the_same_verdict_here_and_from_a_server(site, tmp_path):
    site.run("track", "demo", "--links", tmp_path, "--match", "*.whl")
    for name in (release("1.0"), nightly(0)):
        (tmp_path / name).write_bytes(demo_wheel())
    site.run("sync")
    publish(site, tmp_path, release("2.0"), archs=("sm_70",))
    site.serve()
    site.env["SIZETRACK_BASE_URL"] = site.url
    for where in ((), ("--server", site.url)):
        assert site.run("ready", "demo", "1.0", *where).stdout.startswith("PASS demo 1.0 may ship")
        text = site.run("ready", "demo", "2.0", *where, "--markdown", status=1).stdout
        assert ("may not ship" in text, "Against the nightly 2.0.dev" in text) == (True, True)
        answer = site.run("ready", "demo", "2.0", *where, "--json", status=1).stdout
        assert json.loads(answer) == site.api("projects/demo/readiness/", version="2.0")
        assert "no project" in site.run("ready", "other", "1.0", *where, status=2).stderr


def test_a_database_that_restarts_while_slack_answers_causes_no_second_message(tmp_path, postgres):
    class Restarting(Slack):
        def answer(self, request):
            if not self.posts:
                postgres.restart()
            return super().answer(request)

    variables = {"DATABASE_URL": postgres.new_database(), "SIZETRACK_LEASE_SECONDS": "1"}
    with Restarting() as slack, Site(tmp_path / "home", **variables) as site:
        site.env["SIZETRACK_SLACK_WEBHOOK_URL"] = slack.webhook
        site.run("track", "demo", "--links", tmp_path, "--match", "*.whl")
        publish(site, tmp_path, nightly(0))
        publish(site, tmp_path, nightly(1), archs=("sm_70",))
        site.run("sync")
    assert len(slack.messages) == 1

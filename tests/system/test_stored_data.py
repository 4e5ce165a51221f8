"""What a release stored must open whole in every later one. Never regenerate these fixtures."""

import gzip
import json
from collections import Counter

import msgspec
import pytest
import requests

from sizetrack import compare, load_report
from tests.builders.names import release as release_name
from tests.fixtures.record_incidents import LARGE, SMALL, with_copies
from tests.support.desk import named, wheel_of
from tests.support.site import ROOT, Site

RELEASES = sorted((ROOT / "tests/fixtures/releases").iterdir())


def as_migrated(then):
    """All that a migration changes on purpose."""
    if then.get("state") == "accepted" and then.get("accepted_at", "") is None:
        return then | {"state": "closed", "accepted_by": "", "accepted_reason": ""}
    settings = [then.get(key) for key in ("kind", "size", "min_bytes", "min_percent")]
    if settings == ["step", "download", 10**6, 1]:
        text = then["text"].replace("download", "download or installed")
        return then | {"size": "both", "text": text}
    return then


def holds(now, then):
    """Later releases may add keys, and change nothing else."""
    if isinstance(then, dict):
        return all(
            key in now and holds(now[key], value) for key, value in as_migrated(then).items()
        )
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def assert_answers_as_recorded(site, release):
    site.serve(CELERY_BROKER_URL="memory://")  # no background work: the data must not move on
    recorded = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    headers = {"Authorization": f"Bearer {recorded.pop('token')}"}
    for path, answer in recorded.items():
        assert holds(
            requests.get(f"{site.url}/api/v1/{path}", headers=headers, timeout=60).json(), answer
        ), path
    created = requests.post(
        f"{site.url}/api/v1/projects/", json={"name": "next"}, headers=headers, timeout=60
    )
    assert created.status_code == 201


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
class TestEachRelease:
    def test_its_saved_report_opens_whole(self, release):
        saved = (release / "report.json").read_bytes()
        report = load_report(saved)
        assert holds(json.loads(msgspec.json.encode(report)), json.loads(saved))
        assert compare(report, report).causes == []

    def test_its_database_gives_the_same_answers(self, release, site):
        (site.home / "db.sqlite3").write_bytes(
            gzip.decompress((release / "db.sqlite3.gz").read_bytes())
        )
        assert_answers_as_recorded(site, release)

    def test_its_export_gives_the_same_answers_after_moving_on_to_postgres(
        self, release, site, tmp_path, postgres
    ):
        site.run("import", release / "export.jsonl.gz")
        site.run("export", tmp_path / "again.gz", "--with-secrets")
        with Site(tmp_path / "postgres", DATABASE_URL=postgres.new_database()) as moved:
            moved.run("import", tmp_path / "again.gz")
            assert_answers_as_recorded(moved, release)


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_incidents_of_version_1_upgrade_whole_send_nothing_and_go_on(
    database, tmp_path, slack, postgres
):
    """Its open step is on a binary with three copies, and its rule on a ceiling was removed."""
    folder = ROOT / "tests/fixtures/incidents-1.0.0"
    variables = {"SIZETRACK_SLACK_WEBHOOK_URL": slack.webhook}
    if database == "postgres":
        variables["DATABASE_URL"] = postgres.new_database()
    with Site(tmp_path / "home", **variables) as site:
        site.run("import", folder / "export.jsonl.gz")
        site.run("rule", "demo", "--change", 1, "--enabled")  # all of history is judged again
        site.run("sync")
        site.serve(CELERY_BROKER_URL="memory://")
        recorded = json.loads((folder / "incidents.json").read_text())
        assert {each["state"] for each in recorded} == {"open", "accepted", "recovered"}
        now = {each["id"]: each for each in site.api("incidents/")["results"]}
        assert [each for each in recorded if not holds(now.get(each["id"], {}), each)] == []
        assert (len(now), slack.posts) == (len(recorded), [])
        assert all(each["announcements"] for each in now.values() if each["kind"] != "drop")

        token = site.run("token", "ci").stdout.strip()
        for version, size in (("2.0", LARGE - 8), ("2.1", SMALL)):
            wheel = tmp_path / release_name(version)
            wheel.write_bytes(with_copies(size))
            site.run("push", wheel, "--server", site.url, "--project", "demo", "--token", token)
            site.run("sync")
            assert len(slack.texts) == (version == "2.1")
        assert slack.texts[0].startswith("Recovered: demo: ")
        assert site.api("incidents/", state="open")["count"] == 0


def test_a_cut_export_imports_nothing_and_a_used_database_is_left_alone(site, tmp_path):
    export = RELEASES[-1] / "export.jsonl.gz"
    lines = gzip.decompress(export.read_bytes()).splitlines(keepends=True)
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"".join(lines[:-1])))
    assert "nothing was imported" in site.run("import", tmp_path / "cut.gz", status=2).stderr
    site.run("import", export)
    assert "not empty" in site.run("import", export, status=2).stderr


def test_mixed_series_of_version_1_are_parted_on_upgrade_and_nothing_is_sent(tmp_path, slack):
    """It held two platform tags in one series, and ROCm nightlies as one release."""
    folder = ROOT / "tests/fixtures/mixed-1.0.0"
    with Site(tmp_path / "home", SIZETRACK_SLACK_WEBHOOK_URL=slack.webhook) as site:
        site.run("import", folder / "export.jsonl.gz")
        site.serve(CELERY_BROKER_URL="memory://")
        found = Counter(build["variant"] for build in site.api("builds/")["results"])
        assert found == {"manylinux_2_17": 3, "manylinux_2_28": 3, "rocm7": 3}
        for source in site.api("sources/")["results"]:
            site.run("project", "demo", "--pause", source["id"])
        site.run("sync")
        incidents = site.api("incidents/")["results"]
        assert [each["accepted_by"] for each in incidents].count("ada") == 1
        assert (site.api("incidents/", state="open")["count"], slack.posts) == (0, [])
        assert site.api("projects/demo/readiness/", version="3")["passed"]


def test_an_upgrade_finds_old_jumps_of_the_installed_size_and_sends_none(tmp_path, slack):
    """The rule and the verdicts are put back as 1.1.0 left them, and then migrated."""
    (wheels := tmp_path / "wheels").mkdir()
    with Site(tmp_path / "home", SIZETRACK_SLACK_WEBHOOK_URL=slack.webhook) as site:
        site.run("track", "p", "--links", wheels)
        site.run("rule", "p", "--change", 1, "--size", "download")
        for version, zeros in (("1.0", 1), ("1.1", 9), ("1.2", 9)):
            (wheels / named(version)).write_bytes(wheel_of(core=2, zeros=zeros))
            site.run("sync")
        assert json.loads(site.run("incident", "p", "--json").stdout) == []
        site.run("migrate", "ingest", "0008")
        site.run("sync")
        (found,) = json.loads(site.run("incident", "p", "--json").stdout)
        assert ("installed size grew" in found["title"], found["historic"]) == (True, True)
        assert slack.posts == []
        site.run("ready", "p", "1.2")
        (wheels / named("1.3")).write_bytes(wheel_of(core=2, zeros=20))
        site.run("sync")
        assert len(slack.posts) == 1

"""With no setting changed, no secret leaves and nothing that was stored is lost."""

import gzip
import re
import shutil
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import requests

from tests.support.desk import MB, named, noise, wheel_of
from tests.support.index import Index
from tests.support.services import eventually
from tests.support.site import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "home", CELERY_BROKER_URL="memory://") as running:
        yield running


def write_netrc(desk, monkeypatch, text):
    monkeypatch.setenv("NETRC", str(desk.folder / desk.write("netrc", text.encode())))


@pytest.mark.parametrize("entry", ["default", "machine 127.0.0.1"])
def test_no_password_of_netrc_goes_to_slack_or_a_webhook(desk, slack, monkeypatch, entry):
    write_netrc(desk, monkeypatch, f"{entry} login ada password hunter2")
    desk.publish("1.0", core=2)
    desk.run(f"notify p --webhook {slack.url}/plain --secret s")
    desk.publish("1.1", core=5)
    assert [headers.get("Authorization") for headers, _ in slack.posts] == [None, None]


def test_a_password_of_netrc_goes_only_to_the_host_that_it_names(desk, index, monkeypatch):
    text = "machine 127.0.0.1 login ada password mine\ndefault login ada password hunter2"
    write_netrc(desk, monkeypatch, text)
    with Index() as files:
        index.files_url = files.url.replace("127.0.0.1", "localhost")
        files.files = index.files
        index.publish(named("1.0"), wheel_of())
        desk.run(f"measure demo==1.0 --python 3.11 --platform linux --index {index.simple}")
    assert {headers.get("Authorization") for _, headers in files.requests} == {None}
    assert {headers.get("Authorization") for _, headers in index.requests} == {"Basic YWRhOm1pbmU="}


def statuses(site, **headers):
    url = f"http://127.0.0.1:{urlsplit(site.url).port}"
    paths = ("/", "/api/v1/projects/", "/metrics", "/healthz")
    answers = (requests.get(url + p, headers=headers, allow_redirects=False) for p in paths)
    return [answer.status_code for answer in answers][:3]


def test_off_loopback_reading_needs_a_sign_in_unless_the_site_is_made_public(site):
    site.serve("--host", "0.0.0.0")
    assert statuses(site) == [302, 401, 401]
    site.serve("--host", "0.0.0.0", SIZETRACK_REQUIRE_LOGIN="0")
    assert statuses(site) == [200, 200, 200]


def test_a_proxy_in_front_of_loopback_opens_nothing(site):
    site.serve()
    assert statuses(site) == [200, 200, 200]
    assert statuses(site, **{"X-Forwarded-For": "203.0.113.7"}) == [302, 401, 401]


@pytest.mark.parametrize("claim", ["Authorization: Bearer st_wrong", "Cookie: sessionid=wrong"])
@pytest.mark.parametrize("path", ["/api/v1/projects/p/upload/", "/nowhere"])
def test_a_large_body_with_wrong_credentials_is_refused_unread(site, claim, path):
    site.serve()
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{claim}\r\nContent-Length: {200 * MB}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", urlsplit(site.url).port), timeout=20) as sender:
        sender.sendall(head.encode())
        assert sender.makefile("rb").read().startswith(b"HTTP/1.1 4")


def test_an_export_holds_secrets_only_if_asked_and_an_import_says_what_to_set(site, tmp_path):
    site.run("track", "p", "--links", "http://ada:hunter2@127.0.0.1:1/t/hunter2/?k=hunter2")
    site.run("notify", "p", "--slack", "http://127.0.0.1:1/hunter2")
    site.run("user", "ada", stdin="a long password\n")
    site.run("token", "ci")

    def moved(name, *options):
        site.run("export", tmp_path / name, *options)
        text = gzip.decompress((tmp_path / name).read_bytes())
        done = site.run("import", tmp_path / name, SIZETRACK_HOME=str(tmp_path / f"{name}-home"))
        held = [secret in text for secret in (b"hunter2", b"pbkdf2", b"ingest.token")]
        return held, re.findall("`sizetrack (\\w+)", done.stdout)

    assert moved("plain.gz") == ([False, False, True], ["user", "notify", "source"])
    assert moved("shared.gz", "--no-secrets")[0] == [False] * 3
    assert moved("full.gz", "--with-secrets") == ([True] * 3, [])


def test_only_what_sizetrack_made_is_deleted_from_the_scratch_folder(desk, settings):
    settings.SCRATCH = desk.folder / "scratch"
    theirs = [f"build-{name}/keep.txt" for name in ("2024", "1-old", "2-old")] + ["my.upload.txt"]
    for name in theirs:
        (path := settings.SCRATCH / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        subprocess.run(["touch", "-d", "2020-01-01", path], check=True)
    desk.publish("1.0")
    desk.publish("1.1")
    assert [name for name in theirs if not (settings.SCRATCH / name).exists()] == []


@pytest.mark.parametrize("speaks_json", [False, True])
def test_the_preview_bounds_what_a_first_sync_downloads(desk, index, speaks_json):
    index.speaks_json = speaks_json
    for minor in range(40):
        size = 2.1 if minor < 30 and minor % 2 else 1
        index.publish(named(f"1.{minor}"), wheel_of(core=size), hashed=True)
    line = f"track p --index {index.simple} --package demo"
    preview = re.search(r"Would download \d+ files, ([\d.]+) MB", desk.run(f"{line} --dry-run"))
    assert index.downloads == []
    desk.run(line)
    desk.run("sync")
    fetched = sum(len(index.files[name].data) for name, _ in index.downloads)
    assert preview and float(preview[1]) * MB == pytest.approx(fetched, rel=0.01)


def test_over_10_gb_needs_a_yes_from_a_script_too(desk):
    for minor in range(3):
        with (desk.wheels / named(f"1.{minor}")).open("wb") as sparse:
            sparse.truncate(4000 * MB)
    assert "--yes" in desk.run("track p --links wheels", 2)
    assert desk.get("sources/")["count"] == 0
    desk.run("track p --links wheels --yes")


def test_the_api_asks_for_that_yes_too(desk, index):
    files = [{"url": f"/files/{named(f'1.{n}')}", "size": 4000 * MB} for n in range(3)]
    page = str({"files": files}).replace("'", '"').encode()
    index.pages["/simple/demo/"] = (200, page, {"Content-Type": "application/json"})
    body = {"project": "p", "index": index.simple, "packages": ["demo"]}
    assert desk.api.post("/api/v1/sources/track/", body).status_code == 400
    assert desk.api.post("/api/v1/sources/track/", body | {"yes": True}).status_code == 201


def test_wider_bounds_download_no_more_than_was_allowed(desk):
    for minor in range(4):
        desk.write(f"wheels/{named(f'1.{minor}')}", wheel_of(core=1))
    desk.run("track p --links wheels --last 1")
    desk.run("sync")
    source = desk.get("sources/")["results"][0]["id"]
    desk.run(f"source p {source} --last 4 --allow-download 1.5MB")
    assert "2 in all" in (said := desk.run("sync"))
    assert "--allow-download" in said
    desk.run(f"source p {source} --allow-download 1GB")
    assert "4 in all" in desk.run("sync")


@pytest.mark.parametrize("is_synced", [False, True])
def test_history_passes_to_the_source_that_also_lists_it(desk, slack, is_synced):
    for version, size in (("1.0", 2), ("1.1", 4), ("1.2", 6)):
        desk.publish(version, core=size)
    first = desk.get("incidents/", ordering="id")["results"][0]["id"]
    desk.api.post(f"/api/v1/incidents/{first}/accept/", {"reason": "Meant."})
    old, builds = desk.get("sources/")["results"][0]["id"], desk.get("builds/")["results"]
    shutil.copytree(desk.wheels, desk.folder / "moved")
    desk.run("track p --links moved")
    if is_synced:
        desk.run("sync")
    desk.run(f"project p --delete-source {old}")
    desk.run("sync")
    assert desk.incidents == [("step", "accepted"), ("step", "open")]
    assert [each["id"] for each in desk.get("builds/")["results"]] == [b["id"] for b in builds]
    assert len(slack.texts) == 2
    desk.run("ready p 1.2", 1)


def test_a_jump_that_first_shows_on_a_moved_index_is_told(desk, slack):
    desk.publish("1.0", core=2)
    shutil.copytree(desk.wheels, desk.folder / "moved")
    desk.write(f"moved/{named('1.1')}", wheel_of(core=5))
    desk.run("track p --links moved")
    desk.run("sync")
    assert "grew by 3.00 MB" in slack.texts[0]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("is_piped", [False, True])
def test_a_stopped_command_leaves_no_temporary_files(site, index, tmp_path, stop, is_piped):
    index.publish(named("1.0"), noise("large", 8 * MB), faults=["stall"])
    (temporary := tmp_path / "temporary").mkdir()
    file = "-" if is_piped else f"{index.url}/files/{named('1.0')}"
    with subprocess.Popen(
        [sys.executable, "-m", "sizetrack", "measure", file],
        stdin=subprocess.PIPE,
        env=site.env | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # nohup would have it ignored
    ) as command:
        eventually(lambda: list(temporary.glob("*/download")), "the download")
        command.send_signal(stop)
        command.wait()
    assert list(temporary.iterdir()) == []


def test_a_token_in_an_indexs_path_is_neither_shown_nor_sent(desk, index, slack):
    said = desk.run(f"track p --index {index.url}/xK3fQ9mZr7TbW2aL/org/simple --package demo")
    said += desk.run("sync", 1) + desk.run("sync", 1)
    assert "/***/org/simple" in slack.texts[0]
    assert "xK3fQ9mZr7TbW2aL" not in said + slack.texts[0] + str(desk.get("sources/"))


def test_a_page_is_never_written_over_a_wheel(desk):
    names = [desk.write(named(f"1.{minor}"), wheel_of()) for minor in range(3)]
    desk.run(f"diff --html {' '.join(names)}", 2)
    assert (desk.folder / names[0]).read_bytes() == wheel_of()

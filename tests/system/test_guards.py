import gzip
import socket
import stat
from urllib.parse import urlsplit

import pytest


@pytest.mark.parametrize("length", ["Content-Length: 900000000", "Transfer-Encoding: chunked"])
def test_an_upload_without_a_token_is_refused_before_its_body(site, length):
    site.serve(CELERY_BROKER_URL="memory://")
    head = f"POST /api/v1/projects/demo/upload/ HTTP/1.1\r\nHost: localhost\r\n{length}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(site.url).port), timeout=30) as sender:
        sender.sendall(head.encode() + b"GET /healthz HTTP/1.1\r\n\r\n")
        answer = sender.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 401")
    assert answer.count(b"HTTP/1.1 ") == 1


def test_the_database_is_private_and_an_export_can_leave_its_secrets_out(site, tmp_path):
    site.home.chmod(0o755)
    (site.home / "db.sqlite3").touch(mode=0o644)
    site.run("track", "demo", "--links", "https://ada:hunter2@127.0.0.1:1/t/hunter2/?k=hunter2")
    site.run("notify", "demo", "--slack", "https://127.0.0.1:1/hunter2")
    site.run("token", "ci")
    assert stat.S_IMODE((site.home / "db.sqlite3").stat().st_mode) == 0o600
    for options, has_secrets in ((["--with-secrets"], True), (["--no-secrets"], False)):
        site.run("export", tmp_path / "all.gz", "--force", *options)
        text = gzip.decompress((tmp_path / "all.gz").read_bytes())
        assert (b"hunter2" in text, b"ingest.token" in text) == (has_secrets, has_secrets)
    site.run("import", tmp_path / "all.gz", SIZETRACK_HOME=str(tmp_path / "other"))

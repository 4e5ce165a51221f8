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


def test_the_database_is_private(site):
    site.home.chmod(0o755)
    (site.home / "db.sqlite3").chmod(0o644)
    site.run("token", "ci")
    assert stat.S_IMODE((site.home / "db.sqlite3").stat().st_mode) == 0o600

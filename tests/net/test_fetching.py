import base64
import socket

import pytest
import requests

from sizetrack.errors import FetchError
from sizetrack.remote.net import addresses
from sizetrack.remote.net.client import Client, pip_options
from sizetrack.remote.net.download import download
from sizetrack.remote.net.pip_config import pip_setting
from tests.builders.gpu import code
from tests.support.index import Index

DATA = code("file", 100_000)


def fetch(index, target, size=None, origin=None):
    with Client(origin or index.url) as client:
        download(client, f"{index.url}/files/a.whl", target, size, lambda *_: None)
    return target.read_bytes()


def test_a_broken_download_resumes_where_it_stopped(index, tmp_path):
    index.publish("a.whl", DATA, faults=["cut", "cut"])
    assert fetch(index, tmp_path / "file") == DATA
    assert [start for _, start in index.downloads] == [0, 50_000, 75_000]


def test_a_server_that_ignores_ranges_is_read_from_the_start(index, tmp_path):
    index.ignores_ranges = True
    index.publish("a.whl", DATA, faults=["cut"])
    assert fetch(index, tmp_path / "file") == DATA


def test_a_part_of_older_bytes_is_not_continued(index, tmp_path):
    index.publish("a.whl", code("yesterday", 60_000))
    fetch(index, tmp_path / "file")
    index.publish("a.whl", DATA)
    assert fetch(index, tmp_path / "file") == DATA


def test_a_stalled_download_is_given_up_and_resumed(index, tmp_path, monkeypatch):
    monkeypatch.setenv("SIZETRACK_STALL_SECONDS", "1")
    index.publish("a.whl", DATA, faults=["stall"])
    assert fetch(index, tmp_path / "file") == DATA


def test_the_published_size_is_checked(index, tmp_path):
    index.publish("a.whl", DATA)
    with pytest.raises(FetchError, match="has 100,000 bytes, but 99 were published"):
        fetch(index, tmp_path / "file", size=99)


def test_credentials_go_only_to_their_own_host(index, tmp_path):
    index.authorization = "Basic " + base64.b64encode(b"user:p@ss").decode()
    with Index() as elsewhere:
        elsewhere.publish("b.whl", DATA)
        index.pages["/files/a.whl"] = (302, b"", {"Location": f"{elsewhere.url}/files/b.whl"})
        assert (
            fetch(index, tmp_path / "file", origin=index.url.replace("//", "//user:p%40ss@"))
            == DATA
        )
    assert "Authorization" not in elsewhere.requests[0][1]


def test_pips_proxy_is_used(index, monkeypatch):
    monkeypatch.setenv("PIP_PROXY", index.url)
    monkeypatch.setattr(addresses, "resolve", lambda host: ["127.0.0.1"])
    index.pages["http://index.invalid/page"] = b"through the proxy"
    with (
        Client("http://index.invalid") as client,
        client.get("http://index.invalid/page") as response,
    ):
        assert response.content == b"through the proxy"


def test_pips_files_and_variables_are_read_in_pips_order(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = https://a.invalid\n"
        "trusted-host = b.invalid\n[install]\nindex_url = https://b.invalid\n"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    for name in ("PIP_CERT", "PIP_INDEX_URL", "PIP_TRUSTED_HOST"):
        monkeypatch.delenv(name, raising=False)
    assert pip_setting("index-url") == "https://b.invalid"
    assert [pip_options(f"https://{host}.invalid")["verify"] for host in "ab"] == [True, False]
    monkeypatch.setenv("PIP_INDEX_URL", "https://c.invalid")
    assert pip_setting("index-url") == "https://c.invalid"


@pytest.mark.parametrize(
    "url",
    [
        "https://user:secret@host/simple",
        "https://secret@host/",
        "https://user:sec/ret#x@host/",
        "https://host/f?sig=secret",
        "https://host/t/secret/channel",
        "user:secret@host",
    ],
)
def test_secrets_are_never_part_of_a_shown_address(url):
    assert "sec" not in addresses.redact(url)
    assert "host" in addresses.redact(url)


class TestPrivateAddresses:
    """Names resolve through a stub, and no request leaves the process."""

    HOSTS = {
        "public.invalid": "93.184.216.34",
        "intranet.invalid": "10.0.0.7",
        "mapped.invalid": "::ffff:127.0.0.1",
    }

    @pytest.fixture(autouse=True)
    def _stubs(self, monkeypatch):
        self.asked, self.location = [], None

        def get(session, url, **_):
            self.asked.append(url)
            response = requests.Response()
            response._content_consumed, response.status_code = True, 200
            if self.location and len(self.asked) == 1:
                response.status_code, response.headers["Location"] = 302, self.location
            return response

        monkeypatch.setattr(addresses, "resolve", lambda host: [self.HOSTS.get(host, host)])
        monkeypatch.setattr(requests.Session, "get", get)
        monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a real connection"))

    def visit(self, origin, url, **options):
        with Client(origin, **options) as client, client.get(url):
            return self.asked[-1]

    @pytest.mark.parametrize(
        "target",
        [
            "http://intranet.invalid/",
            "http://mapped.invalid/",
            "http://127.0.0.1/",
            "http://[fe80::1]/",
            "file:///etc/hostname",
        ],
    )
    def test_a_public_source_cannot_link_or_redirect_there(self, target):
        with pytest.raises(FetchError, match=r"private address|not http"):
            self.visit("https://public.invalid", target)
        self.location = target
        with pytest.raises(FetchError, match=r"private address|not http"):
            self.visit("https://public.invalid", "https://public.invalid/a.whl")
        assert self.asked == ["https://public.invalid/a.whl"]

    def test_a_private_source_or_the_setting_allows_it_but_never_a_file(self):
        assert self.visit("https://intranet.invalid", "http://127.0.0.1/") == "http://127.0.0.1/"
        assert (
            self.visit("https://public.invalid", "http://intranet.invalid/", allow_private=True)
            == "http://intranet.invalid/"
        )
        with pytest.raises(FetchError, match="not http"):
            self.visit("https://intranet.invalid", "file:///etc/hostname", allow_private=True)


def test_a_name_that_resolves_differently_when_connecting_is_caught(index, monkeypatch):
    monkeypatch.setattr(addresses, "resolve", lambda host: ["93.184.216.34"])
    with (
        Client(index.url) as client,
        pytest.raises(FetchError, match="private address"),
        client.get(index.url),
    ):
        pass
    assert index.requests == []

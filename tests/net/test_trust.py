import ssl
import sys

import pytest
import trustme

from ingest.alerts.outcome import post
from sizetrack.errors import FetchError
from sizetrack.remote.net import addresses
from sizetrack.remote.net.client import Client
from tests.support.index import Index

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets the system's store")


@pytest.fixture
def signed_by(tmp_path, monkeypatch):
    """Starts a server, and names its authority in a variable."""
    for name in ("PIP_CERT", "PIP_TRUSTED_HOST", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    servers = []

    def start(variable):
        authority, server = trustme.CA(), Index()
        server.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(server.tls)
        authority.cert_pem.write_to_path(tmp_path / variable)
        monkeypatch.setenv(variable, str(tmp_path / variable))
        server.pages["/"] = b"ok"
        servers.append(server.__enter__())
        return server

    yield start
    for server in servers:
        server.__exit__()


def read(server):
    with Client(server.url) as client, client.get(server.url) as response:
        return response.content


def test_the_systems_store_and_pips_certificate_both_count(signed_by, monkeypatch):
    public, company, stranger = map(signed_by, ("SSL_CERT_FILE", "PIP_CERT", "UNUSED"))
    assert (read(public), read(company)) == (b"ok", b"ok")
    assert [post(each.url, b"", {}).status for each in (public, company, stranger)] == [200, 200, 0]
    with pytest.raises(FetchError, match="not trusted"):
        read(stranger)
    monkeypatch.setenv("PIP_CERT", "/no/such/file")
    assert post(public.url, b"", {}).status == 200


def test_the_guard_on_the_connected_address_applies_to_https_too(signed_by, monkeypatch):
    server = signed_by("PIP_CERT")
    monkeypatch.setattr(addresses, "resolve", lambda host: ["93.184.216.34"])
    with pytest.raises(FetchError, match="private address"):
        read(server)
    assert server.requests == []

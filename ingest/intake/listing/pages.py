"""Package indexes (the simple API, in HTML or JSON) and flat pages of links."""

import json
import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import requests
from django.conf import settings
from packaging.utils import canonicalize_name
from pypi_simple import PYPI_SIMPLE_ENDPOINT, RepositoryPage, UnsupportedRepoVersionError

from ingest.intake.listing.entries import IndexEntry, Listing, link_entry
from ingest.models import Source
from sizetrack.errors import FetchError
from sizetrack.net.addresses import redact, without_credentials
from sizetrack.net.client import Client
from sizetrack.net.pip_config import pip_setting
from sizetrack.sources.variants import from_folders

VARIANT = "{variant}"

_ACCEPT = (
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "
    "text/html;q=0.01"
)
_MAX_PAGE_BYTES = 2**28
_NEWEST_MINOR = 4
_BRACKETED_HOST = re.compile(rb"""//[^/"'\s<>\[\]]{0,255}[\[\]][^"'\s<>]{0,2000}""")

log = logging.getLogger(__name__)


def origin_of(source: Source) -> str:
    return source.location or pip_setting("index-url") or PYPI_SIMPLE_ENDPOINT


def client_for(source: Source) -> Client:
    return Client(origin_of(source), allow_private=settings.ALLOW_PRIVATE_LINKS)


def list_index(source: Source, variants: set[str]) -> Listing:
    with client_for(source) as client:
        base = without_credentials(origin_of(source)).rstrip("/")
        listing = _gather(client, (f"{base}/{canonicalize_name(p)}/" for p in source.packages))
    listing.entries = [entry for entry in listing.entries if entry.filename.endswith(".whl")]
    return listing


def list_links(source: Source, variants: set[str]) -> Listing:
    """`{variant}` in the address stands for each variant that the project's other sources list."""
    with client_for(source) as client:
        page = without_credentials(source.location)
        if VARIANT in page:
            pages = (page.replace(VARIANT, variant) for variant in sorted(variants))
            return _gather(client, pages, optional=True)
        entries = _read_page(client, page)
        folders = {
            entry.url
            for entry in entries
            if not entry.filename
            and entry.url.startswith(urljoin(page, "."))
            and entry.url != page
            and from_folders(entry.path.split("/")[-2:-1])
        }
        below = _gather(client, sorted(folders), optional=True)
    return Listing(entries + below.entries, below.errors)


def read_body(response: requests.Response, most: int) -> bytes:
    body = bytearray()
    for chunk in response.iter_content(2**20):
        body += chunk
        if len(body) > most:
            raise FetchError(f"{redact(response.url)} is too large to be an index.", retry=False)
    return bytes(body)


def _gather(client: Client, pages: Iterable[str], optional: bool = False) -> Listing:
    listing = Listing()
    for page in pages:
        try:
            listing.entries += _read_page(client, page)
        except FetchError as error:
            if not (optional and error.status in (403, 404)):
                listing.errors.append(str(error))
            if not error.status:
                break  # the host is down, and each further page would wait for it again
    return listing


def _read_page(client: Client, url: str, accept: str = _ACCEPT) -> list[IndexEntry]:
    try:
        with client.get(url, {"Accept": accept}) as response:
            body = read_body(response, _MAX_PAGE_BYTES)
    except FetchError as error:
        if error.status == 406 and accept == _ACCEPT:
            return _read_page(client, url, "*/*")
        raise
    is_json = "json" in response.headers.get("Content-Type", "")
    try:
        version, entries = (_parse_json if is_json else _parse_html)(body, response.url)
        major, minor = (int(part) for part in version.split(".")[:2])
    except UnsupportedRepoVersionError as error:
        version, major, minor = error.declared_version, 2, 0
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise FetchError(f"{redact(url)} is not a page of a package index.") from None
    if major > 1:
        raise FetchError(
            f"{redact(url)} uses version {version} of the index API, which is too new.", retry=False
        )
    if minor > _NEWEST_MINOR:
        log.warning(
            "%s uses version 1.%d of the index API; new keys are ignored.", redact(url), minor
        )
    return [entry for entry in entries if entry]


def _parse_html(body: bytes, url: str) -> tuple[str, list[IndexEntry | None]]:
    # pypi-simple fails the whole page on one link that cannot be parsed, so those go first.
    page = RepositoryPage.from_html(_BRACKETED_HOST.sub(_keep_if_valid, body), base_url=url)
    entries = [
        link_entry(
            link.url,
            uploaded=link.attrs.get("data-upload-time"),
            yanked="data-yanked" in link.attrs,
        )
        for link in page.links
    ]
    return page.repository_version or "1.0", entries


def _keep_if_valid(match: re.Match[bytes]) -> bytes:
    try:
        urlsplit(match[0].decode(errors="replace"))
    except ValueError:
        return b"//invalid-host.invalid"
    return match[0]


def _parse_json(body: bytes, url: str) -> tuple[str, list[IndexEntry | None]]:
    page = json.loads(body)
    entries = []
    for file in page["files"]:
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            entries.append(
                link_entry(
                    urljoin(url, file["url"]),
                    file.get("hashes") or None,
                    file.get("size"),
                    file.get("upload-time"),
                    bool(file.get("yanked")),
                )
            )
    return page.get("meta", {}).get("api-version", "1.0"), entries

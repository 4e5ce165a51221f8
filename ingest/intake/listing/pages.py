"""Package indexes (the simple API, in HTML or JSON) and flat pages of links."""

import io
import logging
from collections.abc import Iterable
from urllib.parse import urljoin

import requests
from django.conf import settings
from packaging.utils import canonicalize_name

from ingest.intake.listing.documents import HtmlPage, JsonPage
from ingest.intake.listing.entries import Listing, Page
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

log = logging.getLogger(__name__)


def origin_of(source: Source) -> str:
    if known := source.location or pip_setting("index-url"):
        return known
    from pypi_simple import PYPI_SIMPLE_ENDPOINT  # pip's default; the import takes 25 MB

    return PYPI_SIMPLE_ENDPOINT


def client_for(source: Source) -> Client:
    return Client(origin_of(source), allow_private=settings.ALLOW_PRIVATE_LINKS)


def list_index(source: Source, variants: set[str]) -> Listing:
    with client_for(source) as client:
        base = without_credentials(origin_of(source)).rstrip("/")
        return _gather(client, (f"{base}/{canonicalize_name(p)}/" for p in source.packages))


def list_links(source: Source, variants: set[str]) -> Listing:
    """`{variant}` in the address stands for each variant that the project's other sources list."""
    with client_for(source) as client:
        page = without_credentials(source.location)
        if VARIANT in page:
            pages = (page.replace(VARIANT, variant) for variant in sorted(variants))
            return _gather(client, pages, optional=True)
        top = _read_page(client, page)
        folders = {
            entry.url
            for entry in top.entries({""})
            if not entry.filename
            and entry.url.startswith(urljoin(page, "."))
            and entry.url != page
            and from_folders(entry.path.split("/")[-2:-1])
        }
        below = _gather(client, sorted(folders), optional=True)
    return Listing([top, *below.pages], below.errors)


def read_body(response: requests.Response, most: int) -> bytes:
    body = io.BytesIO()
    for chunk in response.iter_content(2**20):
        body.write(chunk)
        if body.tell() > most:
            raise FetchError(f"{redact(response.url)} is too large to be an index.", retry=False)
    return body.getvalue()


def _gather(client: Client, pages: Iterable[str], optional: bool = False) -> Listing:
    listing = Listing()
    for page in pages:
        try:
            listing.pages.append(_read_page(client, page))
        except FetchError as error:
            if not (optional and error.status in (403, 404)):
                listing.errors.append(str(error))
            if not error.status:
                break  # the host is down, and each further page would wait for it again
    return listing


def _read_page(client: Client, url: str, accept: str = _ACCEPT) -> Page:
    try:
        with client.get(url, {"Accept": accept}) as response:
            body = read_body(response, _MAX_PAGE_BYTES)
    except FetchError as error:
        if error.status == 406 and accept == _ACCEPT:
            return _read_page(client, url, "*/*")
        raise
    is_json = "json" in response.headers.get("Content-Type", "")
    try:
        page = JsonPage(body, response.url) if is_json else HtmlPage(body, response.url)
        major, minor = (int(part) for part in page.version.split(".")[:2])
    except (ValueError, RecursionError):
        raise FetchError(f"{redact(url)} is not a page of a package index.") from None
    if major > 1:
        raise FetchError(
            f"{redact(url)} uses version {major}.{minor} of the index API, which is too new.",
            retry=False,
        )
    if minor > _NEWEST_MINOR:
        log.warning(
            "%s uses version 1.%d of the index API; new keys are ignored.", redact(url), minor
        )
    return page

"""Package indexes (the simple API, in HTML or JSON) and flat pages of links."""

import io
import logging
from collections.abc import Iterable
from urllib.parse import urljoin

import requests
from packaging.utils import canonicalize_name

from sizetrack.errors import FetchError
from sizetrack.naming.variants import from_folders
from sizetrack.remote.listing.documents import HtmlPage, JsonPage
from sizetrack.remote.listing.entries import Listing, Page
from sizetrack.remote.net.addresses import redact, without_credentials
from sizetrack.remote.net.client import Client

VARIANT = "{variant}"

_ACCEPT = (
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "
    "text/html;q=0.01"
)
_MAX_PAGE_BYTES = 2**28
_NEWEST_MINOR = 4

log = logging.getLogger(__name__)


def project_page(index: str, package: str) -> str:
    return f"{without_credentials(index).rstrip('/')}/{canonicalize_name(package)}/"


def list_index(client: Client, index: str, packages: Iterable[str]) -> Listing:
    return _gather(client, (project_page(index, package) for package in packages))


def list_links(client: Client, location: str, variants: set[str]) -> Listing:
    """`{variant}` in the address stands for each of the variants."""
    page = without_credentials(location)
    if VARIANT in page:
        pages = (page.replace(VARIANT, variant) for variant in sorted(variants))
        return _gather(client, pages, optional=True)
    top = read_page(client, page)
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
            listing.pages.append(read_page(client, page))
        except FetchError as error:
            if not (optional and error.status in (403, 404)):
                listing.errors.append(str(error))
            if not error.status:
                break  # the host is down, and each further page would wait for it again
    return listing


def read_page(client: Client, url: str, accept: str = _ACCEPT) -> Page:
    try:
        with client.get(url, {"Accept": accept}) as response:
            body = read_body(response, _MAX_PAGE_BYTES)
    except FetchError as error:
        if error.status == 406 and accept == _ACCEPT:
            return read_page(client, url, "*/*")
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

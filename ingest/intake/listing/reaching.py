"""The way to a source's pages and files."""

from pathlib import Path

from django.conf import settings

from ingest.models import Source
from sizetrack.remote.listing.entries import Listing
from sizetrack.remote.listing.folder import list_folder
from sizetrack.remote.listing.pages import list_index, list_links
from sizetrack.remote.listing.places import Place, PlaceKind
from sizetrack.remote.net.client import Client
from sizetrack.remote.net.pip_config import pip_index


def origin_of(source: Source) -> str:
    return source.location or pip_index()


def client_for(source: Source) -> Client:
    return Client(origin_of(source), allow_private=settings.ALLOW_PRIVATE_LINKS)


def place_of(source: Source) -> Place | None:
    """Where it has other packages too. None if that is pip's index, or nowhere."""
    kinds: dict[str, PlaceKind] = {"index": "index", "links": "links", "folder": "folder"}
    if source.kind not in kinds or not source.location:
        return None
    return Place(kinds[source.kind], source.location, settings.ALLOW_PRIVATE_LINKS)


def index_of(source: Source, variants: set[str]) -> Listing:
    with client_for(source) as client:
        return list_index(client, origin_of(source), source.packages)


def links_of(source: Source, variants: set[str]) -> Listing:
    """`variants` are those that the project's other sources list."""
    with client_for(source) as client:
        return list_links(client, source.location, variants)


def folder_of(source: Source, variants: set[str]) -> Listing:
    return list_folder(Path(source.location))

"""The repodata of a conda channel, kept so that one download serves every project."""

import hashlib

from ingest.intake.listing.reaching import client_for
from ingest.models import Repodata, Source
from sizetrack.errors import FetchError
from sizetrack.remote.listing.conda import (
    MAX_REPODATA_BYTES,
    listing_of,
    read_repodata,
    select_records,
)
from sizetrack.remote.listing.entries import Listing
from sizetrack.remote.listing.pages import read_body
from sizetrack.remote.net.addresses import redact, without_credentials
from sizetrack.remote.net.client import Client

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def list_conda(source: Source, variants: set[str]) -> Listing:
    with client_for(source) as client:
        repodata = _repodata(client, source)
    records = (repodata.records[package] for package in source.packages)
    return listing_of(source.location, repodata.base_url, records)


def _repodata(client: Client, source: Source) -> Repodata:
    key = hashlib.sha256(source.location.encode()).hexdigest()
    known = Repodata.objects.filter(key=key).first()
    siblings = Source.objects.filter(kind=Source.Kind.CONDA, location=source.location)
    wanted = {package for each in (source, *siblings) for package in each.packages}
    failure = FetchError("")
    for name in ("repodata.json.zst", "repodata.json"):
        url = f"{without_credentials(source.location).rstrip('/')}/{name}"
        usable = known and known.url == redact(url) and wanted <= known.records.keys()
        try:
            with client.get(url, known.validators if known and usable else {}) as response:
                if known and response.status_code == 304:
                    return known
                found = read_repodata(read_body(response, MAX_REPODATA_BYTES), url)
        except FetchError as error:
            if error.status not in (403, 404, 415):
                raise
            failure = error
            continue
        values = {
            "url": redact(url),
            "validators": {
                ask: response.headers[h] for h, ask in _CONDITIONS.items() if h in response.headers
            },
            "base_url": str((found.info or {}).get("base_url") or ""),
            "records": select_records(found, wanted),
        }
        return Repodata.objects.update_or_create(key=key, defaults=values)[0]
    raise failure

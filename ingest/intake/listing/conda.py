"""One subdir of a conda channel."""

import hashlib
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin

import msgspec
import zstandard

from ingest.intake.listing.reaching import client_for
from ingest.models import Repodata, Source
from sizetrack.errors import FetchError, SizetrackError
from sizetrack.net.addresses import is_url, redact, without_credentials
from sizetrack.net.client import Client
from sizetrack.sources.entries import Listing, Parsed, link_entry
from sizetrack.sources.pages import read_body

_MAX_BYTES = 2**31
_SUBDIR = re.compile(r"/(noarch|(linux|osx|win)-[a-z0-9_]+)/?$")
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class _Record(msgspec.Struct):
    sha256: str | None = None
    md5: str | None = None
    size: int | None = None
    timestamp: int | None = None


class _Repodata(msgspec.Struct):
    """Records stay unparsed until wanted: a large channel has half a million."""

    info: dict[str, Any] | None = None
    packages: dict[str, msgspec.Raw] = {}
    conda: dict[str, msgspec.Raw] = msgspec.field(name="packages.conda", default={})
    v3: dict[str, dict[str, msgspec.Raw]] = {}


def channel_location(channel: str) -> str:
    """The address of a subdir (linux-64 unless named), for a channel's address or name."""
    if not is_url(channel):
        channel = f"{_channel_alias().rstrip('/')}/{channel}"
    return channel.rstrip("/") if _SUBDIR.search(channel) else f"{channel.rstrip('/')}/linux-64"


def list_conda(source: Source, variants: set[str]) -> Listing:
    with client_for(source) as client:
        repodata = _repodata(client, source)
    base = urljoin(f"{without_credentials(source.location).rstrip('/')}/", repodata.base_url)
    entries = (
        link_entry(
            f"{base.rstrip('/')}/{quote(filename, safe='')}",
            {name: record[name] for name in ("sha256", "md5") if record[name]},
            record["size"],
            record["timestamp"],
        )
        for package in source.packages
        for filename, record in repodata.records[package].items()
    )
    # `base_url` may put the files anywhere, but their platform is the subdir's.
    subdir = source.location.rstrip("/").rpartition("/")[2]
    return Listing([Parsed([replace(e, path=f"{subdir}/{e.filename}") for e in entries if e])])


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
                found = _parse(read_body(response, _MAX_BYTES), url)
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
            "records": _select(found, wanted),
        }
        return Repodata.objects.update_or_create(key=key, defaults=values)[0]
    raise failure


def _parse(body: bytes, url: str) -> _Repodata:
    try:
        if url.endswith(".zst"):
            reader = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True)
            expanded = bytearray()
            while len(expanded) <= _MAX_BYTES and (chunk := reader.read(2**24)):
                expanded += chunk
            return msgspec.json.decode(expanded, type=_Repodata)
        return msgspec.json.decode(body, type=_Repodata)
    except (zstandard.ZstdError, msgspec.MsgspecError, UnicodeError, RecursionError):
        raise FetchError(f"{redact(url)} is not conda repodata.", status=415) from None


def _select(repodata: _Repodata, wanted: set[str]) -> dict[str, dict[str, Any]]:
    tables = [("", repodata.packages), ("", repodata.conda)]
    tables += [(f".{extension}", table) for extension, table in repodata.v3.items()]
    records: dict[str, dict[str, Any]] = {package: {} for package in wanted}
    for extension, table in tables:
        for name, raw in table.items():
            if (package := name.rsplit("-", 2)[0]) in wanted and name.isprintable():
                try:
                    record = msgspec.json.decode(raw, type=_Record)
                except msgspec.MsgspecError:
                    continue
                records[package][name + extension] = msgspec.to_builtins(record)
    return records


def _channel_alias() -> str:
    if alias := os.environ.get("CONDA_CHANNEL_ALIAS"):
        return alias
    home = Path.home()
    for path in (
        os.environ.get("CONDARC"),
        home / ".condarc",
        home / ".conda/.condarc",
        "/etc/conda/.condarc",
    ):
        if path and Path(path).is_file():
            text = Path(path).read_text(errors="replace")
            if match := re.search(r"""^channel_alias:\s*['"]?([^\s'"]+)""", text, re.MULTILINE):
                return match[1]
    raise SizetrackError("Give the channel's full address, or set channel_alias in .condarc.")

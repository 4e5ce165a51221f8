"""One subdir of a conda channel: its address, and the records of its packages."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin

import msgspec
import yaml
import zstandard

from sizetrack.errors import FetchError, SizetrackError
from sizetrack.remote.listing.entries import Listing, Parsed, link_entry
from sizetrack.remote.net.addresses import is_url, redact, without_credentials

MAX_REPODATA_BYTES = 2**31
_SUBDIR = re.compile(r"/(noarch|(linux|osx|win)-[a-z0-9_]+)/?$")


class _Record(msgspec.Struct):
    sha256: str | None = None
    md5: str | None = None
    size: int | None = None
    timestamp: int | None = None


class RawRepodata(msgspec.Struct):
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


def listing_of(location: str, base_url: str, packages: Iterable[dict[str, Any]]) -> Listing:
    base = urljoin(f"{without_credentials(location).rstrip('/')}/", base_url)
    entries = (
        link_entry(
            f"{base.rstrip('/')}/{quote(filename, safe='')}",
            {name: record[name] for name in ("sha256", "md5") if record[name]},
            record["size"],
            record["timestamp"],
        )
        for records in packages
        for filename, record in records.items()
    )
    # `base_url` may put the files anywhere, but their platform is the subdir's.
    subdir = location.rstrip("/").rpartition("/")[2]
    return Listing([Parsed([replace(e, path=f"{subdir}/{e.filename}") for e in entries if e])])


def read_repodata(body: bytes, url: str) -> RawRepodata:
    try:
        if url.endswith(".zst"):
            reader = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True)
            expanded = bytearray()
            while len(expanded) <= MAX_REPODATA_BYTES and (chunk := reader.read(2**24)):
                expanded += chunk
            return msgspec.json.decode(expanded, type=RawRepodata)
        return msgspec.json.decode(body, type=RawRepodata)
    except (zstandard.ZstdError, msgspec.MsgspecError, UnicodeError, RecursionError):
        raise FetchError(f"{redact(url)} is not conda repodata.", status=415) from None


def select_records(repodata: RawRepodata, wanted: set[str]) -> dict[str, dict[str, Any]]:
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
            try:
                return str(yaml.safe_load(Path(path).read_bytes())["channel_alias"])
            except (KeyError, TypeError):
                continue
            except yaml.YAMLError:  # its message would quote the line, which may hold a token
                raise SizetrackError(f"{path} is not valid YAML.") from None
    raise SizetrackError("Give the channel's full address, or set channel_alias in .condarc.")

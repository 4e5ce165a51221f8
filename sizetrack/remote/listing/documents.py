"""One page of links, in HTML or in the JSON of the simple API."""

import hashlib
import re
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urljoin

import msgspec
from lxml import etree

from sizetrack.remote.listing.entries import IndexEntry, link_entry

# Indexes stamp each rebuild of a page into a comment.
_STAMP = re.compile(rb"<!--[^<>]{0,200}-->")
_CHUNK_BYTES = 2**16
_META = re.compile(rb"<(?:meta|base)\b", re.IGNORECASE)


class HtmlPage:
    def __init__(self, body: bytes, url: str) -> None:
        self._body, self._base = body, url
        self.digest = _digest_of(body, url)
        self.version = "1.0"
        for tag, attributes in self._tags() if _META.search(body) else ():
            if tag == "a":
                break
            if tag == "base":
                self._base = urljoin(url, attributes.get("href", ""))
            elif tag == "meta" and attributes.get("name") == "pypi:repository-version":
                self.version = attributes.get("content", self.version)

    def entries(self, filenames: Container[str] | None) -> Iterator[IndexEntry]:
        for tag, attributes in self._tags():
            if tag == "a" and (url := _link(self._base, attributes.get("href"), filenames)):
                uploaded, yanked = attributes.get("data-upload-time"), "data-yanked" in attributes
                python = attributes.get("data-requires-python")
                if entry := link_entry(url, None, None, uploaded, yanked, python):
                    yield entry

    def _tags(self) -> Iterator[tuple[str, Mapping[str, str]]]:
        """No tree is built: a page can have a hundred thousand links."""
        found = _Tags()
        parser = etree.HTMLParser(target=found, encoding="utf-8")  # type: ignore[arg-type]
        for at in range(0, len(self._body), _CHUNK_BYTES):
            parser.feed(self._body[at : at + _CHUNK_BYTES])
            yield from found.take()
        with suppress(etree.XMLSyntaxError):  # it was empty
            parser.close()
        yield from found.take()


class _Tags:
    """What lxml's parser reports to."""

    def __init__(self) -> None:
        self._seen: list[tuple[str, Mapping[str, str]]] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._seen.append((tag, attributes))

    def close(self) -> None:
        """lxml calls this at the end, when there is nothing left to do."""

    def take(self) -> list[tuple[str, Mapping[str, str]]]:
        seen, self._seen = self._seen, []
        return seen


class _Project(msgspec.Struct):
    files: list[msgspec.Raw]
    meta: dict[str, Any] = {}


class JsonPage:
    def __init__(self, body: bytes, url: str) -> None:
        page = msgspec.json.decode(body, type=_Project)
        self._files, self._base = page.files, url
        self.digest = _digest_of(body, url)
        self.version = str(page.meta.get("api-version", "1.0"))

    def entries(self, filenames: Container[str] | None) -> Iterator[IndexEntry]:
        for raw in self._files:
            try:
                file = msgspec.json.decode(raw, type=dict[str, Any])
            except (ValueError, RecursionError):
                continue
            if url := _link(self._base, file.get("url"), filenames):
                facts = file.get("hashes") or None, file.get("size"), file.get("upload-time")
                yanked, python = bool(file.get("yanked")), file.get("requires-python")
                if entry := link_entry(url, *facts, yanked, python):
                    yield entry


def _link(base: str, href: object, filenames: Container[str] | None) -> str:
    """Empty if it is no address, or is not wanted."""
    if not isinstance(href, str):
        return ""
    href = href.strip()
    if filenames is not None:
        path = href.partition("#")[0].partition("?")[0]
        if unquote(path).rpartition("/")[2] not in filenames:
            return ""
    try:
        return urljoin(base, href)
    except ValueError:
        return ""


def _digest_of(body: bytes, url: str) -> str:
    digest, done = hashlib.sha256(url.encode()), 0
    with memoryview(body) as view:
        for stamp in _STAMP.finditer(body):
            digest.update(view[done : stamp.start()])
            done = stamp.end()
        digest.update(view[done:])
    return digest.hexdigest()

"""A package index that can misbehave as real ones do."""

import hashlib
import html
import itertools
import json
import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from packaging.utils import canonicalize_name

from tests.support.loopback import Loopback

_DENIED = b"<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>"


@dataclass
class File:
    data: bytes
    sha256: str = ""  # as published; none by default, as on nightly indexes
    yanked: bool = False
    uploaded: str = ""
    requires_python: str = ""
    listed: bool = True
    present: bool = True
    faults: list = field(default_factory=list)  # "cut" or "stall", one for each request
    then: list = field(default_factory=list)  # what it holds after each request for a part


class Index(Loopback):
    """Serves `.../simple/NAME/`, a flat `/links.html`, fixed `pages`, and the files."""

    def __init__(self):
        self.files, self.pages, self.requests, self.downloads = {}, {}, [], []
        self.speaks_json = self.redirects = self.ignores_ranges = self.down = False
        self.files_url = self.authorization = ""
        self.parts = []  # the name and size of each part that was sent
        self.refuses_ranges, self.has_etags = 0, True  # a status
        self._tickets, self._counter = {}, itertools.count()

    @property
    def simple(self):
        return f"{self.url}/simple"

    def publish(self, path, data, hashed=False, **options):
        options.setdefault("sha256", hashlib.sha256(data).hexdigest() if hashed else "")
        self.files[path] = File(data, **options)
        return self.files[path]

    def answer(self, request):
        self.requests.append((request.path, dict(request.headers)))
        path = unquote(request.path.partition("?")[0])
        if self.down:
            request.reply(503, b"<html>Down</html>")
        elif self.authorization and request.headers["Authorization"] != self.authorization:
            request.reply(401)
        elif path in self.pages:
            self._fixed_page(request, self.pages[path])
        elif package := re.fullmatch(r"/(?:simple|whl/nightly)/([^/]+)/", path):
            self._listing(request, package[1])
        elif path == "/links.html":
            self._listing(request, "")
        elif path.startswith("/signed/") and (name := self._tickets.pop(request.path, None)):
            self._file(request, name)
        elif (
            "+" in request.path
            or not (file := self.files.get(name := path.removeprefix("/files/")))
            or not file.present
        ):
            request.reply(403, _DENIED)
        elif self.redirects:
            ticket = f"/signed/{next(self._counter)}?Signature=expiring-secret"
            self._tickets[ticket] = name
            request.reply(302, headers={"Location": ticket})
        else:
            self._file(request, name)

    def _fixed_page(self, request, page):
        if isinstance(page, tuple):
            return request.reply(*page)
        etag = f'"{hashlib.md5(page).hexdigest()}"'
        if request.headers["If-None-Match"] == etag:
            return request.reply(304)
        self.downloads.append(request.path)
        return request.reply(200, page, {"ETag": etag})

    def _listing(self, request, package):
        links = {
            f"{self.files_url}/files/{quote(path)}": file
            for path, file in self.files.items()
            if file.listed
            and package in ("", canonicalize_name(path.rpartition("/")[2].partition("-")[0]))
        }
        if not links:
            return request.reply(403, _DENIED)
        if self.speaks_json and "json" in request.headers["Accept"]:
            files = [
                {
                    "url": url,
                    "hashes": {"sha256": f.sha256} if f.sha256 else {},
                    "size": len(f.data),
                    "yanked": f.yanked,
                    "upload-time": f.uploaded or None,
                    "requires-python": f.requires_python or None,
                }
                for url, f in links.items()
            ]
            body = json.dumps({"meta": {"api-version": "1.1"}, "files": files}).encode()
            return request.reply(200, body, {"Content-Type": "application/vnd.pypi.simple.v1+json"})
        anchors = (
            f'<a href="{url}{f.sha256 and "#sha256=" + f.sha256}"{" data-yanked=y" * f.yanked} '
            f'data-requires-python="{html.escape(f.requires_python)}" '
            f'data-upload-time="{f.uploaded}">{html.escape(url[-30:])}</a>'
            for url, f in links.items()
        )
        page = f"<html><body>{''.join(anchors)}</body></html><!--TIMESTAMP {next(self._counter)}-->"
        return request.reply(200, page.encode(), {"Content-Type": "text/html"})

    def _file(self, request, name):
        file = self.files[name]
        headers = {"ETag": f'"{hashlib.md5(file.data).hexdigest()}"'}
        if request.headers["If-None-Match"] == headers["ETag"]:
            return request.reply(304)
        if span := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers["Range"] or ""):
            if self.refuses_ranges:
                return request.reply(self.refuses_ranges)
            if request.headers["If-Range"] in (None, headers["ETag"]) and not self.ignores_ranges:
                return self._part(request, name, *map(int, span.groups()), headers)
            return request.reply(200, file.data, headers)
        status, start = 200, 0
        if request.headers["If-Range"] == headers["ETag"] and not self.ignores_ranges:
            status, start = 206, int(request.headers["Range"].removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(file.data) - 1}/{len(file.data)}"
            if start >= len(file.data):
                return request.reply(416)
        body, fault = file.data[start:], file.faults.pop(0) if file.faults else ""
        if fault != "stall":  # noted first, or the client could finish before it is
            self.downloads.append((name, start))
        request.reply(status, body[: len(body) // 2] if fault else body, headers, len(body))
        if fault == "stall":
            self.downloads.append((name, start))
            self.closing.wait(120)
        return None

    def _part(self, request, name, first, last, headers):
        file = self.files[name]
        data, body = file.data, file.data[first : last + 1]
        file.data = file.then.pop(0) if file.then else data
        self.parts.append((name, len(body)))
        span = {"Content-Range": f"bytes {first}-{first + len(body) - 1}/{len(data)}"}
        return request.reply(206, body, span | (headers if self.has_etags else {}))

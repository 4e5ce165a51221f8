"""The only index that uv sees: a server on loopback that answers from a catalogue.

uv would follow any link and any address in a wheel's metadata. This way every outside request is
made by `net.Client`, with pip's settings and a source's guards, and no credential reaches uv.
It also lets a page of links, a folder or a stored report stand in for an index.
"""

import hashlib
import json
import secrets
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import quote, unquote

from packaging.version import Version

from sizetrack.errors import SizetrackError
from sizetrack.model.outline import Outline
from sizetrack.remote.footprint.catalogue import Catalogue, Edition
from sizetrack.remote.footprint.requirements import Need
from sizetrack.remote.outlines import OutlineReader

NO_PYTHON = ">=99"

_MOST_PACKAGES = 2000


class Gateway:
    """The root package has one version, whatever the catalogue says."""

    def __init__(
        self,
        name: str,
        version: Version,
        root: Outline,
        catalogue: Catalogue,
        reader: OutlineReader,
    ) -> None:
        self.name, self.version, self.catalogue = name, version, catalogue
        self.offered: dict[str, dict[Version, Edition]] = {}
        self.failure: Exception | None = None
        self._reader = reader
        self._outlines: dict[tuple[str, Version], Outline] = {(name, version): root}
        self._secret = secrets.token_hex(16)

    def __enter__(self) -> "Gateway":
        answer = self._answer

        class _Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, body = answer(self.path)
                with suppress(ConnectionError):
                    self.send_response(status)
                    self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                """Requests are not worth a line each."""

        self._server = _Server(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/{self._secret}/"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def outline(self, package: str, version: Version) -> Outline | None:
        """None for a release that has only its source."""
        if (package, version) not in self._outlines:
            edition = self.offered[package][version]
            if not edition.is_wheel:
                return None
            self._outlines[package, version] = self._reader.read(edition.offer)
        return self._outlines[package, version]

    def _answer(self, path: str) -> tuple[int, bytes]:
        secret, _, rest = unquote(path).lstrip("/").partition("/")
        package, _, filename = rest.partition("/")
        if not secrets.compare_digest(secret.encode(), self._secret.encode()):
            return 404, b""
        try:
            if filename:
                return 200, self._metadata(package, Version(filename.split("-")[1]))
            return 200, self._listing(package)
        except Exception as error:
            self.failure = self.failure or error
            return 400, b""  # after a 404, uv would go on to other versions and seem to succeed

    def _listing(self, package: str) -> bytes:
        """The catalogue has picked the wheels, so each is listed as one that fits everywhere."""
        if package == self.name:
            versions = [self.version]
        elif len(self.offered) < _MOST_PACKAGES:
            self.offered[package] = self.catalogue.editions(package)
            versions = list(self.offered[package])
        else:
            raise SizetrackError(f"It needs more packages than the limit of {_MOST_PACKAGES:,}.")
        names = (f"{package.replace('-', '_')}-{v}-py3-none-any.whl" for v in versions)
        files = [_link(name) for name in names]
        page = {"meta": {"api-version": "1.0"}, "name": package, "files": files}
        return json.dumps(page).encode()

    def _metadata(self, package: str, version: Version) -> bytes:
        lines = ["Metadata-Version: 2.1", f"Name: {package}", f"Version: {version}"]
        if outline := self.outline(package, version):
            needs = [
                need for need in map(Need.of, outline.requirements) if need.versions is not None
            ]
            self.catalogue.pins.update((need.name, pin) for need in needs if (pin := need.pin))
            lines += [f"Requires-Dist: {need.line}" for need in needs]
            lines += [f"Provides-Extra: {extra}" for extra in outline.extras or ()]
            if package != self.name and not self.catalogue.target.meets(outline.requires_python):
                lines.append(f"Requires-Python: {NO_PYTHON}")  # uv would ignore an upper bound
        return "\n".join([*lines, ""]).encode()


def _link(filename: str) -> dict[str, object]:
    """Without a hash uv would ask for the wheel itself, and it takes equal hashes for one wheel."""
    hashes = {"sha256": hashlib.sha256(filename.encode()).hexdigest()}
    return {"filename": filename, "url": quote(filename), "hashes": hashes, "core-metadata": True}


class _Server(ThreadingTCPServer):
    """No `HTTPServer`, which looks up its own name: on macOS that can take 35 s."""

    daemon_threads = True
    request_queue_size = 64
    block_on_close = False  # uv looks ahead at versions that it may never need

"""Turn what was typed as FILE into a report: a path, a URL, or a report saved as JSON."""

import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from sizetrack.cli.progress import ProgressBar
from sizetrack.errors import FetchError, SizetrackError, UnreadableError
from sizetrack.measure.report import Report
from sizetrack.measure.saved import load_report
from sizetrack.net.addresses import is_url
from sizetrack.text import clean

_JSON_STARTS = (b"{", b"\xef\xbb\xbf{", b"\xff\xfe{", b"\xfe\xff\0{")


def read_report(name: str, signatures: str, trials: bool = False) -> Report:
    path = Path(name)
    with ProgressBar() as bar:
        if not (is_url(name) or name == "-" or path.is_fifo()):
            return _read_file(path, path.name, signatures, trials, bar)
        with tempfile.TemporaryDirectory(prefix="sizetrack-") as folder:
            copy = Path(folder, "download")
            filename = _fetch(name, copy, bar) if is_url(name) else _drain(name, copy)
            return _read_file(copy, filename, signatures, trials, bar)


def read_signatures(path: str | None) -> str:
    try:
        return Path(path).read_text("utf-8") if path else ""
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "it is not UTF-8")
        raise SizetrackError(f"Cannot read the signatures in {path}: {reason}.") from error


def _read_file(
    path: Path, filename: str, signatures: str, trials: bool, bar: ProgressBar
) -> Report:
    try:
        with path.open("rb") as file:
            head = file.read(64)
            saved = head + file.read() if head.lstrip().startswith(_JSON_STARTS) else None
    except OSError as error:
        raise UnreadableError(f"Cannot open {clean(str(path))}: {error.strerror}.") from error
    if saved is not None:
        try:
            return load_report(saved)
        except UnreadableError as error:
            raise UnreadableError(f"{clean(filename)}: {error}") from error
    from sizetrack.measure.build import measure_file

    return measure_file(
        path,
        filename=filename,
        signatures=signatures,
        trials=trials,
        progress=lambda share: bar.update(f"Measuring {filename}", share),
    )


def _drain(name: str, copy: Path) -> str:
    with copy.open("wb") as target, sys.stdin.buffer if name == "-" else open(name, "rb") as source:
        shutil.copyfileobj(source, target)
    return "stdin"


def _fetch(url: str, copy: Path, bar: ProgressBar) -> str:
    from sizetrack.net.client import Client
    from sizetrack.net.download import check_hash, download

    def progress(done: int, total: int | None) -> None:
        bar.update(f"Downloading {filename}", done / total if total else 0)

    try:
        with Client(url) as client:
            parts = urlsplit(url)
            filename = unquote(parts.path.rstrip("/").rpartition("/")[2]) or "download"
            download(client, url, copy, None, progress)
        check_hash(copy, filename, dict(parse_qsl(parts.fragment)))
    except FetchError as error:
        raise UnreadableError(str(error)) from error
    return filename

"""What a package says of itself once it is slimmed: its RECORD, its build tag, and our own file."""

import base64
import csv
import hashlib
import io
import re
from collections.abc import Iterable, Mapping

import msgspec

from sizetrack.errors import MalformedError
from sizetrack.model.gpus.keeping import Keeping

MARK = "sizetrack-slim.json"

_OUR_TAG = re.compile(r"slim\w*$")


class SlimMark(msgspec.Struct):
    kept: list[str]
    originals: dict[str, str]  # the SHA-256 of the wheel, or of each library that changed in place


def new_mark(earlier: bytes | None, keeping: Keeping, originals: Mapping[str, str]) -> bytes:
    """After several slimmings, it still has the hashes of what was published."""
    try:
        known = msgspec.json.decode(earlier, type=SlimMark).originals if earlier else {}
    except msgspec.DecodeError as error:
        raise MalformedError(f"its {MARK} is damaged") from error
    has_wheel = any(name.endswith(".whl") for name in known)
    hashes = known if has_wheel else {**originals, **known}
    mark = SlimMark([arch.name for arch in sorted(keeping.archs)], dict(sorted(hashes.items())))
    return msgspec.json.format(msgspec.json.encode(mark)) + b"\n"


def entry_of(chunks: Iterable[bytes]) -> list[str]:
    """A file's hash and size, as RECORD has them."""
    digest, size = hashlib.sha256(), 0
    for chunk in chunks:
        digest.update(chunk)
        size += len(chunk)
    return [f"sha256={base64.urlsafe_b64encode(digest.digest()).rstrip(b'=').decode()}", str(size)]


def read_record(data: bytes) -> list[list[str]]:
    try:
        return [row for row in csv.reader(io.StringIO(data.decode(), newline="")) if row]
    except (UnicodeError, csv.Error) as error:
        raise MalformedError("its RECORD cannot be read") from error


def updated_record(data: bytes, entries: Mapping[str, list[str]]) -> bytes:
    rows = {path: rest for path, *rest in read_record(data)} | dict(entries)
    text = io.StringIO()
    ending = "\r\n" if b"\r\n" in data else "\n"
    csv.writer(text, lineterminator=ending).writerows([path, *rest] for path, rest in rows.items())
    return text.getvalue().encode()


def tagged(filename: str, keeping: Keeping) -> tuple[str, str]:
    """A wheel's new name, and the build tag in it. No pin looks at that, and pip prefers it."""
    name, version, *rest = filename.split("-")
    has_tag = len(rest) > 3 and rest[0][:1].isdigit()
    archs = (f"{a.number}{a.suffix}{'ptx' * a.is_ptx}" for a in sorted(keeping.archs))
    tag = f"{_OUR_TAG.sub('', rest.pop(0)) if has_tag else 0}slim{'_'.join(archs)}"
    return "-".join([name, version, tag, *rest]), tag


def with_build_tag(wheel_file: bytes, tag: str) -> bytes:
    lines = [line for line in wheel_file.splitlines() if line and not line.startswith(b"Build:")]
    return b"\n".join([*lines, f"Build: {tag}".encode(), b""])

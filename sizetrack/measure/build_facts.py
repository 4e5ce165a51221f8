"""The version, commit and dependencies of a build, read as text from a few known files."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sizetrack.model.report import BuildFacts
from sizetrack.text import clean

if TYPE_CHECKING:
    from packaging.metadata import RawMetadata

MAX_TEXT_BYTES, MAX_METADATA_BYTES = 2**20, 2**24

_LONGEST_MARKER = 2000
_WANTED = re.compile(
    r"(?:(?:lib/python[^/]+|Lib)/site-packages/)?[^/]+/"
    r"(?:_?version\.py|COMMIT_HASH|GIT_COMMIT|build-hash|build-version|\.data/_wheel\.json)"
    r"|[^/]+\.dist-info/(?:METADATA|WHEEL)|info/index\.json"
)
_ASSIGNMENT = re.compile(
    r"""^(\w{1,40})[ \t]*(?::[^=\n]{1,80})?=[ \t]*(?:['"]([\w.+-]{1,100})['"]|(None))[ \t\r]*$""",
    re.MULTILINE,
)
_COMMIT = re.compile(r"[0-9a-f]{7,40}\b")
_COMMIT_IN_VERSION = re.compile(r"[+.]g(?:it)?([0-9a-f]{7,40})\b")
_COMMIT_NAMES = ("git_version", "git_revision", "_git_hash", "__git_version__")


def is_wanted(path: str, size: int) -> bool:
    most = MAX_METADATA_BYTES if path.endswith("METADATA") else MAX_TEXT_BYTES
    return size <= most and _WANTED.fullmatch(path) is not None


def read_build_facts(texts: Mapping[str, bytes], imported: set[str] | None = None) -> BuildFacts:
    found: dict[str, Any] = {}
    # Package metadata goes first, so that it wins over a version file.
    for path in sorted(texts, key=lambda p: (not p.endswith(("METADATA", "index.json")), p)):
        for key, value in _read(
            path.rpartition("/")[2], texts[path].decode(errors="replace")
        ).items():
            if value:
                found.setdefault(key, value)
    labels = {
        key: clean(str(found.get(key, "")))[:200]
        for key in ("name", "version", "commit", "cuda", "hip", "generator")
    }
    if not labels["commit"] and (match := _COMMIT_IN_VERSION.search(labels["version"])):
        labels["commit"] = match[1]
    return BuildFacts(
        **labels,
        cpu_only=bool(found.get("no_cuda")) and not (labels["cuda"] or labels["hip"]),
        dependencies=[clean(str(item))[:65_536] for item in found.get("dependencies", [])],
        imported=None if imported is None else sorted(imported),
    )


def read_metadata(text: str) -> "RawMetadata":
    from packaging.metadata import parse_email  # slow to import, and few processes need it

    return parse_email(text)[0]


def _is_only_for_extras(requirement: str) -> bool:
    """`sys_platform == "linux" or extra == "gpu"` holds without an extra too."""
    marker = re.sub(r"""'[^']*'|"[^"]*\"""", "''", requirement.partition(";")[2][:_LONGEST_MARKER])
    marker = re.sub(r"\bextra\s*==\s*''", "EXTRA", marker)

    def needs_one(clause: str) -> bool:
        return all("EXTRA" in alternative for alternative in re.split(r"\bor\b", clause))

    while inner := re.search(r"\([^()]*\)", marker):
        marker = marker.replace(inner[0], " EXTRA " if needs_one(inner[0]) else " ")
    return needs_one(marker)


def _read(name: str, text: str) -> dict[str, Any]:
    if name == "METADATA":
        metadata = read_metadata(text)
        required = metadata.get("requires_dist", [])
        return {
            "name": metadata.get("name"),
            "version": metadata.get("version"),
            "dependencies": [item for item in required if not _is_only_for_extras(item)],
        }
    if name == "WHEEL":
        return {"generator": "".join(re.findall(r"(?m)^Generator: *(.*?)\s*$", text)[:1])}
    if name.endswith(".json"):
        return _read_json(text)
    if name.endswith(".py"):
        values = {key: value for key, value, _ in _ASSIGNMENT.findall(text)}
        commits = (_commit(values.get(key, "")) for key in _COMMIT_NAMES)
        return {
            "version": values.get("__version__"),
            "commit": next(filter(None, commits), ""),
            "cuda": values.get("cuda"),
            "hip": values.get("hip"),
            "no_cuda": values.get("cuda") == "",
        }
    if name == "build-version":
        return {"version": text.strip().partition("\n")[0]}
    return {"commit": _commit(text)}


def _read_json(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    if not isinstance(document, dict):
        return {}
    found = {key: document.get(key) for key in ("name", "version", "cuda")}
    if str(found["cuda"]).startswith("rocm-"):
        found["hip"] = str(found.pop("cuda")).removeprefix("rocm-")
    depends = document.get("depends")
    return found | {"dependencies": depends if isinstance(depends, list) else []}


def _commit(text: str) -> str:
    match = _COMMIT.match(text.strip())
    return match[0] if match else ""

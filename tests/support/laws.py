"""The laws that hold for any two builds. Each function lists the ways in which its law is broken.

The fourth law, one change and one story, needs builds that differ in a known way.
"""

import re
from collections import Counter, defaultdict

from sizetrack import compare
from sizetrack.model.paths import short_name

_ROLES = {
    "debug_info": {"debug"},
    "symbol_tables": {"symtab", "dynsym"},
    "host_code": {"host"},
    "gpu_code": {"gpu"},
    "gpu_compression": {"gpu"},
}
_FILE_NAME = re.compile(r"[\w./+-]+\.(?:so|pyd|dylib|dll)(?:\.[0-9]+)*")


def broken_laws(old, new):
    forth, back = compare(old, new, most_rows=0), compare(new, old, most_rows=0)
    found = list(_asymmetries(forth, back))
    for comparison, before, after in ((forth, old, new), (back, new, old)):
        found += _wrong_sums(comparison, before, after)
        found += _oversized(comparison, before, after)
        found += _false_absences(comparison, before, after)
        found += _shared_names(comparison, before, after)
    return found


def _wrong_sums(comparison, old, new):
    for size in ("installed", "download"):
        change = getattr(new, f"{size}_bytes") - getattr(old, f"{size}_bytes")
        if sum(cause.delta(size) for cause in comparison.causes) != change:
            yield f"1: the {size} causes do not sum to {change}"


def _asymmetries(forth, back):
    def opposite(kind):
        stem, _, way = kind.rpartition("_")
        return {"added": f"{stem}_removed", "removed": f"{stem}_added"}.get(way, kind)

    ours = {(c.kind, c.subject, c.installed_delta, c.download_delta) for c in forth.causes}
    theirs = {
        (opposite(c.kind), c.subject, -c.installed_delta, -c.download_delta) for c in back.causes
    }
    return (f"2: {cause} has no mirror image" for cause in sorted(ours ^ theirs))


def _oversized(comparison, old, new):
    for cause in comparison.causes:
        holder = new if cause.installed_delta > 0 else old
        if abs(cause.installed_delta) > _stored_bytes(cause, holder):
            yield f"3: {cause.kind} {cause.subject} is larger than its bytes"


def _stored_bytes(cause, report):
    cells = [cell for binary in report.binaries for cell in binary.cells]
    if cause.kind in _ROLES:
        return sum(cell.bytes for cell in cells if cell.role in _ROLES[cause.kind])
    if cause.kind.startswith("arch_"):
        return sum(cell.bytes for cell in cells if cell.arch == cause.subject)
    if cause.kind.startswith("component_"):
        hosts = [b for b in report.binaries if b.facts.bundled == cause.subject]
        linked = [c for b in report.binaries if b not in hosts for c in b.cells]
        return sum(b.bytes for b in hosts) + sum(
            cell.bytes for cell in linked if cell.component == cause.subject
        )
    if cause.kind == "gpu_debug_info":
        return sum(cell.bytes for cell in cells if cell.debug_bytes)
    if cause.kind == "padding":
        sections = [row for binary in report.binaries for row in binary.sections.items()]
        return sum(size.bytes for name, size in sections if name.endswith("[padding]"))
    if cause.kind == "archive_compression":
        return 0
    files = {file.path: file.bytes for file in (*report.binaries, *(report.files or ()))}
    return files.get(cause.subject, report.installed_bytes)


def _false_absences(comparison, old, new):
    """What is said to have come or gone, with no place named, is absent from the other build."""
    for cause in comparison.causes:
        if not cause.kind.endswith(("_added", "_removed")):
            continue
        other = old if cause.kind.endswith("_added") else new
        if cause.kind.startswith("file_"):
            present = cause.subject in {f.path for f in (*other.binaries, *(other.files or ()))}
        elif cause.kind.startswith("arch_"):
            said = rf"(?:[Tt]he new|[Dd]ropping) [^.]*?\b{cause.subject}\b[\w ,]*? (?:added|saved)"
            claims = re.findall(said, f"{comparison.summary} {cause.text}")
            present = cause.subject in other.gpu_archs and any(" from " not in c for c in claims)
        else:
            everywhere = re.search(r"bundled|out of the build", cause.text)
            present = everywhere and any(cause.subject in b.components for b in other.binaries)
        if present:
            yield f"5: {cause.subject} is in the other build: {cause.text}"


def _shared_names(comparison, old, new):
    labels = Counter((cause.kind, cause.label) for cause in comparison.causes)
    yield from (f"6: two causes are {label}" for label, count in labels.items() if count > 1)
    texts = " ".join([comparison.summary, *(cause.text for cause in comparison.causes)])
    for report in (old, new):
        endings = defaultdict(set)
        for binary in report.binaries:
            folders = binary.path.split("/")[:-1]
            for start in range(1, len(folders) + 1):
                endings["/".join([*folders[start:], binary.name])].add(binary.path)
                endings["/".join([*folders[start:], short_name(binary.path)])].add(binary.path)
        paths = {binary.path for binary in (*old.binaries, *new.binaries)}
        for name in set(_FILE_NAME.findall(texts)) - paths:
            if len(endings[name]) > 1 and sum(p.endswith(f"/{name}") for p in endings[name]) != 1:
                yield f"6: {name} could be any of {sorted(endings[name])}"

"""Take the footprint of one wheel."""

from collections import deque
from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from sizetrack.errors import SizetrackError
from sizetrack.model.footprint import Footprint, Package
from sizetrack.model.outline import Outline
from sizetrack.remote.footprint.catalogue import Catalogue
from sizetrack.remote.footprint.gateway import Gateway
from sizetrack.remote.footprint.requirements import Need
from sizetrack.remote.footprint.resolver import resolve
from sizetrack.remote.outlines import OutlineReader
from sizetrack.text import join_words, package_in

_MOST_FILES = 10
_LARGE_SHARE = 0.05
_NO_WHEEL = "it has no wheel for this target, and would be built from source"
_NO_INDEX = "no version was chosen for it: an address or a path in a requirement is not followed"


def take_footprint(
    root: Outline, catalogue: Catalogue, reader: OutlineReader, extras: Collection[str] = ()
) -> Footprint:
    name, version = _identity(root)
    extras = _checked_extras(root, extras)
    with Gateway(name, version, root, catalogue, reader) as gateway:
        versions = resolve(gateway, extras) if root.requirements else {name: version}
        outlines = {package: gateway.outline(package, v) for package, v in versions.items()}
    parents = _parents(name, extras, outlines, catalogue.target.markers)
    packages = []
    for package, parent in parents.items():
        if outline := outlines.get(package):
            packages.append(_measured(package, versions[package], parent, outline))
        else:
            reason = _NO_WHEEL if package in versions else _NO_INDEX
            known = str(versions.get(package, ""))
            packages.append(Package(package, known, required_by=parent, unmeasured=reason))
    today = datetime.now(UTC).date()
    return Footprint(
        download_bytes=sum(package.download_bytes for package in packages),
        installed_bytes=sum(package.installed_bytes for package in packages),
        complete=not any(package.unmeasured for package in packages),
        python=catalogue.target.python,
        platform=catalogue.target.platform,
        as_of=min(catalogue.as_of or today, today),
        packages=packages,
        notes=_notes(packages, gateway, (catalogue.as_of or today) < today),
    )


def _identity(root: Outline) -> tuple[str, Version]:
    parts = root.filename.split("-")
    if root.filename.endswith(".whl") and len(parts) >= 5:
        name, version = package_in(root.filename), parts[1]
    else:
        name, version = root.facts.name, root.facts.version
    try:
        return canonicalize_name(name, validate=True), Version(version)
    except (InvalidVersion, ValueError):
        raise SizetrackError(
            f"{root.filename} has no footprint: it is not a wheel with a name and a version."
        ) from None


def _checked_extras(root: Outline, extras: Collection[str]) -> set[str]:
    """pip only warns of a mistyped extra; here it would give a footprint that is too small."""
    wanted = {str(canonicalize_name(extra)) for extra in extras}
    offered = {str(canonicalize_name(extra)) for extra in root.extras or ()}
    if wanted and root.extras is None:
        raise SizetrackError(f"A report does not say what the extras of {root.filename} need.")
    if unknown := wanted - offered:
        others = f"it has {join_words(sorted(offered), most=20)}" if offered else "it has none"
        raise SizetrackError(f"{root.filename} has no extra {min(unknown)}; {others}.")
    return wanted


def _parents(
    root: str, extras: set[str], outlines: Mapping[str, Outline | None], markers: dict[str, str]
) -> dict[str, str]:
    """Each package, with the first that needs it in a walk from the root."""
    parents, seen = {root: ""}, set()
    queue = deque((root, extra) for extra in ("", *sorted(extras)))
    while queue:
        package, extra = step = queue.popleft()
        outline = outlines.get(package)
        if step in seen or outline is None:
            continue
        seen.add(step)
        for need in map(Need.of, outline.requirements):
            if need.applies(markers, extra):
                parents.setdefault(need.name, package)
                queue += ((need.name, each) for each in ("", *sorted(need.extras)))
    return parents | {package: root for package in outlines if package not in parents}


def _measured(name: str, version: Version, parent: str, outline: Outline) -> Package:
    largest = sorted(outline.files, key=lambda file: -file.bytes)[:_MOST_FILES]
    floor = outline.installed_bytes * _LARGE_SHARE
    return Package(
        name,
        str(version),
        outline.download_bytes,
        outline.installed_bytes,
        outline.filename,
        parent,
        large_files={file.path: file.bytes for file in largest if file.bytes >= floor},
    )


def _notes(packages: list[Package], gateway: Gateway, is_past: bool) -> list[str]:
    notes = [f"{p.name} is unmeasured: {p.unmeasured}." for p in packages if p.unmeasured]
    as_of = gateway.catalogue.as_of
    days = {
        package.name: gateway.offered[package.name][Version(package.version)].day
        for package in packages[1:]
        if package.version
    }
    if is_past and (undated := [name for name, day in days.items() if day is None]):
        notes.append(f"The index gives no dates for {join_words(undated)}, so today's were taken.")
    if late := [name for name, day in days.items() if day and as_of and day > as_of]:
        notes.append(f"The pinned version of {join_words(late)} was uploaded after {as_of}.")
    return notes

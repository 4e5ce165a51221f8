"""Findings about whole files and libraries: those that came or went, copies, and other files."""

from collections import Counter

from sizetrack.explain.causes.files import CONTENTS
from sizetrack.explain.findings.moves import likely_homes, providers
from sizetrack.explain.ledger import Account
from sizetrack.explain.theme import MOSTLY, NOTABLE, Theme
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding
from sizetrack.model.file_types import suffix_of
from sizetrack.model.paths import TOP_LEVEL, python_of, stable_path
from sizetrack.model.purposes import (
    BUILT_DOCS,
    GENERATED,
    HEADERS,
    SOURCES,
    TESTS,
    is_spare,
    load_purposes,
    purpose_of,
)
from sizetrack.model.report import is_library
from sizetrack.model.siblings import Family
from sizetrack.text import common_start, natural_key

_MOST_NAMED = 3
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def duplicates(theme: Theme) -> list[Finding]:
    short = theme.context.names.short
    entries = sorted(theme.account.entries, key=lambda entry: -abs(entry.change[theme.size]))
    twins = theme.share(lambda entry: entry.copy and entry.copy.is_twin)
    originals = list(dict.fromkeys(short(e.copy.original.path) for e in entries if e.copy))
    if len(entries) == 1:
        path = short(entries[0].where)
        what = forms.ONE_COPY(path=path, is_twin=bool(twins), original=originals[0])
    elif twins >= MOSTLY:
        what = forms.TWINS(count=len(entries), originals=originals)
    else:
        what = forms.SOME_COPIES(count=len(entries), are_identical=not twins, originals=originals)
    found = [forms.COPIES(is_added=theme.delta > 0, what=what, delta=theme.delta)]
    return [*found, forms.WHAT_A_TWIN_IS()] if twins > NOTABLE else found


def components(theme: Theme) -> list[Finding]:
    names = [
        _with_bytes(theme, a.subject, a, forms.AT_LEAST() if _is_floor(theme, a.subject) else None)
        for a in theme.accounts
    ]
    is_bundled, ways = not any(group.paired for group in theme.account.groups), _ways(theme)
    if theme.arrived:
        instead = forms.IN_PLACE_OF(ways=ways) if ways else None
        if is_bundled:
            return [forms.BUNDLED(names=names, instead=instead)]
        return [forms.LINKED_IN(names=names, place=theme.place, instead=instead)]
    if ways:
        place = forms.THE_BUILD() if is_bundled else theme.place
        return [forms.MOVED_OUT(names=names, place=place, ways=ways)]
    if is_bundled:
        return [forms.NO_LONGER_BUNDLED(names=names)]
    return [forms.LEFT(names=names, place=theme.place)]


def files(theme: Theme) -> list[Finding]:
    if abs(theme.accounts[0].change[theme.size]) < abs(theme.delta) * 2 * NOTABLE:
        paths = _paths(theme.account)
        every = _with_bytes(theme, forms.FILES(count=len(paths), is_one=False), theme.account)
        largest = theme.context.names.short(paths[0])
        return [forms.MANY_FILES(what=every, arrived=theme.arrived, largest=largest)]
    named = [
        account
        for account in theme.accounts[:_MOST_NAMED]
        if account is theme.accounts[0]
        or abs(account.change[theme.size]) >= abs(theme.delta) * NOTABLE
    ]
    what = [_files_of(theme, account) for account in named]
    rest = Account(theme.kind, "", [e for a in theme.accounts[len(named) :] for e in a.entries])
    if abs(rest.change[theme.size]) >= abs(theme.delta) * NOTABLE:
        count = len(_paths(rest))
        what.append(_with_bytes(theme, forms.OTHER_FILES(count=count, is_one=count == 1), rest))
    is_one = len(what) == 1 and len(_paths(named[0])) == 1
    ways = [] if likely_homes(theme) else _ways(theme)
    if ways and not theme.arrived:
        lead = forms.FILES_MOVED_OUT(what=what, is_one=is_one, ways=ways)
    else:
        instead = forms.IN_PLACE_OF(ways=ways) if ways else None
        lead = forms.CAME_OR_WENT(what=what, is_one=is_one, arrived=theme.arrived, instead=instead)
    return [lead, *_contents(theme), *_packed_elsewhere(theme)]


def other_files(theme: Theme) -> list[Finding]:
    short = theme.context.names.short
    path, share = theme.by(lambda entry: entry.where)[0]
    if not _is_folder(path) and abs(share - 1) <= NOTABLE / 2:
        return [forms.GREW(what=short(path), delta=share * theme.delta)]
    named = theme.subjects[:_MOST_NAMED]
    kinds = [_kind_of_files(subject) for subject in named if not _is_folder(subject)]
    if folders := [subject for subject in named if _is_folder(subject)]:
        kinds.append(files_in(folders))
    is_led = share >= MOSTLY and path not in theme.subjects
    leader = forms.LED_BY(name=short(path)) if is_led else None
    has_more = len(theme.subjects) > _MOST_NAMED
    return [forms.KINDS_GREW(kinds=kinds, has_more=has_more, delta=theme.delta, leader=leader)]


def files_in(folders: list[str]) -> Finding:
    return forms.FILES_IN(folders=[forms.TOP_FOLDER() if f == TOP_LEVEL else f for f in folders])


def _is_floor(theme: Theme, library: str) -> bool:
    sides = (group.new if theme.arrived else group.old for group in theme.account.groups)
    return any(library in binary.partly_named for side in sides for binary in side)


def _ways(theme: Theme) -> list[Finding]:
    return [
        forms.SEVERAL_WAYS(is_library=way != "dependency")
        if len(theme.accounts) > 1
        else forms.ONE_WAY(is_library=way != "dependency", name=name)
        for way, name in providers(theme).items()
    ]


def _with_bytes(
    theme: Theme, what: object, account: Account, remark: Finding | None = None
) -> Finding:
    return forms.WITH_BYTES(what=what, delta=account.change[theme.size], remark=remark)


def _paths(account: Account) -> list[str]:
    return [path for path, _ in account.by(lambda entry: entry.where, "installed")]


def _files_of(theme: Theme, account: Account) -> Finding:
    """The files of one cause, with their bytes."""
    names, paths, remark = theme.context.names, _paths(account), None
    family, *other_families = {names.family_of(path) for path in paths}
    are_builds = (
        family and len({(stable_path(b.path), python_of(b.path)) for b in family.members}) > 1
    )
    if family and are_builds and not other_families and (len(paths) == 1 or "*" in account.subject):
        return _with_bytes(theme, _siblings(family, paths), account)
    if len(paths) <= 2:
        purpose = purpose_of(paths[0])[0]
        if account.subject == GENERATED:
            remark = forms.IS_GENERATED()
        elif len(paths) == 1 and is_spare(paths[0]):
            remark = forms.AMONG(purpose=load_purposes()[purpose].one)
        return _with_bytes(theme, [*map(names.short, paths)], account, remark)
    what = forms.COUNTED(count=len(paths), what=_kind_of_files(account.subject))
    if not _is_folder(account.subject) and (folder := _common_folder(paths)).count("/") > 1:
        what = forms.IN_FOLDER(what=what, folder=folder)
    largest, size = account.by(lambda entry: entry.where, theme.size)[0]
    if abs(size) >= abs(account.change[theme.size]) * MOSTLY:
        remark = forms.MOSTLY_OF(is_all=False, names=names.short(largest))
    elif account.subject in (GENERATED, SOURCES, TESTS) or _is_folder(account.subject):
        remark = _suffixes(account)
    return _with_bytes(theme, what, account, remark)


def _siblings(family: Family, paths: list[str]) -> Finding:
    ours = [family.label_of(b) for b in family.members if b.path in paths]
    theirs = [family.label_of(b) for b in family.members if b.path not in paths]
    shared = set.intersection(*(set(label.split()) for label in ours))
    shared -= {word for label in theirs for word in label.split()}
    if len(ours) > 1 and shared and theirs:
        label = " ".join(sorted(shared))
        return forms.LIKE_BUILDS_OF(count=len(ours), label=label, family=family.name)
    return forms.BUILDS_OF(labels=sorted(ours, key=natural_key), family=family.name)


def _kind_of_files(subject: str) -> Finding | str:
    """A folder or a type."""
    if _is_folder(subject):
        return files_in([subject])
    return {
        TESTS: forms.TEST_FILES(),
        HEADERS: forms.HEADER_FILES(),
        BUILT_DOCS: forms.BUILT_DOCS(),
    }.get(subject, subject)


def _is_folder(subject: str) -> bool:
    return subject.endswith("/") or subject == TOP_LEVEL


def _common_folder(paths: list[str]) -> str:
    return "".join(f"{name}/" for name in common_start(path.split("/")[:-1] for path in paths))


def _suffixes(account: Account) -> Finding | None:
    """The one or two suffixes that make up most of the bytes."""
    sizes: Counter[str] = Counter()
    for entry in account.entries:
        sizes[suffix_of(entry.where)] += abs(entry.change.installed)
    whole = sizes.total()
    main = [
        (s, size) for s, size in sizes.most_common(2) if s.isalpha() and size >= whole * NOTABLE
    ]
    covered = sum(size for _, size in main)
    if not main or covered < whole * MOSTLY:
        return None
    return forms.MOSTLY_OF(is_all=covered == whole, names=[f".{suffix}" for suffix, _ in main])


def _packed_elsewhere(theme: Theme) -> list[Finding]:
    """`model.json` against `model.json.gz`."""
    others = {file.path for file in theme.lacking.report.files or ()}
    share = theme.share(lambda entry: any(entry.where + end in others for end in _PACKED))
    return [forms.SHIPPED_COMPRESSED(arrived=theme.arrived)] if share >= MOSTLY else []


def _contents(theme: Theme) -> list[Finding]:
    """What the binaries that came or went hold: linked-in libraries, or else kinds of bytes."""
    bundled = {binary.facts.bundled for binary in theme.binaries}
    libraries = [
        (name, share)
        for name, share in theme.by(lambda entry: entry.component)
        if name and is_library(name) and name not in bundled and share >= 2 * NOTABLE
    ]
    kinds = [
        (name, share)
        for name, share in theme.by(lambda entry: entry.note)
        if name in CONTENTS.values() and share >= MOSTLY / 2
    ]
    parts = [
        forms.BYTES_OF(delta=share * theme.delta, name=name, is_floor=_is_floor(theme, name))
        for name, share in libraries or kinds
    ]
    return [forms.INCLUDES(parts=parts, size=None)] if parts else []

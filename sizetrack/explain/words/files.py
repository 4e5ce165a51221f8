"""Sentences about whole files and libraries: those that came or went, copies, and other files."""

import re
from collections import Counter

from sizetrack.explain.causes.files import CONTENTS, IDENTICAL, TWIN
from sizetrack.explain.file_types import GENERATED, HEADERS, SOURCES, TESTS, suffix_of
from sizetrack.explain.ledger import Account
from sizetrack.explain.pairing.siblings import Family
from sizetrack.explain.words.theme import MOSTLY, NOTABLE, Theme
from sizetrack.measure.paths import TOP_LEVEL
from sizetrack.measure.report import is_library
from sizetrack.sizes import format_delta, format_size
from sizetrack.text import common_start, count_of, join_words, natural_key

_MOST_NAMED = 3
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_PLURALS = {"needed library": "needed libraries", "dependency": "dependencies"}


def duplicates(theme: Theme) -> list[str]:
    short = theme.context.names.short
    entries = sorted(theme.account.entries, key=lambda entry: -abs(entry.change[theme.size]))
    twins = theme.share(lambda entry: entry.note.startswith(TWIN))
    originals = [short(e.note.removeprefix(TWIN).removeprefix(IDENTICAL)) for e in entries]
    if len(entries) == 1:
        copy = "a twin" if twins else "an identical copy"
        what = f"{short(entries[0].where)}, {copy} of {originals[0]},"
    else:
        copies = "twins" if twins >= MOSTLY else "copies" if twins else "identical copies"
        what = f"{len(entries):,} {copies} of {join_words(dict.fromkeys(originals), most=3)}"
    sentences = [f"{what} {theme.added}" if theme.delta > 0 else f"Removing {what} {theme.added}"]
    if twins > NOTABLE:
        sentences.append("A twin ships the same code twice, differing only by patchelf or strip")
    return sentences


def components(theme: Theme) -> list[str]:
    names = join_words(theme.with_amount(account.subject, account) for account in theme.accounts)
    was = "were" if len(theme.accounts) > 1 else "was"
    bundled = not any(group.paired for group in theme.account.groups)
    move = _move(theme)
    if theme.arrived:
        how = "bundled" if bundled else f"linked into {theme.places}"
        return [f"{names} {was} {how}" + (f" in place of {move}" if move else "")]
    if move:
        return [f"{names} moved out of {'the build' if bundled else theme.places} to become {move}"]
    if bundled:
        return [f"{names} {'are' if len(theme.accounts) > 1 else 'is'} no longer bundled"]
    return [f"{names} left {theme.places}"]


def files(theme: Theme) -> list[str]:
    if abs(theme.accounts[0].change[theme.size]) < abs(theme.delta) * 2 * NOTABLE:
        paths = _paths(theme.account)
        what = theme.with_amount(f"{len(paths):,} files", theme.account)
        verb = "added" if theme.arrived else "removed"
        return [f"{what} were {verb}, the largest {theme.context.names.short(paths[0])}"]
    named = [
        account
        for account in theme.accounts[:_MOST_NAMED]
        if account is theme.accounts[0]
        or abs(account.change[theme.size]) >= abs(theme.delta) * NOTABLE
    ]
    phrases = [_phrase(theme, account) for account in named]
    rest = Account(theme.kind, "", [e for a in theme.accounts[len(named) :] for e in a.entries])
    if abs(rest.change[theme.size]) >= abs(theme.delta) * NOTABLE:
        phrases.append(theme.with_amount(count_of(len(_paths(rest)), "other file"), rest))
    several = len(phrases) > 1 or len(_paths(named[0])) > 1
    verb = f"{'were' if several else 'was'} {'added' if theme.arrived else 'removed'}"
    if (move := _move(theme)) and not likely_homes(theme):
        verb = f"{verb} in place of {move}" if theme.arrived else f"moved out to become {move}"
    return [f"{join_words(phrases)} {verb}", *_contents(theme), *_packed_elsewhere(theme)]


def other_files(theme: Theme) -> list[str]:
    path, share = theme.by(lambda entry: entry.where)[0]
    if not path.endswith("/") and path != TOP_LEVEL and abs(share - 1) <= NOTABLE / 2:
        size = format_size(abs(share * theme.delta))
        verb = "grew" if theme.delta > 0 else "shrank"
        return [f"{theme.context.names.short(path)} {verb} by {size}"]
    named = theme.subjects[:_MOST_NAMED]
    kinds = [_some(subject) for subject in named if not _is_folder(subject)]
    if folders := [_some(s).removeprefix("files in ") for s in named if _is_folder(s)]:
        kinds.append(f"files in {join_words(folders)}")
    others = ", among others," if len(theme.subjects) > _MOST_NAMED else ""
    sentence = f"The {join_words(kinds)}{others} {theme.grew}"
    if share >= MOSTLY and path not in theme.subjects:
        sentence += f", led by {theme.context.names.short(path)}"
    return [sentence]


def providers(theme: Theme) -> dict[str, str]:
    """What stands in for all of these bytes in the build that lacks them."""
    if not theme.kind.startswith(("component_", "file_")):
        return {}
    first, *others = (theme.lacking.providers_of(subject) for subject in theme.subjects)
    return {way: name for way, name in first.items() if all(way in other for other in others)}


def _exchanged_dependencies(theme: Theme) -> list[str]:
    """The dependencies of the build that lacks these files, which the other does not have."""
    if not theme.kind.startswith(("component_", "file_")) or "dependency" in providers(theme):
        return []
    return sorted(theme.lacking.dependencies.keys() - theme.having.dependencies.keys())


def likely_homes(theme: Theme) -> list[str]:
    """Those of them that are named after the project, or after the largest of the files."""
    packages = _exchanged_dependencies(theme)
    if not packages:
        return []
    # The top folder bears the project's name, which says nothing of where one file went.
    top, _, below = theme.by(lambda entry: entry.where)[0][0].lower().partition("/")
    words = {word.removeprefix("lib") for word in re.split(r"[/_.-]", below or top)}
    return [
        package
        for package in packages
        if theme.lacking.is_own_package(package)
        or package == top.replace("_", "-")
        or {word.removeprefix("lib") for word in package.split("-")} <= words
    ]


def home_sentence(theme: Theme, packages: list[str]) -> str:
    """Only the dependency's own files could prove a move."""
    which = f"{'dependency' if len(packages) == 1 else 'dependencies'} {join_words(packages)}"
    if theme.arrived:
        return f"Those bytes may have come from the former {which}"
    return f"Those bytes may have moved to the new {which}"


def _move(theme: Theme) -> str:
    ways = providers(theme)
    if len(theme.accounts) > 1:
        return " and ".join(_PLURALS[way] for way in ways)
    return " and ".join(f"a {way} ({name})" for way, name in ways.items())


def _paths(account: Account) -> list[str]:
    return [path for path, _ in account.by(lambda entry: entry.where, "installed")]


def _phrase(theme: Theme, account: Account) -> str:
    """The files of one cause, with their bytes."""
    names, paths = theme.context.names, _paths(account)
    amount = format_delta(account.change[theme.size])
    family, *other_families = {names.family_of(path) for path in paths}
    if family and not other_families and (len(paths) == 1 or "*" in account.subject):
        return _siblings(family, paths, amount)
    if len(paths) <= 2:
        generated = ", generated" if account.subject == GENERATED else ""
        return f"{join_words(map(names.short, paths))} ({amount}{generated})"
    what = f"{len(paths):,} {_some(account.subject)}"
    if not _is_folder(account.subject) and (folder := _common_folder(paths)).count("/") > 1:
        what += f" in {folder}"
    largest, size = account.by(lambda entry: entry.where, theme.size)[0]
    if abs(size) >= abs(account.change[theme.size]) * MOSTLY:
        return f"{what} ({amount}, mostly {names.short(largest)})"
    if account.subject in (GENERATED, SOURCES, TESTS) or _is_folder(account.subject):
        return f"{what} ({amount}{_suffixes(account)})"
    return f"{what} ({amount})"


def _siblings(family: Family, paths: list[str], amount: str) -> str:
    ours = [family.label_of(b) for b in family.members if b.path in paths]
    theirs = [family.label_of(b) for b in family.members if b.path not in paths]
    shared = set.intersection(*(set(label.split()) for label in ours))
    shared -= {word for label in theirs for word in label.split()}
    if len(ours) == 1:
        return f"The {ours[0]} build of {family.name} ({amount})"
    if shared and theirs:
        return f"The {len(ours)} {' '.join(sorted(shared))} builds of {family.name} ({amount})"
    labels = join_words(sorted(ours, key=natural_key), most=5)
    return f"The {labels} builds of {family.name} ({amount})"


def _some(subject: str) -> str:
    """A folder or a type, as a plural: `files in demo/data/`, `headers`."""
    if _is_folder(subject):
        return f"files in {'the top folder' if subject == TOP_LEVEL else subject}"
    return {TESTS: "test files", HEADERS: "header files"}.get(subject, subject)


def _is_folder(subject: str) -> bool:
    return subject.endswith("/") or subject == TOP_LEVEL


def _common_folder(paths: list[str]) -> str:
    return "".join(f"{name}/" for name in common_start(path.split("/")[:-1] for path in paths))


def _suffixes(account: Account) -> str:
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
        return ""
    return f", {'' if covered == whole else 'mostly '}{join_words(f'.{s}' for s, _ in main)}"


def _packed_elsewhere(theme: Theme) -> list[str]:
    """`model.json` against `model.json.gz`."""
    others = {file.path for file in theme.lacking.report.files or ()}
    share = theme.share(lambda entry: any(entry.where + end in others for end in _PACKED))
    if share < MOSTLY:
        return []
    return [f"Files of the same names {'were' if theme.arrived else 'are now'} shipped compressed"]


def _contents(theme: Theme) -> list[str]:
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
        f"{format_size(abs(share * theme.delta))} of {name}" for name, share in libraries or kinds
    ]
    return [f"That includes {join_words(parts)}"] if parts else []

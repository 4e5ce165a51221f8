"""Causes in words. A clause claims no more than the entries of its accounts show."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sizetrack.explain.changes import Outside
from sizetrack.explain.comparison import Kind, Measure
from sizetrack.explain.ledger import Account
from sizetrack.measure.paths import TOP_LEVEL, short_name
from sizetrack.measure.report import OWN, UNKNOWN, is_library
from sizetrack.sizes import format_delta, format_size
from sizetrack.text import count_of, join_words, natural_key, shorten

_LABELS: dict[Kind, str] = {
    "duplicate_files": "Copy: {}",
    "component_added": "{} added",
    "component_removed": "{} removed",
    "file_added": "{} added",
    "file_removed": "{} removed",
    "arch_added": "{} added",
    "arch_removed": "{} dropped",
    "gpu_code": "GPU code {}",
    "gpu_compression": "Fatbin compression",
    "debug_info": "Debug information",
    "symbol_tables": "Symbol tables",
    "host_code": "Host code {}",
    "other_files": "Files in {}",
    "archive_compression": "Archive compression",
    "other": "Other",
}
_NOTABLE_SHARE = 0.2


@dataclass(frozen=True)
class Theme:
    """Accounts of one kind that are told in one clause, in one of the two sizes."""

    accounts: list[Account]
    size: Measure
    outside: tuple[Outside, Outside]
    kept_archs: frozenset[str]  # those that both builds have somewhere

    @cached_property
    def all(self) -> Account:
        entries = [entry for account in self.accounts for entry in account.entries]
        return Account(self.accounts[0].kind, self.accounts[0].subject, entries)

    @cached_property
    def delta(self) -> int:
        return sum(account.delta(self.size) for account in self.accounts)

    @property
    def subjects(self) -> list[str]:
        return [account.subject for account in self.accounts]

    @property
    def amount(self) -> str:
        return format_size(abs(self.delta))

    @property
    def grew(self) -> str:
        return f"{'grew' if self.delta > 0 else 'shrank'} by {self.amount}"

    @property
    def providers(self) -> dict[str, str]:
        """What stands in for the first account's bytes in the build that lacks them."""
        kind, subject = self.accounts[0].kind, self.accounts[0].subject
        if kind not in ("component_added", "component_removed", "file_added", "file_removed"):
            return {}
        return self.outside[kind.endswith("removed")].providers_of(subject)

    @property
    def move(self) -> str:
        if len(self.accounts) > 1:
            return " and ".join(f"{way[:-1]}ies" for way in self.providers)
        return " and ".join(f"a {way} ({name})" for way, name in self.providers.items())

    def places(self) -> str:
        return _places(self.all, self.size)


def _places(account: Account, size: Measure) -> str:
    names = [short_name(path) for path, _ in account.by("where", size)]
    return (
        join_words(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} other binaries"
    )


def label(account: Account) -> str:
    return _LABELS[account.kind].format(shorten(short_name(account.subject), 40)).strip()


def clause(theme: Theme) -> str:
    return _CLAUSES[theme.accounts[0].kind](theme)


def sentence(text: str, paths: list[str]) -> str:
    """Capitalise, unless the text starts with a name such as `cuDNN` or `sm_80`."""
    first = text.partition(" ")[0].rstrip(",")
    plain = first.replace("-", "").isalpha() and first.islower()
    named = first in map(short_name, paths)
    return f"{text[0].upper() if plain and not named else text[0]}{text[1:]}."


def _duplicates(theme: Theme) -> str:
    what = f"identical copies of {count_of(len(theme.accounts), 'file')}"
    if len(theme.accounts) == 1:
        original = theme.all.entries[0].note.removeprefix("same as ")
        what = f"{short_name(theme.subjects[0])}, an identical copy of {short_name(original)},"
    return (
        f"{what} added {theme.amount}"
        if theme.delta > 0
        else f"removing {what} saved {theme.amount}"
    )


def _component(theme: Theme) -> str:
    added = theme.all.kind == "component_added"
    binaries = [binary for group in theme.all.groups for binary in group.side(added)]
    bundled = all(binary.facts.bundled in theme.subjects for binary in binaries)
    names = join_words(f"{a.subject} ({format_delta(a.delta(theme.size))})" for a in theme.accounts)
    was = "were" if len(theme.accounts) > 1 else "was"
    if added:
        how = "bundled" if bundled else f"linked into {theme.places()}"
        return f"{names} {was} {how}" + (f" in place of {theme.move}" if theme.move else "")
    place = "the build" if bundled else theme.places()
    if theme.move:
        return f"{names} moved out of {place} to become {theme.move}"
    return f"{names} {was} removed from {place}"


def _files(theme: Theme) -> str:
    account = theme.all
    added = account.kind == "file_added"
    files = account.by("where", theme.size)
    names = [short_name(path) for path, _ in files]
    if len(files) <= 2:
        what = join_words(names)
    elif len(theme.accounts) == 1:
        what = f"{len(files):,} files in {_folder(account.subject)}"
    elif abs(files[0][1]) >= abs(theme.delta) * _NOTABLE_SHARE:
        what = f"{names[0]} and {len(files) - 1:,} more files"
    else:
        what = f"{len(files):,} files"
    delta = format_delta(theme.delta)
    counted = abs(sum(entry.installed for entry in account.entries if entry.group))
    if counted < sum(binary.bytes for group in account.groups for binary in group.side(added)):
        delta += ", not counting known libraries"
    if theme.move and not added:
        return f"{what} ({delta}) moved out of the build to become {theme.move}"
    instead = f" in place of {theme.move}" if theme.move else ""
    was = "were" if len(files) > 1 else "was"
    return f"{what} ({delta}) {was} {'added' if added else 'removed'}{instead}"


def _arch(theme: Theme) -> str:
    archs = sorted(theme.subjects, key=lambda arch: (arch.startswith("compute"), natural_key(arch)))
    names = join_words(f"{arch} PTX" if arch.startswith("compute") else arch for arch in archs)
    added = theme.all.kind == "arch_added"
    if theme.kept_archs.issuperset(archs):
        verb = "adding" if added else "dropping"
        text = f"{verb} {names} in {theme.places()} {'cost' if added else 'saved'} {theme.amount}"
    else:
        text = (
            f"the new {names} added {theme.amount}"
            if added
            else f"dropping {names} saved {theme.amount}"
        )
    libraries = [row for row in theme.all.by("component", theme.size) if is_library(row[0])]
    share = sum(size for _, size in libraries)
    if not libraries or abs(share) < abs(theme.delta) * _NOTABLE_SHARE:
        return text
    part = "all" if share == theme.delta else format_size(abs(share))
    return f"{text}, {part} of it in {join_words((name for name, _ in libraries), most=5)}"


def _gpu_code(theme: Theme) -> str:
    owners = {
        OWN: "the project's own GPU code",
        UNKNOWN: "GPU code of unknown origin",
        "": "GPU code",
    }
    who = owners.get(theme.subjects[0])
    if who is None:
        binaries = [binary for group in theme.all.groups for binary in group.new]
        bundled = all(binary.facts.bundled in theme.subjects for binary in binaries)
        who = f"{'bundled' if bundled else 'linked-in'} {join_words(theme.subjects)}"
    return f"{who} {theme.grew} on archs that both builds have"


def _gpu_compression(theme: Theme) -> str:
    verb = "added" if theme.delta > 0 else "saved"
    installed = theme.all.delta("installed")
    if theme.size == "download" and (
        installed * theme.delta <= 0 or abs(installed) * 10 < abs(theme.delta)
    ):
        how = "worse" if theme.delta > 0 else "better"
        return f"GPU code that packs {how} in the archive {verb} {theme.amount}"
    note, size = theme.all.by("note", theme.size)[0]
    if note and size / theme.delta > 0.5:
        noted = Account("gpu_compression", "", [e for e in theme.all.entries if e.note == note])
        archs = join_words(sorted({entry.arch for entry in noted.entries}, key=natural_key))
        places = _places(noted, theme.size)
        state = "became compressed" if theme.delta < 0 else "is no longer compressed"
        return f"{_strength(theme)} {verb} {theme.amount} (the {archs} code of {places} {state})"
    return f"{_strength(theme)} {verb} {theme.amount}"


def _strength(theme: Theme) -> str:
    return f"{'weaker' if theme.delta > 0 else 'better'} fatbin compression"


def _host_code(theme: Theme) -> str:
    libraries = [name for name in theme.subjects if name and is_library(name)]
    if libraries:
        return f"the host code of {join_words(libraries)} {theme.grew}"
    return f"host code and data {theme.grew}"


def _other_files(theme: Theme) -> str:
    return f"files in {join_words(map(_folder, theme.subjects), most=3)} {theme.grew}"


def _folder(name: str) -> str:
    return "the top folder" if name == TOP_LEVEL else name


_CLAUSES: dict[Kind, Callable[[Theme], str]] = {
    "duplicate_files": _duplicates,
    "component_added": _component,
    "component_removed": _component,
    "file_added": _files,
    "file_removed": _files,
    "arch_added": _arch,
    "arch_removed": _arch,
    "gpu_code": _gpu_code,
    "gpu_compression": _gpu_compression,
    "debug_info": lambda theme: f"debug information {theme.grew}",
    "symbol_tables": lambda theme: f"symbol tables {theme.grew}",
    "host_code": _host_code,
    "other_files": _other_files,
    "archive_compression": lambda theme: (
        f"{'weaker' if theme.delta > 0 else 'better'} archive compression "
        f"{'added' if theme.delta > 0 else 'saved'} {theme.amount}"
    ),
    "other": lambda theme: f"headers, padding and unreadable bytes {theme.grew}",
}

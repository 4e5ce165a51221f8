"""Explain the difference between two builds."""

from fnmatch import fnmatchcase

from sizetrack.errors import SizetrackError
from sizetrack.explain.binary_causes import post_binaries
from sizetrack.explain.changes import Outside, commits_url, list_changes
from sizetrack.explain.comparison import Cause, Comparison, Measure, Side
from sizetrack.explain.evidence import Witness
from sizetrack.explain.file_causes import post_copies, post_other_files
from sizetrack.explain.groups import Group, group_binaries
from sizetrack.explain.ledger import Account, Entry, Ledger, are_packed_alike
from sizetrack.explain.pairing import Leftovers, Pairing, pair_files
from sizetrack.explain.summary import summarise
from sizetrack.explain.wording import Theme, clause, label, sentence
from sizetrack.measure.paths import stable_path
from sizetrack.measure.report import BARE, Binary, Report
from sizetrack.text import clean, join_words


def compare(
    old: Report,
    new: Report,
    *,
    binary: str = "",
    size: Measure | None = None,
    repository: str = "",
    evidence: bool = True,
) -> Comparison:
    """Rank the causes of the change from `old` to `new`.

    `binary` (a name, path or glob) narrows it to one library. `size` chooses what causes are
    ranked and worded by; by default installed bytes, unless only the download really moved.
    `repository` is the address under which the two commits are linked. Without
    `evidence`, causes come with their bytes and words alone, which is quicker.
    """
    pairing = _pair_binaries(old, new)
    groups = group_binaries(pairing)
    ledger = Ledger(are_packed_alike(old, new))
    if binary:
        groups = _select(groups, pairing, binary)
        binary = join_words((group.label for group in groups), most=2)
    else:
        post_copies(ledger, pairing)
        post_other_files(ledger, old, new)
        ledger.post(
            "other", "", Entry(0, new.overhead_bytes - old.overhead_bytes, "archive headers")
        )
    post_binaries(ledger, groups, same_analyser=old.analyser == new.analyser)

    before, after = (
        _side(report, [b for group in groups for b in group.side(is_new)] if binary else None)
        for report, is_new in ((old, False), (new, True))
    )
    accounts = ledger.accounts()
    size = size or _telling_size(accounts)
    outside = Outside.of(old), Outside.of(new)
    kept_archs = frozenset(old.gpu_archs & new.gpu_archs)
    themes = [Theme([a], _size_to_word(a, size), outside, kept_archs) for a in accounts]
    themes.sort(key=lambda t: (-abs(t.all.delta(size)), -abs(t.delta), t.all.kind, t.all.subject))
    witness = Witness() if evidence else None
    return Comparison(
        old=before,
        new=after,
        binary=binary,
        size=size,
        download_delta=after.download_bytes - before.download_bytes,
        installed_delta=after.installed_bytes - before.installed_bytes,
        summary=summarise(before, after, binary, themes, size),
        causes=[_cause(theme, size, witness) for theme in themes],
        changes=list_changes(old, new, groups, outside),
        commits_url=commits_url(repository, old.facts.commit, new.facts.commit),
        notes=_notes(old, new),
    )


def _pair_binaries(old: Report, new: Report) -> Pairing[Binary]:
    if old.archive == new.archive == BARE:  # the user has paired them, whatever their names
        pairs = list(zip(old.binaries, new.binaries, strict=False))
        return Pairing(pairs, Leftovers([], []), Leftovers([], []))
    return pair_files(old.binaries, new.binaries)


def _select(groups: list[Group], pairing: Pairing[Binary], pattern: str) -> list[Group]:
    def matches(binary: Binary) -> bool:
        names = (binary.path, stable_path(binary.path))
        return any(
            name == pattern or fnmatchcase(name, pattern)
            for name in (*names, *(name.rpartition("/")[2] for name in names))
        )

    chosen = [group for group in groups if any(map(matches, (*group.old, *group.new)))]
    chosen = chosen or [
        *(Group((copy,), ()) for copy, _ in pairing.gone.copies if matches(copy)),
        *(Group((), (copy,)) for copy, _ in pairing.new.copies if matches(copy)),
    ]
    if not chosen:
        largest = sorted(groups, key=lambda g: -max(b.bytes for b in (*g.old, *g.new)))
        hint = f"; the largest are {join_words(g.label for g in largest[:3])}" if groups else ""
        raise SizetrackError(f"Neither build has a binary named {clean(pattern)}{hint}.")
    return chosen


def _side(report: Report, binaries: list[Binary] | None) -> Side:
    download, installed = report.download_bytes, report.installed_bytes
    if binaries is not None:
        download, installed = (
            sum(b.download_bytes for b in binaries),
            sum(b.bytes for b in binaries),
        )
    return Side(report.filename, report.sha256, report.facts.commit, download, installed)


def _telling_size(accounts: list[Account]) -> Measure:
    installed = sum(abs(account.delta("installed")) for account in accounts)
    download = sum(abs(account.delta("download")) for account in accounts)
    return "download" if download > 2 * installed else "installed"


def _size_to_word(account: Account, size: Measure) -> Measure:
    other: Measure = "download" if size == "installed" else "installed"
    return size if account.delta(size) else other


def _cause(theme: Theme, size: Measure, witness: Witness | None) -> Cause:
    (account,) = theme.accounts
    only_in = {"download": " in the download", "installed": " once installed"}[theme.size]
    text = clause(theme) + ("" if theme.size == size else only_in)
    return Cause(
        kind=account.kind,
        subject=account.subject,
        download_delta=account.delta("download"),
        installed_delta=account.delta("installed"),
        text=sentence(text, [account.subject, account.entries[0].where]),
        label=label(account),
        moved=bool(theme.move),
        evidence=witness.evidence(account) if witness else [],
    )


def _notes(old: Report, new: Report) -> list[str]:
    notes = []
    if thinned := [report.filename for report in (old, new) if not report.has_detail]:
        notes.append(
            f"The detail of {join_words(dict.fromkeys(thinned))} is no longer kept, so evidence "
            "lacks source files, kernels and symbols, and other files are compared by folder."
        )
    if old.analyser != new.analyser:
        notes.append(
            "The builds were measured by different analysers or signatures, so bytes are not "
            "compared by component. Measure the older one again for that."
        )
    if old.solid or new.solid:
        notes.append("Download bytes inside a solid archive are coarse; their total is exact.")
    if any(report.warnings[report.solid :] for report in (old, new)):
        notes.append("A build was measured with warnings; see its report.")
    return notes

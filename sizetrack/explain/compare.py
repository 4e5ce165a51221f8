"""Explain the difference between two builds."""

from sizetrack.explain.analysers import Analysers, counted_alike
from sizetrack.explain.causes.binaries import post_counterparts
from sizetrack.explain.causes.files import post_copies, post_other_files, post_unpaired
from sizetrack.explain.changes import list_changes
from sizetrack.explain.commits import commits_url
from sizetrack.explain.evidence import evidence_for
from sizetrack.explain.findings import moves
from sizetrack.explain.findings.builds import summary_of
from sizetrack.explain.findings.causes import findings_of, label_of
from sizetrack.explain.ledger import Account, Entry, Ledger, are_packed_alike
from sizetrack.explain.movers.gpu import GpuMovers
from sizetrack.explain.outside import Outside
from sizetrack.explain.pairing.groups import Counterparts, find_counterparts
from sizetrack.explain.selecting import has_copies, select_binary
from sizetrack.explain.short_names import Names
from sizetrack.explain.theme import NOTABLE, Context, Theme
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import phrase, sentences
from sizetrack.explain.words.summary import Told
from sizetrack.model.bundled import bundle_of
from sizetrack.model.comparison import Cause, Comparison, Side
from sizetrack.model.digests import with_like_digests
from sizetrack.model.quantities import Measure, Sizes
from sizetrack.model.report import ANALYSER, FOLDER, Binary, File, Report
from sizetrack.model.signatures import load_signatures
from sizetrack.text import join_words

MOST_ROWS = 12


def compare(
    old: Report,
    new: Report,
    *,
    binary: str = "",
    size: Measure | None = None,
    repository: str = "",
    most_rows: int = MOST_ROWS,
    copies: bool = True,
) -> Comparison:
    """Rank the causes of the change from `old` to `new`.

    `binary` (a name, path or glob) narrows it to one library, with its `copies` under other
    names. `size` chooses what causes are ranked and worded by; by default installed bytes, unless
    only the download really moved. `repository` is the address under which the two commits are
    linked. A table of evidence has `most_rows`; 0 leaves the evidence out, and is quicker.
    """
    return explain(old, new, binary, size, repository, most_rows, copies)[0]


def explain(
    old: Report,
    new: Report,
    binary: str,
    size: Measure | None,
    repository: str,
    most_rows: int,
    copies: bool,
) -> tuple[Comparison, list[Told]]:
    old, new = counted_alike(*with_like_digests(old, new))
    counterparts = find_counterparts(old, new)
    names, analysers = Names(old, new, counterparts), Analysers.of(old, new)
    chosen = select_binary(counterparts, binary, names, copies) if binary else counterparts
    groups = chosen.groups
    accounts = _post_all(old, new, chosen, analysers, whole=not binary)
    notes = _notes(old, new, analysers)
    before, after = _side(old, None), _side(new, None)
    if binary:
        binary = names.of_groups(groups)
        before, after = _side(old, chosen.old_binaries), _side(new, chosen.new_binaries)
        notes += _copies_note(chosen, names)

    size = size or (
        "installed" if FOLDER in (old.archive, new.archive) else _telling_size(accounts)
    )
    context = Context(Outside(old), Outside(new), groups, names, analysers, GpuMovers(analysers))
    themes = [Theme([account], _size_to_word(account, size), context) for account in accounts]
    themes.sort(key=lambda t: (-abs(t.account.change[size]), -abs(t.delta), t.kind, t.subjects))
    told = [_tell(theme, themes[0], size, most_rows) for theme in themes]
    comparison = Comparison(
        old=before,
        new=after,
        binary=binary,
        size=size,
        download_delta=after.download_bytes - before.download_bytes,
        installed_delta=after.installed_bytes - before.installed_bytes,
        summary=summary_of((before, after), binary, themes, size, context),
        causes=[each.cause for each in told],
        changes=list_changes(context),
        commits_url=commits_url(repository, old.facts.commit, new.facts.commit),
        notes=notes,
    )
    return comparison, told


def _post_all(
    old: Report, new: Report, counterparts: Counterparts, analysers: Analysers, whole: bool
) -> list[Account]:
    """`whole` adds what is not a binary: other files and the archive's headers."""
    ledger = Ledger(are_packed_alike(old, new))
    gone: list[File] = []
    added: list[File] = []
    if whole:
        gone, added = post_other_files(ledger, old, new)
        headers = Sizes(download=new.overhead_bytes - old.overhead_bytes)
        ledger.post("other", "", Entry(headers, "archive headers"))
    post_copies(ledger, counterparts.copies_gone, -1)
    post_copies(ledger, counterparts.copies_added, 1)
    for group in counterparts.groups:
        if group.paired:
            post_counterparts(ledger, group, analysers)
        else:
            gone += group.old
            added += group.new
    libraries = _libraries(old) ^ _libraries(new) if analysers.same_linked_in else set()
    post_unpaired(ledger, gone, old, counterparts.old_families, libraries, -1)
    post_unpaired(ledger, added, new, counterparts.new_families, libraries, 1)
    return ledger.accounts()


def _libraries(report: Report) -> set[str]:
    """With those that are known as bundled today, if an earlier analyser missed them."""
    names = {name for binary in report.binaries for name in binary.components}
    if not report.analyser.startswith(ANALYSER):
        signatures = load_signatures()
        names |= {bundle_of(b.path, b.facts.soname, signatures).library for b in report.binaries}
    return names - {""}


def _copies_note(chosen: Counterparts, names: Names) -> list[str]:
    for binaries in (chosen.new_binaries, chosen.old_binaries):
        if has_copies(binaries):
            listed = join_words(names.short(binary.path) for binary in binaries)
            return [f"Copies are counted: the sizes are those of {listed} together."]
    return []


def _side(report: Report, binaries: list[Binary] | None) -> Side:
    sizes = Sizes(report.installed_bytes, report.download_bytes)
    if binaries is not None:
        sizes = Sizes.of(*binaries)
    return Side(
        report.filename, report.sha256, report.facts.commit, sizes.download, sizes.installed
    )


def _telling_size(accounts: list[Account]) -> Measure:
    installed = sum(abs(account.change.installed) for account in accounts)
    download = sum(abs(account.change.download) for account in accounts)
    return "download" if download > 2 * installed else "installed"


def _size_to_word(account: Account, size: Measure) -> Measure:
    other: Measure = "download" if size == "installed" else "installed"
    return size if account.change[size] else other


def _tell(theme: Theme, largest: Theme, size: Measure, most_rows: int) -> Told:
    lead, *more = findings_of(theme)
    if theme.size != size:
        lead = forms.ONLY_IN(finding=lead, is_installed=theme.size == "installed")
    homes = moves.homes(theme) if abs(theme.delta) >= abs(largest.delta) * NOTABLE else []
    cause = Cause(
        kind=theme.kind,
        subject=theme.account.subject,
        download_delta=theme.account.change.download,
        installed_delta=theme.account.change.installed,
        text=sentences([lead, *more, *homes]),
        label=phrase(label_of(theme)).strip(),
        moved=bool(homes or moves.providers(theme)),
        evidence=evidence_for(theme, most_rows) if most_rows else [],
    )
    return Told(cause, theme.context.names.short(cause.subject), lead)


def _notes(old: Report, new: Report, analysers: Analysers) -> list[str]:
    notes = []
    if thinned := [report.filename for report in (old, new) if not report.has_detail]:
        notes.append(
            f"The detail of {join_words(dict.fromkeys(thinned))} is no longer kept. Evidence "
            "lacks source files, kernels and symbols, a renamed or split library reads as removed "
            "and added, and other files are compared by folder."
        )
    if not analysers.same:
        notes.append(
            "The builds were measured by different analysers or signatures, so only what both "
            "counted alike is named. Measure the older one again for the rest."
        )
    if FOLDER in (old.archive, new.archive):
        notes.append("A folder is not compressed, so its download bytes are its installed bytes.")
    if old.solid or new.solid:
        notes.append("Download bytes inside a solid archive are coarse; their total is exact.")
    if any(report.warnings[report.solid :] for report in (old, new)):
        notes.append("A build was measured with warnings; see its report.")
    return notes

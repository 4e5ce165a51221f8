"""Each kind of cause's label and findings."""

from collections import Counter
from collections.abc import Callable

from sizetrack.explain.findings import files, gpu, host, moves
from sizetrack.explain.theme import MOSTLY, NOTABLE, Theme
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding, Form
from sizetrack.model.comparison import Kind
from sizetrack.model.report import Binary, Report


def _archive_compression(theme: Theme) -> list[Finding]:
    return [forms.ARCHIVE_COMPRESSION(delta=theme.delta)]


def _other(theme: Theme) -> list[Finding]:
    is_outside = theme.share(lambda entry: not entry.group) >= MOSTLY
    return [(forms.ARCHIVE_HEADERS if is_outside else forms.LEFTOVERS)(delta=theme.delta)]


_KINDS: dict[Kind, tuple[Form, Callable[[Theme], list[Finding]]]] = {
    "duplicate_files": (forms.LABEL_COPY, files.duplicates),
    "component_added": (forms.LABEL_ADDED, files.components),
    "component_removed": (forms.LABEL_ADDED, files.components),
    "file_added": (forms.LABEL_ADDED, files.files),
    "file_removed": (forms.LABEL_ADDED, files.files),
    "arch_added": (forms.LABEL_ARCH, gpu.archs),
    "arch_removed": (forms.LABEL_ARCH, gpu.archs),
    "gpu_debug_info": (forms.LABEL_GPU_DEBUG_INFO, gpu.debug_info),
    "gpu_code": (forms.LABEL_GPU_CODE, gpu.code),
    "gpu_compression": (forms.LABEL_GPU_COMPRESSION, gpu.compression),
    "debug_info": (forms.LABEL_DEBUG_INFO, host.debug_info),
    "symbol_tables": (forms.LABEL_SYMBOL_TABLES, host.symbol_tables),
    "padding": (forms.LABEL_PADDING, host.padding),
    "host_code": (forms.LABEL_HOST_CODE, host.code),
    "other_files": (forms.LABEL_OTHER_FILES, files.other_files),
    "archive_compression": (forms.LABEL_ARCHIVE_COMPRESSION, _archive_compression),
    "other": (forms.LABEL_OTHER, _other),
}


def label_of(theme: Theme) -> Finding:
    form, name = _KINDS[theme.kind][0], theme.context.names.short(theme.subjects[0])
    if moves.providers(theme):
        return forms.LABEL_MOVED(names=[name], is_out=not theme.arrived)
    facts = {"name": name, "arrived": theme.arrived}
    return form(**{name: facts[name] for name in form.fields})


def findings_of(theme: Theme) -> list[Finding]:
    """The first says what happened, and any others say more about it."""
    return _KINDS[theme.kind][1](theme) + _copies(theme) + _changed_copy(theme)


def _copies(theme: Theme) -> list[Finding]:
    paired = [group for group in theme.account.groups if group.paired]
    counts = Counter(group.contents for group in paired)
    if len(counts) == len(paired):
        return []
    share = theme.share(lambda entry: entry.group and counts[entry.group.contents] > 1)
    repeated = [group for group in theme.main_groups if counts[group.contents] > 1]
    if not repeated or share < 2 * NOTABLE:
        return []
    first, *copies = (group for group in repeated if group.contents == repeated[0].contents)
    short = theme.context.names.short
    if len(copies) == 1:
        return [forms.COUNTS_TWICE(name=short(first.path), copy=short(copies[0].path))]
    return [forms.COUNTS_OFTEN(name=short(first.path), count=len(copies) + 1)]


def _changed_copy(theme: Theme) -> list[Finding]:
    """A binary that is a copy of another in only one of the builds, such as a launcher."""
    if len(theme.main_groups) != 1 or len(theme.main_groups[0].binaries) != 2:
        return []
    group, context = theme.main_groups[0], theme.context
    if not group.paired:
        return []
    was = _original(group.old[0], context.old.report)
    now = _original(group.new[0], context.new.report)
    if bool(was) == bool(now):
        return []
    name, original = map(context.names.short, (group.path, was or now))
    return [forms.BECAME_A_COPY(name=name, is_now=bool(now), original=original)]


def _original(binary: Binary, report: Report) -> str:
    others = (other for other in report.binaries if other.path != binary.path)
    return next((other.path for other in others if other.digest == binary.digest), "")

"""Each kind of cause's label and sentences."""

import re
from collections import Counter
from collections.abc import Callable

from sizetrack.explain.comparison import Kind
from sizetrack.explain.words import files, gpu, host
from sizetrack.explain.words.theme import MOSTLY, NOTABLE, Theme
from sizetrack.measure.report import Binary, Report


def _archive_compression(theme: Theme) -> list[str]:
    return [f"{'Weaker' if theme.delta > 0 else 'Better'} archive compression {theme.added}"]


def _other(theme: Theme) -> list[str]:
    if theme.share(lambda entry: not entry.group) >= MOSTLY:
        return [f"The archive's own headers {theme.grew}"]
    return [f"Fatbin headers, unreadable bytes and rounding {theme.grew}"]


_KINDS: dict[Kind, tuple[str, Callable[[Theme], list[str]]]] = {
    "duplicate_files": ("Copy: {}", files.duplicates),
    "component_added": ("{} added", files.components),
    "component_removed": ("{} removed", files.components),
    "file_added": ("{} added", files.files),
    "file_removed": ("{} removed", files.files),
    "arch_added": ("{} added", gpu.archs),
    "arch_removed": ("{} dropped", gpu.archs),
    "gpu_debug_info": ("GPU debug information", gpu.debug_info),
    "gpu_code": ("GPU code {}", gpu.code),
    "gpu_compression": ("Fatbin compression", gpu.compression),
    "debug_info": ("Debug information", host.debug_info),
    "symbol_tables": ("Symbol tables", host.symbol_tables),
    "padding": ("Padding", host.padding),
    "host_code": ("Host code {}", host.code),
    "other_files": ("Changed: {}", files.other_files),
    "archive_compression": ("Archive compression", _archive_compression),
    "other": ("Other", _other),
}
# Sentences are written with a capital, except where they start with a name such as `cuDNN`.
_INNER_CAPITAL = re.compile(r"(?<=, )The |(?<= and )The ")


def label(theme: Theme) -> str:
    return _KINDS[theme.kind][0].format(theme.context.names.short(theme.subjects[0])).strip()


def sentences(theme: Theme) -> list[str]:
    """The first says what happened, and any others say more about it. None has its full stop."""
    found = _KINDS[theme.kind][1](theme) + _copies(theme) + _changed_copy(theme)
    return [_INNER_CAPITAL.sub("the ", sentence) for sentence in found]


def _copies(theme: Theme) -> list[str]:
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
    times = "twice" if len(copies) == 1 else f"{len(copies) + 1} times"
    others = f"{short(copies[0].path)} is a copy" if len(copies) == 1 else "the others are copies"
    return [f"The change in {short(first.path)} counts {times}, because {others} of it"]


def _changed_copy(theme: Theme) -> list[str]:
    """A binary that is a copy of another in only one of the builds, such as a launcher."""
    if len(theme.main_groups) != 1 or len(theme.main_groups[0].binaries) != 2:
        return []
    group, context = theme.main_groups[0], theme.context
    if not group.paired:
        return []
    was = _original(group.old[0], context.old.report)
    now = _original(group.new[0], context.new.report)
    name = context.names.short(group.path)
    if was and not now:
        return [f"{name} is no longer an identical copy of {context.names.short(was)}"]
    if now and not was:
        return [f"{name} is now an identical copy of {context.names.short(now)}"]
    return []


def _original(binary: Binary, report: Report) -> str:
    others = (other for other in report.binaries if other.path != binary.path)
    return next((other.path for other in others if other.digest == binary.digest), "")

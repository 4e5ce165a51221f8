"""Findings about the host's side of a binary: code and data, symbols, debug sections, padding."""

from collections.abc import Sequence

from sizetrack.explain.findings.parts import both_sides, with_bytes
from sizetrack.explain.movers.host import Scope
from sizetrack.explain.pairing.groups import Group
from sizetrack.explain.theme import MOSTLY, NOTABLE, Theme
from sizetrack.explain.words import forms
from sizetrack.explain.words.finding import Finding
from sizetrack.model.grouping import grouped
from sizetrack.model.names import ANONYMOUS, GLOBAL, family, namespace
from sizetrack.model.report import EMPTY_SHARE, Binary, Trace, is_library
from sizetrack.model.rust import STANDARD_LIBRARY
from sizetrack.text import shorten

_MOST_NAMED = 3
_LONGEST_NAME = 70
_WORTH_NAMING = 0.03
# Names that account for less than this leave a change unexplained.
_ENOUGH = 0.25
_LANGUAGES = {"rust": forms.CRATES, "go": forms.GO_PACKAGES, "c++": forms.NAMESPACES}
_TRACE_ORDER = ("generator", "library", "rust", "", "c++")


def code(theme: Theme) -> list[Finding]:
    libraries = [name for name in theme.subjects if name and is_library(name)]
    if libraries and all(binary.facts.bundled in libraries for binary in theme.binaries):
        found = [forms.BUNDLED_CODE(libraries=libraries, delta=theme.delta)]
    else:
        what = forms.HOST_CODE_OF(libraries=libraries) if libraries else forms.HOST_CODE()
        found = [forms.GREW_IN(what=what, delta=theme.delta, place=theme.place)]
    if len(theme.accounts) == 1 and theme.account.change.installed * theme.delta > 0:
        found += _what_moved(theme, is_library=bool(libraries))
        if needed := exchanged_libraries(theme):
            found.append(forms.NEEDS_FROM_OUTSIDE(delta=theme.delta, libraries=needed))
    return found


def exchanged_libraries(theme: Theme) -> list[str]:
    """What a binary needs from outside only in the build in which it is much smaller."""
    if theme.kind != "host_code" or len(theme.main_groups) != 1:
        return []
    group, context = theme.main_groups[0], theme.context
    if abs(theme.account.change.installed) < max(b.bytes for b in group.binaries) * _ENOUGH:
        return []
    old, new = context.old.needed_by(group.old), context.new.needed_by(group.new)
    smaller, larger = (new, old) if theme.delta < 0 else (old, new)
    shipped = context.old.shipped | context.new.shipped
    return sorted(name for key, name in smaller.items() if key not in larger.keys() | shipped)


def debug_info(theme: Theme) -> list[Finding]:
    remark = forms.FROM_NONE(delta=theme.delta) if _on_one_side_only(theme, "debug") else None
    return [forms.DEBUG_INFO(delta=theme.delta, place=theme.place, remark=remark)]


def symbol_tables(theme: Theme) -> list[Finding]:
    remark = forms.STRIPPED(delta=theme.delta) if _on_one_side_only(theme, "symtab") else None
    return [forms.SYMBOL_TABLES(delta=theme.delta, place=theme.place, remark=remark)]


def padding(theme: Theme) -> list[Finding]:
    change = theme.account.change
    is_empty = abs(change.download) < abs(change.installed) * EMPTY_SHARE
    return [(forms.PADDING if is_empty else forms.APPENDED)(delta=theme.delta, place=theme.place)]


def _on_one_side_only(theme: Theme, role: str) -> bool:
    def has_it(binaries: tuple[Binary, ...]) -> bool:
        return any(cell.role == role for binary in binaries for cell in binary.cells)

    def flipped(group: Group | None) -> bool:
        return group is not None and has_it(group.old) != has_it(group.new)

    return theme.share(lambda entry: flipped(entry.group)) >= 1 - 2 * NOTABLE


def _what_moved(theme: Theme, is_library: bool) -> list[Finding]:
    movers, whole = theme.host_movers, theme.account.change.installed
    scopes = _leading_scopes(theme)
    if is_library and len(scopes) == 1 and scopes[0].delta / whole > MOSTLY:
        return []  # the library's one namespace says nothing new
    size = theme.in_installed_bytes
    found = []
    if scopes:
        parts = both_sides(_scope_list(scopes), scopes, _named_scopes(theme), whole)
        found.append(forms.INCLUDES(parts=parts, size=size))
    if sum(scope.delta for scope in scopes) / whole >= _ENOUGH:
        return found
    if rows := [row for row in movers.sections if abs(row.delta / whole) >= NOTABLE][:_MOST_NAMED]:
        sections = both_sides(with_bytes(rows), rows, movers.sections, whole)
        found.append(forms.BY_SECTION(sections=sections, size=size))
    if movers.traces:
        found.append(forms.TRACES(names=_trace_list(movers.traces), delta=whole))
        if opposed := movers.opposed_traces:
            found.append(forms.OPPOSED_TRACES(names=_trace_list(opposed), delta=whole))
    return found


def _named_scopes(theme: Theme) -> list[Scope]:
    scopes = theme.host_movers.scopes
    named = [s for s in scopes if s.name not in (GLOBAL, ANONYMOUS) and "$" not in s.name]
    return _crates_by_family(named, [group.main.name for group in theme.main_groups])


def _leading_scopes(theme: Theme) -> list[Scope]:
    movers, whole = theme.host_movers, theme.account.change.installed
    scopes = _named_scopes(theme)
    if any(s.delta / whole >= NOTABLE for s in movers.scopes if s.name in (GLOBAL, ANONYMOUS)):
        scopes += [
            Scope(shorten(family(row.name), _LONGEST_NAME), "", row.delta)
            for row in movers.symbols
            if row.delta / whole >= NOTABLE and namespace(row.name) in (GLOBAL, ANONYMOUS)
        ]
    along = [scope for scope in scopes if scope.delta / whole >= _WORTH_NAMING]
    # The standard library's generics grow with whatever uses them.
    along.sort(key=lambda s: (s.name in (STANDARD_LIBRARY, "std::"), -abs(s.delta), s.name))
    return sorted(along[:_MOST_NAMED], key=lambda scope: -abs(scope.delta))


def _crates_by_family(scopes: list[Scope], binaries: list[str]) -> list[Scope]:
    """`arrow_array` and `arrow_cast` are `arrow*`, unless that is the project itself."""

    def first_word(scope: Scope) -> str:
        word = scope.name.partition("_")[0]
        is_dependency = word != STANDARD_LIBRARY and not any(word in name for name in binaries)
        return word if scope.language == "rust" and is_dependency else ""

    found = []
    for word, crates in grouped(scopes, first_word).items():
        total = sum(crate.delta for crate in crates)
        if not word or abs(crates[0].delta - total) <= abs(total) * NOTABLE:
            found += crates
        else:
            found.append(Scope(f"{word}*", "rust", total))
    return found


def _scope_list(scopes: list[Scope]) -> Finding:
    names = with_bytes(scopes)
    languages = {"c++" if scope.name.endswith("::") else scope.language for scope in scopes}
    return _of_language(languages, names, len(scopes) == 1 and not scopes[0].name.endswith("*"))


def _trace_list(traces: list[Trace]) -> Finding:
    libraries = {trace.name.lower() for trace in traces if trace.kind == "library"}
    distinct = [
        t for t in traces if t.kind == "library" or t.name.rstrip(":").lower() not in libraries
    ]
    distinct.sort(
        key=lambda trace: _TRACE_ORDER.index(trace.kind) if trace.kind in _TRACE_ORDER else 0
    )
    names = [trace.name for trace in distinct]
    return _of_language({trace.kind for trace in distinct}, names, len(distinct) == 1)


def _of_language(languages: set[str], names: Sequence[object], is_one: bool) -> Finding:
    language, *others = languages
    if others or language not in _LANGUAGES:
        return forms.NAMES(names=names)
    return _LANGUAGES[language](names=names, is_one=is_one)

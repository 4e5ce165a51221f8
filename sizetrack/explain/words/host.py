"""Sentences about the host's side of a binary: code and data, symbols, debug sections, padding."""

from collections.abc import Iterable

from sizetrack.explain.movers.host import Scope
from sizetrack.explain.pairing.files import grouped
from sizetrack.explain.pairing.groups import Group
from sizetrack.explain.words.theme import MOSTLY, NOTABLE, Theme
from sizetrack.measure.languages.rust import STANDARD_LIBRARY
from sizetrack.measure.names import ANONYMOUS, GLOBAL, family, namespace
from sizetrack.measure.report import Binary, Trace, is_library
from sizetrack.sizes import format_delta
from sizetrack.text import join_words, shorten

_MOST_NAMED = 3
_LONGEST_NAME = 70
_WORTH_NAMING = 0.03
# Names that account for less than this leave a change unexplained.
_ENOUGH = 0.25
_NOUNS = {"rust": "Rust crate", "go": "Go package", "c++": "C++ namespace"}
_TRACE_ORDER = ("library", "rust", "", "c++")
# Space that deflates to less than this is empty.
_EMPTY_SHARE = 0.2


def code(theme: Theme) -> list[str]:
    libraries = [name for name in theme.subjects if name and is_library(name)]
    if not libraries:
        text = f"Host code and data {theme.grew} in {theme.places}"
    elif all(binary.facts.bundled in libraries for binary in theme.binaries):
        text = f"The code and data of bundled {join_words(libraries)} {theme.grew}"
    else:
        text = f"The host code of {join_words(libraries)} {theme.grew} in {theme.places}"
    if len(theme.accounts) > 1 or theme.account.change.installed * theme.delta <= 0:
        return [text]
    return [text, *_what_moved(theme, is_library=bool(libraries)), *_linking(theme)]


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


def _linking(theme: Theme) -> list[str]:
    if not (names := join_words(exchanged_libraries(theme), most=_MOST_NAMED)):
        return []
    return [f"It {'now' if theme.delta < 0 else 'no longer'} needs {names} from outside the build"]


def debug_info(theme: Theme) -> list[str]:
    text = f"Debug information {theme.grew} in {theme.places}"
    if _on_one_side_only(theme, "debug"):
        text += ", from none" if theme.delta > 0 else ", to none"
    return [text]


def symbol_tables(theme: Theme) -> list[str]:
    text = f"Symbol tables {theme.grew} in {theme.places}"
    if _on_one_side_only(theme, "symtab"):
        text += ", no longer stripped" if theme.delta > 0 else ", now stripped"
    return [text]


def padding(theme: Theme) -> list[str]:
    change = theme.account.change
    if abs(change.download) < abs(change.installed) * _EMPTY_SHARE:
        return [f"Padding, the empty space outside any section, {theme.grew} in {theme.places}"]
    return [
        f"The space outside any section, padding or appended data, {theme.grew} in {theme.places}"
    ]


def _on_one_side_only(theme: Theme, role: str) -> bool:
    def has_it(binaries: tuple[Binary, ...]) -> bool:
        return any(cell.role == role for binary in binaries for cell in binary.cells)

    def flipped(group: Group | None) -> bool:
        return group is not None and has_it(group.old) != has_it(group.new)

    return theme.share(lambda entry: flipped(entry.group)) >= 1 - 2 * NOTABLE


def _what_moved(theme: Theme, is_library: bool) -> list[str]:
    movers, whole = theme.host_movers, theme.account.change.installed
    scopes = _leading_scopes(theme)
    if is_library and len(scopes) == 1 and scopes[0].delta / whole > MOSTLY:
        return []  # the library's one namespace says nothing new
    size = "" if theme.size == "installed" else ", in installed bytes"
    sentences = [f"That includes {_scope_list(scopes)}{size}"] if scopes else []
    if sum(scope.delta for scope in scopes) / whole >= _ENOUGH:
        return sentences
    sections = [row for row in movers.sections if abs(row.delta / whole) >= NOTABLE][:_MOST_NAMED]
    if sections:
        names = join_words(f"{row.name} ({format_delta(row.delta)})" for row in sections)
        sentences.append(f"By section it is {names}{size}")
    if movers.traces:
        verb = "arrived" if whole > 0 else "left"
        sentences.append(f"Strings show that {_trace_list(movers.traces)} {verb}, share unknown")
    return sentences


def _leading_scopes(theme: Theme) -> list[Scope]:
    movers, whole = theme.host_movers, theme.account.change.installed
    named = [s for s in movers.scopes if s.name not in (GLOBAL, ANONYMOUS) and "$" not in s.name]
    scopes = _crates_by_family(named, [group.main.name for group in theme.main_groups])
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


def _scope_list(scopes: list[Scope]) -> str:
    names = [f"{scope.name} ({format_delta(scope.delta)})" for scope in scopes]
    languages = {"c++" if scope.name.endswith("::") else scope.language for scope in scopes}
    several = len(scopes) > 1 or scopes[0].name.endswith("*")
    return _with_noun(languages, join_words(names), several)


def _trace_list(traces: list[Trace]) -> str:
    libraries = {trace.name.lower() for trace in traces if trace.kind == "library"}
    distinct = [
        t for t in traces if t.kind == "library" or t.name.rstrip(":").lower() not in libraries
    ]
    distinct.sort(
        key=lambda trace: _TRACE_ORDER.index(trace.kind) if trace.kind in _TRACE_ORDER else 0
    )
    names = join_words((trace.name for trace in distinct), most=5)
    return _with_noun((trace.kind for trace in distinct), names, len(distinct) > 1)


def _with_noun(kinds: Iterable[str], names: str, several: bool) -> str:
    kind, *others = set(kinds)
    if others or kind not in _NOUNS:
        return names
    return f"the {_NOUNS[kind]}{'s' if several else ''} {names}"

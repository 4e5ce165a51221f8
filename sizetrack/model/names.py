"""Symbol, kernel and unit names: masking per-build hashes, families, and demangling for display."""

import re

from sizetrack.model import rust
from sizetrack.text import clean

ANONYMOUS = "(anonymous)"
GLOBAL = "(global)"
UNNAMED = "(unnamed constants)"
INITIALISERS = "(static initialisers)"

_HASHED = re.compile(r"([0-9]{2,4})(_GLOBAL__N__|_INTERNAL_)")
# CUB and Thrust put their version and the whole arch list into an inline namespace.
_ABI_NAMESPACE = re.compile(r"([0-9]{2})(?:(CUB|THRUST)_[0-9]{6}_|(_V)_[0-9]{6}_SM)")
_STATIC_PREFIX = re.compile(r"^__nv_static_([0-9]{1,4})_")
_CLONE_SUFFIX = re.compile(r"(\.(llvm|lto_priv|constprop|isra|part|cold|__uniq|[0-9]+))+$")
_UNNAMED = re.compile(r"(l_|\.?L)?(anon\.[0-9a-f]{32}|_+unnamed_[0-9]|alloc_[0-9a-f]{32}|CSWTCH\.)")
_UNIT_IN_NAMESPACE = re.compile(
    r"(?:tmpxft_[0-9a-f]{8}_[0-9a-f]{8}_[0-9]+_(?P<old>\w+?)(?:_compute_[0-9]+[af]?)?_cpp[14]_ii"
    r"|(?:[0-9a-f]{8}_)?[0-9]+_(?P<new>\w+?)_(?:cu|cpp|cc|hip|cxx)_)"
)
_UNIT_DECORATION = re.compile(
    r"^tmpxft_[0-9a-f]+_[0-9a-f]+-[0-9]+_|(\.compute_[0-9]+[af]?)?\.cudafe1\.\w+$"
    r"|(\.(cu|cpp|cc|cxx|c|hip|o|obj))+$"
)
_LENGTH = re.compile(r"L?([0-9]{1,4})")
# Its groups: the mark of a nested name, the mark of `std`, and the first identifier's length.
_FIRST_SCOPE = re.compile(
    r"_Z(?:T[VISTC]|G[VR]|Th?n?[0-9]+_|Tv[0-9n_]+?_(?=N))?Z*L?(N[rVKRO]*)?"
    r"(St?)?(?:L?([0-9]{1,4}))?"
)
_MAX_DEMANGLED_INPUT = 8000  # LLVM's demangler recurses, and overflows its stack on deep names


def mask(name: str) -> str:
    """Remove what nvcc, rustc and the linker put into a name afresh on every build.

    A mangled name stays valid, and a private namespace keeps the name of its unit.
    """
    if static := _STATIC_PREFIX.match(name):
        name = name[static.end() + int(static[1]) :].removeprefix("_")
    if _UNNAMED.match(name):
        return UNNAMED
    if "." in name:
        name = _CLONE_SUFFIX.sub("", name) or name
    if name.startswith("_R"):  # Rust's v0 refers back by offset, so no part can be cut out
        return demangle(name)
    if "17h" in name:
        name = rust.without_hash(name)
    if "CUB_" in name or "THRUST_" in name or "_V_" in name:
        name = _mask_abi_namespaces(name)
    if "_GLOBAL__N__" in name or "_INTERNAL_" in name:
        name = _mask_private_namespaces(name)
    return name


def _mask_abi_namespaces(name: str) -> str:
    parts, done = [], 0
    while match := _ABI_NAMESPACE.search(name, done):
        masked = f"{match[2] or match[3]}_NS"
        parts.append(f"{name[done : match.start()]}{len(masked)}{masked}")
        done = max(match.end(1) + int(match[1]), match.end())
    return "".join(parts) + name[done:]


def _mask_private_namespaces(name: str) -> str:
    parts, done = [], 0
    while match := _HASHED.search(name, done):
        start = _length_start(name, match)
        end = match.start(2) + int(name[start : match.start(2)])
        unit = _UNIT_IN_NAMESPACE.search(name, match.end(), end)
        masked = match[2] + ((unit["old"] or unit["new"]) if unit else "")
        parts.append(f"{name[done:start]}{len(masked)}{masked}")
        done = max(end, match.end())
    return "".join(parts) + name[done:]


def _length_start(name: str, match: re.Match[str]) -> int:
    """The identifier before may end in digits (`3c1075_GLOBAL__N__`); lengths are 30 to 299."""
    digits = match[1]
    three = len(digits) > 2 and digits[-3] in "12" and int(digits[-2:]) < 30
    if len(digits) > 2 and digits[-3] == "1" and not three:
        tail = name[match.start(2) : match.start(2) + int(digits[-2:])]
        three = not re.search(r"_(ii|cu|cpp|cc|hip|cxx)_\w{8}", tail)
    return match.end(1) - (3 if three else 2)


def unit_in(masked_name: str) -> str:
    """The unit that a private namespace in a masked name gives away, if any."""
    for part in scopes(masked_name):
        for prefix in ("_GLOBAL__N__", "_INTERNAL_"):
            if part.startswith(prefix):
                return part.removeprefix(prefix)
    return ""


def unit_name(source: str) -> str:
    """`tmpxft_000019e0_00000000-5_Activation.compute_75.cudafe1.cpp` is `Activation`."""
    return _UNIT_DECORATION.sub("", re.split(r"[/\\]", source)[-1])


def scopes(name: str) -> list[str]:
    """The identifiers of an Itanium-mangled name, up to its first template or argument."""
    if not (start := _FIRST_SCOPE.match(name)):
        return []
    is_nested, std, length = start.groups()
    if std == "S":  # short for a class in `std`
        return ["std", ""]
    parts, first = ["std"] if std else [], start.end()
    while length:
        end = first + int(length)
        parts.append(name[first:end])
        if not (is_nested and (following := _LENGTH.match(name, end))):
            break
        length, first = following[1], following.end()
    return parts


def family(name: str) -> str:
    """A kernel's qualified name without template or function arguments."""
    parts = scopes(name)
    if "_GLOBAL__N" in name or "_INTERNAL_" in name:
        public = (part for part in parts if not part.startswith("_INTERNAL_"))
        parts = [ANONYMOUS if part.startswith("_GLOBAL__N") else part for part in public]
    return "::".join(parts) or name


def namespace(name: str) -> str:
    """The outermost namespace or class of a host symbol; for a C name, its first word."""
    if not (start := _FIRST_SCOPE.match(name)):
        if name.startswith("_GLOBAL__"):
            return INITIALISERS
        word, underscore, _ = name.lstrip("_").partition("_")
        return f"{word}_*" if underscore and word.isalnum() else GLOBAL
    is_nested, std, length = start.groups()
    outer = "std" if std else name[start.end() : start.end() + int(length or 0)]
    if outer.startswith(("_GLOBAL__N", "_INTERNAL_")):
        return ANONYMOUS
    return f"{outer}::" if outer and (is_nested or outer == "std") else GLOBAL


def demangle(name: str) -> str:
    if not name.startswith(("_Z", "_R", "?")) or len(name) > _MAX_DEMANGLED_INPUT:
        return name
    import pycxxfilt

    try:
        return clean(rust.unescape(pycxxfilt.demangle(name) or name))
    except ValueError:
        return name

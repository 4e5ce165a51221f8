"""Rust's symbols, in the legacy mangling (`_ZN…17h<hash>E`) and in v0 (`_R…`)."""

import re

STANDARD_LIBRARY = "std"

_STANDARD = ("core", "alloc", "std")
_HASH = re.compile(r"17h[0-9a-f]{16}E(?=$|\.)")
_IS_RUST = re.compile(rb"_R[A-Z]|_ZN[^\0]{1,4000}17h[0-9a-f]{16}E")
_LEADING_CRATE = re.compile(r"_ZN([0-9]{1,2})(?=[A-Za-z])")
_CRATE_IN_TYPE = re.compile(r"\$([a-z_][a-z0-9_]{0,63})\.\.")
_V0_CRATE = re.compile(r"Cs[0-9A-Za-z]{1,12}_([0-9]{1,2})(?![0-9])_?")
_ESCAPE = re.compile(r"\$(LT|GT|RF|BP|LP|RP|SP|C|u[2-7][0-9a-f])\$")
_ESCAPED = {"LT": "<", "GT": ">", "RF": "&", "BP": "*", "LP": "(", "RP": ")", "SP": "@", "C": ","}

# Every Rust program has one of these, so that other binaries need no second look.
RUNTIME_PREFIXES = ("_ZN4core3ptr", "_ZN4core3fmt", "_ZN4core9panicking", "_RNv")


def is_symbol(strings: bytes, offset: int) -> bool:
    return _IS_RUST.match(strings, offset) is not None


def crate_of(name: str) -> str:
    """The crate that defines a function, or the type whose method it is.

    Empty if `name`, which may be cut short, does not say.
    """
    length = _V0_CRATE.search(name) if name.startswith("_R") else _LEADING_CRATE.match(name)
    if length:
        end = length.end() + int(length[1])
        crate = name[length.end() : end] if end <= len(name) else ""
    else:
        in_type = _CRATE_IN_TYPE.search(name)
        crate = in_type[1] if in_type else ""
    return STANDARD_LIBRARY if crate in _STANDARD else crate


def without_hash(name: str) -> str:
    """A legacy name stays valid without the hash that changes with each build."""
    return _HASH.sub("E", name)


def unescape(demangled: str) -> str:
    """`_$LT$a..B$u20$as$u20$c..D$GT$::fmt` is `<a::B as c::D>::fmt`."""
    if not _ESCAPE.search(demangled):
        return demangled
    text = re.sub(r"(^|::)_(?=\$)", r"\1", demangled).replace("..", "::")
    return _ESCAPE.sub(lambda m: _ESCAPED.get(m[1]) or chr(int(m[1][1:], 16)), text)

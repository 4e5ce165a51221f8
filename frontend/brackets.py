"""What the names in square brackets stand for."""

from collections.abc import Iterable

MEANINGS = {
    "[own]": "the project's own code",
    "[host]": "all that is not GPU code",
    "[no symbol]": "host code and data whose owner no symbol tells, as in a stripped binary",
    "[not measured]": "a file whose size is known, but not its parts",
    "[unknown]": "bytes whose owner or arch cannot be told",
    "[gpu overhead]": "headers and gaps around the GPU images",
    "[headers]": "the binary's own tables of sections and segments",
    "[padding]": "space that belongs to no section",
    "[unnamed]": "a part that has no name in the file",
    "[other]": "names too small to be listed",
    "[symbols]": "a Windows binary's symbol table",
    "[signature]": "a Windows binary's code signature",
    "[fatbin]": "a file that is GPU code alone",
    "[symbol index]": "a static library's index of its symbols",
    "[objects]": "a static library's members, which were not read",
    "[other files]": "files that are not binaries, and the archive's headers",
    "[smaller]": "parts too small to be stored by name",
    "[the rest]": "layers too thin to be drawn",
}


def meanings_of(names: Iterable[object]) -> dict[str, str]:
    return {name: MEANINGS[name] for name in names if isinstance(name, str) and name in MEANINGS}

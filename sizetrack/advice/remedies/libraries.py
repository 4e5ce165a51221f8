"""Whole libraries that need not be in the build: other people's, and spare builds of its own."""

import re
from collections import defaultdict
from collections.abc import Iterator

from sizetrack.advice.options import Anatomy, Harm, Option, Suggestion
from sizetrack.advice.portions import removing
from sizetrack.advice.toolchains import GO, RUST, excluding, language_of
from sizetrack.model.code_index import CodeIndex
from sizetrack.model.gpus.losses import Rebuilt
from sizetrack.model.gpus.modules import Loadable, Module
from sizetrack.model.grouping import grouped
from sizetrack.model.paths import is_extension, stable_name
from sizetrack.model.report import Binary, is_library
from sizetrack.model.rust import STANDARD_LIBRARY
from sizetrack.model.siblings import Family, find_families, variant_of
from sizetrack.model.signatures import load_signatures
from sizetrack.sizes import format_size
from sizetrack.text import count_of, join_words, natural_key

_FEWER = {
    GO: "Ask `go mod why -m MODULE` what needs each, and drop that import or tag it out.",
    RUST: "In Cargo.toml, for each dependency:\ndefault-features = false",
}
_DRIVER = "CUDA driver"
_MOVED = "The bytes move to a dependency: users still download them, but only once."
# Leaving out a library that no known package provides is seldom worth it for less than this.
_WORTH_THE_TROUBLE = 0.02


def unlink_libraries(build: Anatomy) -> Iterator[Option]:
    bundled, linked = defaultdict(list), defaultdict(list)
    for binary in build.report.binaries:
        if build.ownership.is_bundled(binary):
            bundled[binary.facts.bundled].append(binary)
        else:
            for portion in build.portions_in(binary):
                name = portion.component
                if name and is_library(name) and not build.ownership.is_own(name):
                    linked[name].append(portion)
    for name, binaries in bundled.items():
        option = _exclude(build, name, binaries)
        is_large = (
            option.remedy.installed_saving > build.report.installed_bytes * _WORTH_THE_TROUBLE
        )
        others = (b for b in build.report.binaries if b.facts.bundled != name)
        is_linked = not build.needed_by(others).isdisjoint(b.name for b in binaries)
        if option.harm != Harm.UNPLANNED or (is_large and not is_linked):
            yield option
    for name, portions in linked.items():
        yield Option(
            "unlink_library",
            name,
            removing(portions),
            Harm.DEPENDENCY,
            f"Link {name} dynamically."
            + " The saving is at least this: stripping hid the rest of its code."
            * any(p.binary is not None and name in p.binary.partly_named for p in portions),
            "Link its shared library instead of the static one (in CMake, the target without "
            "_static), pass --exclude for it to auditwheel repair, and depend on its package.",
            _MOVED,
            estimate=True,  # host code without a telling name is not counted
        )


def drop_unlinked_libraries(build: Anatomy) -> Iterator[Option]:
    """Those that lie outside every package, and that no extension needs, even by way of others."""
    binaries = build.report.binaries
    packages = {f.path.partition("/")[0] for f in build.files if f.path.endswith(".py")}
    spare = [
        binary
        for binary in binaries
        if (binary.facts.soname or binary.name.endswith((".dll", ".dylib")))
        and not (is_extension(binary.path) or binary.facts.bundled)
        and "/" in binary.path
        and binary.path.partition("/")[0] not in packages
    ]
    while True:
        paths = {binary.path for binary in spare}
        needed = build.needed_by(binary for binary in binaries if binary.path not in paths)
        unneeded = [b for b in spare if needed.isdisjoint((b.name, b.facts.soname.split("/")[-1]))]
        if len(unneeded) == len(spare):
            break
        spare = unneeded
    if spare and any(is_extension(binary.path) for binary in binaries):
        yield Option(
            "drop_unlinked_libraries",
            "",
            build.leaving_out(spare),
            Harm.UNPLANNED,
            f"Leave out {count_of(len(spare), 'library', 'libraries')} that no extension links; "
            f"the largest is {spare[0].path}.",
            excluding(build.backend, [], [binary.name for binary in spare]),
            "Keep any that is loaded by name, or that users link their own programs against.",
        )


def try_fewer_dependencies(build: Anatomy) -> Iterator[Suggestion]:
    """Of the largest binary that is written in Go or Rust, where its modules can be told apart."""
    for binary in sorted(build.own_binaries, key=lambda binary: -binary.bytes)[:1]:
        language = language_of(binary, build.backend)
        parts = [
            f"{each.name} ({format_size(each.bytes)})"
            for each in (binary.detail.namespaces if binary.detail else ())
            if (each.language == "go" and "." in each.name)
            or (each.language == "rust" and each.name != STANDARD_LIBRARY)
        ]
        if language in _FEWER and parts:
            yield Suggestion(
                "fewer_dependencies",
                f"Build {binary.name} without the dependencies that it does not use. "
                f"Its largest parts are {join_words(parts[:4])}.",
                _FEWER[language],
                "Which of them it can do without cannot be told from the binary.",
            )


def ship_fewer_siblings(build: Anatomy) -> Iterator[Option]:
    own = [b for b in build.report.binaries if not build.ownership.is_bundled(b)]
    families = dict.fromkeys(find_families(own, CodeIndex()).values())
    for family in families:
        variants = {variant_of(member.path) for member in family.members}
        pythons = {python for python, *_ in variants}
        if len(variants) > 1 and len(pythons) == 1:
            yield from _fewer(build, family)


def _exclude(build: Anatomy, name: str, binaries: list[Binary]) -> Option:
    sonames = sorted({_soname_of(b) for b in binaries if b.facts.soname and b.format == "elf"})
    how = "Leave its files out of the package."
    if sonames:
        flags = " ".join(f"--exclude {soname}" for soname in sonames)
        how = f"Run auditwheel repair {flags}, or stop copying it into the package."
    elif binaries[0].format in ("pe", "macho"):
        tool = "delvewheel repair" if binaries[0].format == "pe" else "delocate-wheel"
        how = f"Run {tool} --exclude {stable_name(binaries[0].name)}, or stop copying it."
    harm, catch = Harm.UNPLANNED, "Users must then get it elsewhere, and no package of it is known."
    if name == _DRIVER:
        harm = Harm.NONE
        catch = "None: the driver's library must be the one that is installed with the GPU."
    elif load_signatures().has_package(name):
        harm, catch, how = Harm.DEPENDENCY, _MOVED, f"{how} Declare its package as a dependency."
    effect = build.leaving_out(binaries)
    what = f"NVIDIA's driver ({binaries[0].name})" if name == _DRIVER else name
    return Option("unlink_library", name, effect, harm, f"Stop bundling {what}.", how, catch)


def _soname_of(binary: Binary) -> str:
    """As it was before auditwheel renamed it, which also took the soname's version away."""
    stem = binary.facts.soname.partition(".so")[0]
    original = stable_name(f"{stem}.so")
    return binary.facts.soname if original == f"{stem}.so" else f"'{original}*'"


def _fewer(build: Anatomy, family: Family) -> Iterator[Option]:
    """A CUDA runtime runs on every driver of its major version, so one build a major is enough."""
    members = sorted(family.members, key=lambda member: natural_key(member.path))
    by_need = grouped(members, lambda member: _major_of(family, member))
    label = family.label_of
    if spare := [member for alike in by_need.values() for member in alike[:-1]]:
        kept = join_words(label(alike[-1]) for alike in by_need.values())
        text = f"Ship {family.name} once for each major version of CUDA ({kept})"
        how = f"Stop building it for {join_words(map(label, spare), most=12)}, and load the others."
        catch = "Users of an older minor version need newer CUDA libraries, or a newer driver."
        harm = Harm.NEWER_DRIVER
    else:
        largest, *spare = sorted(family.members, key=lambda member: -member.bytes)
        text = f"Ship one build of {family.name} in each wheel"
        how = f"Publish a wheel for each of {join_words(map(label, family.members), most=12)}."
        catch = f"Users must pick theirs. The saving is that of the largest, {label(largest)}."
        harm = Harm.DEPENDENCY
    text += f", instead of {count_of(len(family.members), 'time')}."
    paths, effect = {member.path for member in spare}, build.leaving_out(spare)

    def is_gone(module: Module, offer: Loadable) -> bool:
        return harm == Harm.NEWER_DRIVER and module.path in paths

    if (rebuilt := Rebuilt.without(build.coverage, is_gone)).losses:
        catch += f" {rebuilt.text}"
    yield Option("fewer_siblings", family.name, effect, harm, text, how, catch, is_gone=is_gone)


def _major_of(family: Family, member: Binary) -> str:
    """Its label without the minor version of CUDA: `cuda126 nocublaslt` is `cuda12 nocublaslt`."""
    return re.sub(r"\b(cu|cuda)(1[0-9])[0-9]\b", r"\1\2", family.label_of(member))

"""The Python and platform that an install is for, and the wheels that fit them."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from sizetrack.errors import SizetrackError

_OLDEST_MINOR = 6
_LEGACY_GLIBC = {"1": 5, "2010": 12, "2014": 17}
# Where no version is named, the machine is taken to be a current one.
_CURRENT = {"linux": "manylinux_2_39", "musllinux": "musllinux_1_2", "macos": "macosx_26_0"}
_CPUS = {"x86_64": "x86_64|amd64|x64", "aarch64": "aarch64|arm64", "i686": "i686|win32|x86$"}
_SYSTEMS = {"musllinux": "musl", "linux": "linux", "macos": "macos|darwin|osx", "windows": "win"}
# sys_platform, platform_system, os_name, and how uv ends the platform's name.
_FACTS = {
    "linux": ("linux", "Linux", "posix", "unknown-linux-gnu"),
    "musllinux": ("linux", "Linux", "posix", "unknown-linux-musl"),
    "macos": ("darwin", "Darwin", "posix", "apple-darwin"),
    "windows": ("win32", "Windows", "nt", "pc-windows-msvc"),
}
_WINDOWS = {"x86_64": "win_amd64", "aarch64": "win_arm64", "i686": "win32"}
_MACHINES = {"win_amd64": "AMD64", "win_arm64": "ARM64", "win32": "x86"}


@dataclass(frozen=True)
class Target:
    python: str  # as `parse_python` gives it
    platform: str  # a wheel's platform tag, as `parse_platform` gives it

    def __str__(self) -> str:
        return f"Python {self.python} on {self.platform}"

    @property
    def full_version(self) -> str:
        """People install on a late patch release, not on 3.12.0."""
        return f"{self.python.removesuffix('t')}.99"

    @property
    def uv_platform(self) -> str:
        return f"{_cpu_of(self.platform)}-{_FACTS[_system_of(self.platform)][3]}"

    @property
    def markers(self) -> dict[str, str]:
        system, cpu = _system_of(self.platform), _cpu_of(self.platform)
        machine = "arm64" if (system, cpu) == ("macos", "aarch64") else cpu
        return {
            **dict(
                zip(("sys_platform", "platform_system", "os_name"), _FACTS[system][:3], strict=True)
            ),
            "platform_machine": _MACHINES.get(self.platform, machine),
            "python_version": self.python.removesuffix("t"),
            "python_full_version": self.full_version,
            "platform_release": "",
            "platform_version": "",
            "implementation_version": self.full_version,
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
        }

    def rank(self, wheel_tags: Iterable[tags.Tag]) -> int | None:
        """pip prefers the lowest. None if the wheel does not fit."""
        return min((self._ranks[tag] for tag in wheel_tags if tag in self._ranks), default=None)

    def fits(self, filename: str) -> bool:
        """A file that is not named as a wheel fits everywhere."""
        wheel_tags = _tags_of(filename)
        return not wheel_tags or self.rank(wheel_tags) is not None

    def meets(self, requires_python: str) -> bool:
        try:
            return SpecifierSet(requires_python).contains(self.full_version)
        except InvalidSpecifier:  # pip ignores it too
            return True

    @cached_property
    def _ranks(self) -> dict[tags.Tag, int]:
        minor = int(self.python[2:].removesuffix("t"))
        abi = f"cp3{self.python[2:]}{'m' if minor < 8 else ''}"
        platforms = _compatible(self.platform)
        ordered = [
            *tags.cpython_tags((3, minor), [abi], platforms),
            *tags.compatible_tags((3, minor), f"cp3{minor}", platforms),
        ]
        return {tag: rank for rank, tag in reversed(list(enumerate(ordered)))}


def parse_python(text: str) -> str:
    """`3.12`, `3.12.4`, `312`, `cp312` and `python3.12` are all `3.12`; `3.13t` has no GIL."""
    pattern = r"(?:cp|py|python)? ?3\.?([0-9]{1,2})(?:\.[0-9]+)?(t?)m?"
    match = re.fullmatch(pattern, text.strip().lower())
    if not match or int(match[1]) < _OLDEST_MINOR:
        raise SizetrackError(f"{text!r} is not a Python from 3.6 on; write one like 3.12.")
    return f"3.{int(match[1])}{match[2]}"


def parse_platform(text: str) -> str:
    """A wheel's tag, one of uv's names, or a word such as `windows`."""
    typed = text.strip().lower().replace("-", "_")
    system, cpu = _system_of(typed), _cpu_of(typed)
    rest = re.sub(
        f"{'|'.join(_CPUS.values())}|universal2|windows|unknown|apple|msvc|gnu|pc", "", typed
    )
    is_known = re.fullmatch(r"_*((many|musl)?linux(_musl)?|macosx?|darwin|osx|win|)[0-9_]*", rest)
    if not (system and is_known) or (cpu == "i686" and system != "windows"):
        raise SizetrackError(
            f"{text!r} is not a platform that can be resolved for. Write one like "
            "manylinux_2_28_x86_64, manylinux_2_28_aarch64, win_amd64 or macosx_14_0_arm64."
        )
    cpu = cpu or ("aarch64" if system == "macos" else "x86_64")
    if system == "windows":
        return _WINDOWS[cpu]
    prefix = _CURRENT[system]
    if versioned := re.search(r"(manylinux|musllinux|macosx)_[0-9]{1,2}_[0-9]{1,2}", rest):
        prefix = versioned[0]
    elif legacy := re.search(r"manylinux(1|2010|2014)", rest):
        prefix = f"manylinux_2_{_LEGACY_GLIBC[legacy[1]]}"
    return f"{prefix}_{'arm64' if (system, cpu) == ('macos', 'aarch64') else cpu}"


def targets_for(python: str, platform: str) -> list[Target]:
    """What was asked for. Where nothing was, this machine, and then the other Pythons."""
    native = [tag for tag in tags.platform_tags() if not tag.startswith("linux")]
    platform = parse_platform(platform or next(iter(native), "linux"))
    if python:
        return [Target(parse_python(python), platform)]
    minors = [sys.version_info.minor, *range(_minor_of(date.today()) + 2, _OLDEST_MINOR - 1, -1)]
    return [Target(f"3.{minor}", platform) for minor in dict.fromkeys(minors)]


def target_of(filename: str, day: date, python: str = "", platform: str = "") -> Target:
    """Where this file is installed: on a current machine, with a Python that was usual that day."""
    wheel_tags = sorted(_tags_of(filename), key=str)
    if not platform:
        named = next((tag.platform for tag in wheel_tags if tag.platform != "any"), "linux")
        platform = re.sub(
            r"(?<=linux)(1|2010|2014|_[0-9]_[0-9]+)|(?<=macosx)_[0-9]+_[0-9]+", "", named
        )
    usual = _minor_of(day)
    minors = sorted(range(_OLDEST_MINOR, usual + 5), key=lambda minor: abs(minor - usual))
    pythons = [python] if python else [f"3.{m}{free}" for free in ("", "t") for m in minors]
    for each in pythons:
        target = Target(parse_python(each), parse_platform(platform))
        if target.fits(filename):
            return target
    where = target if python else f"any CPython on {target.platform}"
    raise SizetrackError(f"{filename} cannot be installed for {where}.")


def _minor_of(day: date) -> int:
    """Of the Python that had been out for over a year, so that all packages had wheels for it."""
    return max(day.year - 2013, _OLDEST_MINOR)


def _tags_of(filename: str) -> frozenset[tags.Tag]:
    # A variant's label follows the three tags. A build tag starts with a digit, and precedes.
    plain = re.sub(
        r"^((?:[^-]+-){2}(?:[0-9][^-]*-)?[^-0-9][^-]*(?:-[^-]+){2})-[^-]+(?=\.whl$)",
        r"\1",
        filename,
    )
    try:
        return parse_wheel_filename(plain)[3]
    except InvalidWheelFilename:
        return frozenset()


def _compatible(platform: str) -> list[str]:
    match = re.fullmatch(r"([a-z]+)_([0-9]+)_([0-9]+)_(.+)", platform)
    if not match:
        return [platform]
    kind, major, newest, cpu = match[1], int(match[2]), int(match[3]), match[4]
    if kind == "macosx":
        return list(tags.mac_platforms((major, newest), cpu))
    found = []
    for minor in range(newest, -1, -1):
        found.append(f"{kind}_{major}_{minor}_{cpu}")
        found += [f"{kind}{old}_{cpu}" for old, glibc in _LEGACY_GLIBC.items() if glibc == minor]
    return [*found, f"linux_{cpu}"]


def _system_of(platform: str) -> str:
    return next((name for name, pattern in _SYSTEMS.items() if re.search(pattern, platform)), "")


def _cpu_of(platform: str) -> str:
    return next((name for name, pattern in _CPUS.items() if re.search(pattern, platform)), "")

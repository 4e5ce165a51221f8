"""Read the names of wheels, conda packages and other archives."""

import re
from dataclasses import dataclass
from datetime import date

from packaging.utils import canonicalize_name

from sizetrack.sources import variants
from sizetrack.sources.order import date_in, is_development, is_final

_WHEEL = re.compile(
    r"(?P<name>[^-]+)-(?P<version>[0-9][^-]*)(?:-(?P<build>[0-9][^-]*))?"
    r"-(?P<python>[^-]+)-(?P<abi>[^-]+)-(?P<platform>[^-]+)(?:-(?P<label>[0-9a-z_.]+))?\.whl"
)
_CONDA = re.compile(
    r"(?P<name>.+)-(?P<version>[0-9][^-]*)-(?P<build>[^-]+)\.(?P<format>conda|tar\.bz2)"
)
_ARCHIVE = re.compile(
    r"(?P<name>.+?)[-_]v?(?P<version>[0-9]+\.[0-9][0-9A-Za-z.+]*?)(?P<rest>[-_].*?)?"
    r"\.(?P<format>zip|tgz|tar(?:\.(?:gz|xz|zst|bz2))?)"
)
_SYSTEMS = {
    "musllinux": "musllinux",
    "linux": "linux",
    "macos|osx|darwin": "macos",
    r"(?<![a-z])win": "windows",
}
_PROCESSORS = {
    "universal2": "universal2",
    "x86[-_]64|amd64|x64|(?:linux|osx|win)-64": "x86_64",
    "aarch64|arm64": "aarch64",
    "ppc64le": "ppc64le",
    "s390x": "s390x",
    "armv7l": "armv7l",
    "riscv64": "riscv64",
    "i686|win32": "x86",
}


@dataclass(frozen=True)
class Name:
    package: str
    version: str  # without its local part
    variant: str = variants.UNLABELLED
    python: str = "any"
    os: str = "any"
    cpu: str = "any"
    format: str = "file"
    number: int = 0  # the build number, or a wheel's build tag
    from_nightly_folder: bool = False

    @property
    def built(self) -> date | None:
        return date_in(self.version)

    @property
    def channel(self) -> str:
        listed_as_nightly = self.from_nightly_folder and not is_final(self.version)
        return (
            "nightly"
            if self.built or is_development(self.version) or listed_as_nightly
            else "release"
        )

    @property
    def series_key(self) -> dict[str, str]:
        return {
            "package": self.package[:100],
            "channel": self.channel,
            "variant": self.variant[:60],
            "python": self.python[:30],
            "os": self.os[:30],
            "cpu": self.cpu[:30],
            "format": self.format,
        }


def parse_name(path: str) -> Name | None:
    """`path` is the decoded file name after its folders. None if it names no version."""
    *folders, filename = path.split("/")
    if len(filename) > 255:
        return None
    label, python = "", "any"
    if match := _WHEEL.fullmatch(filename):
        kind, platform, build = "whl", match["platform"], match["build"] or ""
        python, label = _python(match["python"], match["abi"]), match["label"] or ""
    elif (match := _CONDA.fullmatch(filename)) and _system(match["build"]) == "any":
        kind, platform = match["format"], folders[-1] if folders else ""
        build = match["build"].rpartition("_")[2]
        if found := re.search(r"py([23])\.?([0-9]{1,2}t?)", match["build"]):
            python = f"cp{found[1]}{found[2]}"
    elif match := _ARCHIVE.fullmatch(filename):
        kind, platform, build = match["format"], f"{match['name']}{match['rest'] or ''}", ""
    else:
        return None
    version, _, local = match["version"].partition("+")
    package, in_package = variants.split_package(canonicalize_name(match["name"]))
    variant = (
        variants.from_local_version(local)
        or in_package
        or (variants.from_conda_build(match["build"]) if match.re is _CONDA else "")
        or variants.from_folders(folders)
    )
    number = re.match(r"[0-9]{0,6}", build)
    return Name(
        package,
        version[:100],
        "-".join(dict.fromkeys(filter(None, (variant, label)))) or variants.UNLABELLED,
        python,
        _system(platform),
        _first_match(_PROCESSORS, platform) or (platform if kind == "whl" else "any"),
        kind,
        int(number[0] or 0) if number else 0,
        any("nightly" in folder for folder in folders),
    )


def _python(tag: str, abi: str) -> str:
    """`cp313t` stays apart from `cp313`; the floor of an `abi3` wheel may move within a series."""
    if abi == "none":
        return "py3" if tag.endswith("py3") else tag
    return abi.removesuffix("m")


def _system(platform: str) -> str:
    return _first_match(_SYSTEMS, platform) or "any"


def _first_match(table: dict[str, str], text: str) -> str:
    return next((name for pattern, name in table.items() if re.search(pattern, text.lower())), "")

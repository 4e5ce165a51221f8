"""Read the names of wheels, conda packages and other archives."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache

from packaging.utils import canonicalize_name

from sizetrack.naming import order, variants
from sizetrack.naming.labels import Label, read_label
from sizetrack.text import natural_key

_WHEEL = re.compile(
    r"(?P<name>[^-]+)-(?P<version>[0-9][^-]*)(?:-(?P<build>[0-9][^-]*))?"
    r"-(?P<python>[^-]+)-(?P<abi>[^-]+)-(?P<platform>[^-]+)(?:-(?P<label>[0-9a-z_.]+))?\.whl"
)
_CONDA = re.compile(
    r"(?P<name>.+)-(?P<version>[0-9][^-]*)-(?P<build>[^-]+)\.(?P<format>conda|tar\.bz2)"
)
_ARCHIVE_SUFFIX = r"\.(?P<format>zip|tgz|tar(?:\.(?:gz|xz|zst|bz2))?)"
_ARCHIVE = re.compile(
    r"(?P<name>.+?)[-_]v?(?P<version>[0-9]+\.[0-9][0-9A-Za-z.+]*?)(?P<rest>[-_].*?)?"
    + _ARCHIVE_SUFFIX
)
# Named by a date or a build number, as `sdk-20261201-linux.zip` and `llama-b4501-bin.zip` are.
_DAY = r"20[0-9]{2}-[01][0-9]-[0-3][0-9]|20[0-9]{2}[01][0-9][0-3][0-9](?:[0-9]{2}){0,3}"
_UNVERSIONED = re.compile(
    rf"(?P<name>.+?)[-_](?P<version>{_DAY}|(?:b|r|build)?[0-9]{{3,7}}|v[0-9]{{1,7}})"
    rf"(?P<rest>[-_].*?)?{_ARCHIVE_SUFFIX}"
)
_IN_VERSION_FOLDER = re.compile(
    r"v?(?P<version>[0-9]+\.[0-9][0-9A-Za-z.+]*)/(?P<name>[^/]+?)(?P<rest>)" + _ARCHIVE_SUFFIX
)
_PRE_RELEASE = re.compile(r"-(?:dev|alpha|beta|rc|pre)\.?[0-9]*(?:\+[0-9a-z.]+?)?(?=[-_]|$)")
_CONDA_PYTHON = re.compile(r"py([23])\.?([0-9]{1,2}t?)")
_CONDA_HASH = re.compile(r"h[0-9a-f]{7}(?![0-9a-f])")
_LONGEST_VARIANT = 60
_NO_LABEL = Label()
_GLIBC_OF = {"1": "_2_5", "2010": "_2_12", "2014": "_2_17"}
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


@dataclass(frozen=True, slots=True)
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
    local: Label = _NO_LABEL
    folders: Label = _NO_LABEL
    # What else could tell it from a file beside it: tags, and the words of its labels.
    traits: frozenset[str] = frozenset()
    conda_hash: str = ""

    # What only the files around it can tell; see `arranging`.
    listed_as: str = ""  # a channel
    flavour: str = ""
    follows: date | None = None

    @property
    def built(self) -> date | None:
        if dated := order.date_in(self.version):
            return dated
        if re.search(r"dev0*[1-9]", self.version):  # it counts commits, which says more
            return None
        if self.from_nightly_folder or self.listed_as == "nightly":
            calendar = read_label(self.version).day if order.is_final(self.version) else None
            return self.local.day or calendar or self.folders.day
        return self.local.day or (self.folders.day if self._is_development else None)

    @property
    def channel(self) -> str:
        if self.listed_as:
            return self.listed_as
        is_unfinished = self.from_nightly_folder and not order.is_final(self.version)
        counts_commits = self.local.commit and self.local.counter
        is_nightly = self.built or self._is_development or is_unfinished or counts_commits
        return "nightly" if is_nightly else "release"

    @property
    def is_final_release(self) -> bool:
        return self.channel == "release" and order.is_final(self.version)

    @property
    def may_be_overwritten(self) -> bool:
        """Nothing in a nightly's name says which night's it is."""
        is_pinned = self.built or self.local.commit or self.local.counter is not None
        return self.channel == "nightly" and not is_pinned

    @property
    def series_key(self) -> dict[str, str]:
        room = _LONGEST_VARIANT - len(self.flavour) - bool(self.flavour)
        return {
            "package": self.package[:100],
            "channel": self.channel,
            "variant": variants.with_flavour(self.variant[:room], self.flavour),
            "python": self.python[:30],
            "os": self.os[:30],
            "cpu": self.cpu[:30],
            "format": self.format,
        }

    @property
    def line(self) -> str:
        """The series key as one word."""
        return "/".join(self.series_key.values())

    def position(self, uploaded: datetime) -> str:
        if self.channel == "release":
            return order.release_position(self.version, self.number)
        counter = self.local.counter
        if built := self.built:
            number = self.number or self.local.time or min(counter or 0, 999_999)
            return order.dated_position(built, self.version, number)
        return order.undated_position(self.version, uploaded, counter, self.follows)

    @property
    def _is_development(self) -> bool:
        return order.is_development(self.version)


def parse_name(path: str) -> Name | None:
    """`path` is the decoded file name after its folders. None if it names no version."""
    *folders, filename = path.split("/")
    if len(filename) > 255:
        return None
    label, python, in_conda_build, conda_hash, pre_release = "", "any", "", "", ""
    if match := _WHEEL.fullmatch(filename):
        kind, platform, build = "whl", match["platform"], match["build"] or ""
        python, label = _python(match["python"], match["abi"]), match["label"] or ""
        traits = {_oldest_tag(platform), match["python"], *read_label(build).words}
    elif (match := _CONDA.fullmatch(filename)) and _system(match["build"]) == "any":
        kind, platform = match["format"], folders[-1] if folders else ""
        build = match["build"].rpartition("_")[2]
        if found := _CONDA_PYTHON.search(match["build"]):
            python = f"cp{found[1]}{found[2]}"
        in_conda_build = variants.from_conda_build(match["build"])
        conda_hash = "".join(_CONDA_HASH.findall(match["build"])[-1:])
        traits = {*read_label(_CONDA_PYTHON.sub("_", _CONDA_HASH.sub("_", match["build"]))).words}
    elif match := _archive_named(folders, filename):
        kind, platform, build = match["format"], f"{match['name']}{match['rest'] or ''}", ""
        if found := _PRE_RELEASE.match(rest := match["rest"] or ""):
            pre_release, rest = found[0], rest[found.end() :]
        traits = {*read_label(rest, with_versions=True).words}
    else:
        return None
    version, _, local = (match["version"] + pre_release).partition("+")
    is_nightly = any(says_nightly(folder) for folder in folders)
    if match.re is _UNVERSIONED:
        is_nightly |= not version.startswith("v")
        version = version.removeprefix("v").replace("-", "")
        local = version if re.fullmatch(_DAY, version) else ""
    package, in_package = variants.split_package(canonicalize_name(match["name"]))
    variant = (
        variants.from_local_version(local)
        or in_package
        or in_conda_build
        or variants.from_folders(folders)
        or variants.from_post_release(package, version)
    )
    number = re.match(r"[0-9]{0,6}", build)
    in_local = _label_of(local)
    in_folders = _label_of("/".join(f for f in folders if f.lstrip("v") != version), True)
    # A dated word is the version of something else, as in `rocm7.10.0a20251124`.
    traits |= {word for word in in_local.words if not (in_local.day and word.startswith("rocm"))}
    return Name(
        package,
        version[:100],
        "-".join(dict.fromkeys(filter(None, (variant, label)))) or variants.UNLABELLED,
        python,
        _system(platform),
        _processor(platform) or (platform if kind == "whl" else "any"),
        kind,
        int(number[0] or 0) if number else 0,
        is_nightly,
        in_local,
        in_folders,
        frozenset(traits),
        conda_hash,
    )


def _archive_named(folders: list[str], filename: str) -> re.Match[str] | None:
    """In `llama-b4501-ubuntu-22.04.zip`, the version is that of something else."""
    versioned, unversioned = _ARCHIVE.fullmatch(filename), _UNVERSIONED.fullmatch(filename)
    if versioned and unversioned and unversioned["version"].startswith("b"):
        return min(versioned, unversioned, key=lambda match: match.start("version"))
    in_folder = _IN_VERSION_FOLDER.fullmatch("/".join([*folders[-1:], filename]))
    return versioned or in_folder or unversioned


def says_nightly(address: str) -> bool:
    return re.search(r"(?<![a-z])nightl(?:y|ies)(?![0-9a-z])", address.lower()) is not None


_label_of = lru_cache(maxsize=1024)(read_label)


@lru_cache(maxsize=1024)
def _oldest_tag(platform: str) -> str:
    """`manylinux_2_17_x86_64.manylinux2014_x86_64` and both its halves are `manylinux_2_17`."""
    tags = (
        re.sub(r"(?<=manylinux)(1|2010|2014)", lambda old: _GLIBC_OF[old[1]], tag)
        for tag in platform.split(".")
    )
    oldest = min(tags, key=natural_key)
    return re.sub(rf"_({'|'.join(_PROCESSORS)})$", "", oldest)


def _python(tag: str, abi: str) -> str:
    """`cp313t` stays apart from `cp313`; the floor of an `abi3` wheel may move within a series."""
    if abi == "none":
        return "py3" if tag.endswith("py3") else tag
    return abi.removesuffix("m")


@lru_cache(maxsize=1024)
def _processor(platform: str) -> str:
    return _first_match(_PROCESSORS, platform)


@lru_cache(maxsize=1024)
def _system(platform: str) -> str:
    return _first_match(_SYSTEMS, platform) or "any"


def _first_match(table: dict[str, str], text: str) -> str:
    return next((name for pattern, name in table.items() if re.search(pattern, text.lower())), "")

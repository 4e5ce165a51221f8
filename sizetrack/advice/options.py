"""What every remedy is made from, and what it must say."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from msgspec import Struct

from sizetrack.advice.portions import Effect, Portion, portions_of, removing, saving_of
from sizetrack.advice.toolchains import backend_of
from sizetrack.model.archs import Arch
from sizetrack.model.gpus.coverage import Coverage
from sizetrack.model.gpus.modules import IsGone
from sizetrack.model.gpus.toolkits import OLDEST, Version
from sizetrack.model.grouping import grouped
from sizetrack.model.ownership import Ownership
from sizetrack.model.purposes import purpose_of
from sizetrack.model.report import Binary, File, Report


class Harm(IntEnum):
    """A plan takes steps in this order."""

    NONE = 0
    TO_DEVELOPERS = 1  # debugging or linking gets harder
    UNWANTED_GPUS = 2  # those that a plan was not asked to keep
    WORK = 3  # users lose nothing, but it takes more than a flag
    NEWER_DRIVER = 4
    DEPENDENCY = 5
    REWRITE = 6
    LOST_GPUS = 7
    UNPLANNED = 8  # whether it can be done at all cannot be told from the files


class Share(Struct, frozen=True):
    """The part of a saving that one means controls."""

    means: str  # arch_list, nvprune or bundled
    download_saving: int
    installed_saving: int


class Remedy(Struct, frozen=True):
    kind: str
    subject: str
    download_saving: int
    installed_saving: int
    text: str
    how: str = ""
    catch: str = ""
    estimate: bool = False  # the saving is modelled, not read from or tried on the build's bytes
    shares: list[Share] = []
    flags: dict[str, str] = {}  # the whole new arch list, by the compiler or variable that takes it


class Suggestion(Struct, frozen=True):
    """A remedy whose saving only a rebuild can tell."""

    kind: str
    text: str
    how: str
    catch: str
    saving: str = "unknown"


@dataclass(frozen=True, eq=False)
class Option:
    """A remedy, with what a plan needs to know of it."""

    kind: str
    subject: str
    effect: Effect
    harm: Harm
    text: str
    how: str
    catch: str
    estimate: bool = False
    shares: list[Share] = field(default_factory=list)
    is_gone: IsGone | None = None  # the images that GPUs lose by it
    age: int = 0  # of lost GPUs, the lowest goes first
    replaces: str = ""  # the kind that it makes pointless
    drops: frozenset[str] = frozenset()  # the archs that it takes out of the project's code
    adds: frozenset[str] = frozenset()  # those that it puts in their place
    flags: dict[str, str] = field(default_factory=dict)
    toolkit: Version = OLDEST  # the first that can do it

    @cached_property
    def remedy(self) -> Remedy:
        saving = saving_of(self.effect)
        words = self.text, self.how, self.catch
        return Remedy(
            self.kind,
            self.subject,
            saving.download,
            saving.installed,
            *words,
            self.estimate,
            self.shares,
            self.flags,
        )


class Anatomy:
    """A report, taken apart for advice."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.ownership = Ownership(report)
        self.coverage = Coverage.of(report)
        self.backend = backend_of(report)
        self.files = report.members
        self.portions = list(portions_of(report))
        self._by_path = grouped(self.portions, lambda portion: portion.file.path)

    @cached_property
    def own_binaries(self) -> list[Binary]:
        """Those that the project links, tests apart."""
        linked = (b for b in self.report.binaries if b.format != "ar" and b.bytes)
        return [b for b in linked if not (self.ownership.is_bundled(b) or purpose_of(b.path)[1])]

    @cached_property
    def images(self) -> list[Portion]:
        """Those in binaries that the project links."""
        gpu = (portion for portion in self.portions if portion.role == "gpu")
        return [each for each in gpu if each.binary and not self.ownership.is_bundled(each.binary)]

    @cached_property
    def own_images(self) -> list[Portion]:
        """Those that the project's compiler flags control."""
        return [e for e in self.images if self.ownership.is_own(e.component) and not e.loose]

    @cached_property
    def own_archs(self) -> set[Arch]:
        return {Arch.of(portion.arch) for portion in self.own_images}

    def portions_in(self, file: File) -> list[Portion]:
        return self._by_path.get(file.path, [])

    def needed_by(self, binaries: Iterable[Binary]) -> set[str]:
        return {name.rpartition("/")[2] for binary in binaries for name in binary.facts.needed}

    def leaving_out(self, files: Iterable[File]) -> Effect:
        return removing(portion for file in files for portion in self.portions_in(file))

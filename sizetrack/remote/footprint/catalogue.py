"""The releases of each package that an install could choose from, with the wheel that pip picks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from sizetrack.errors import UnreadableError
from sizetrack.naming.order import date_in
from sizetrack.naming.target import Target
from sizetrack.remote.footprint.pip_choices import Choices
from sizetrack.remote.listing.places import Offer, Place
from sizetrack.text import join_words

# How far a package's choice has been widened, because the narrower one did not resolve.
_FIRST_TIER, _ALL_TIERS, _WITH_PINNED = range(3)


@dataclass(frozen=True)
class Edition:
    """One version of a package, as one file."""

    version: Version
    offer: Offer
    is_wheel: bool
    preference: tuple[object, ...]  # pip takes the highest
    day: date | None


class Catalogue:
    """A later tier of places is asked only for what the earlier ones cannot give.

    With `late_pins`, a version that is required exactly may have been uploaded after `as_of`:
    the parts of one release are not published at once, and PyTorch uploads some again each night.
    """

    def __init__(
        self,
        tiers: Sequence[Sequence[Place]],
        target: Target,
        as_of: date | None = None,
        late_pins: bool = False,
    ) -> None:
        self.target, self.as_of = target, as_of
        self.pins: set[tuple[str, Version]] = set()
        self._tiers, self._late_pins = tiers, late_pins
        self._listed: dict[tuple[str, int], list[Edition]] = {}
        self._widths: Counter[str] = Counter()

    @property
    def label(self) -> str:
        return join_words(place.label for tier in self._tiers for place in tier)

    def editions(self, package: str) -> dict[Version, Edition]:
        width, found = self._widths[package], []
        for tier in range(len(self._tiers)):
            found += [e for e in self._in_tier(package, tier) if self._is_out(package, e, width)]
            if width == _FIRST_TIER and any(edition.is_wheel for edition in found):
                break
        found = [each for each in found if self._choices.allows(package, each.version)]
        wheels = [edition for edition in found if edition.is_wheel]
        return _best(found if self._choices.takes_sources(package, bool(wheels)) else wheels)

    @cached_property
    def _choices(self) -> Choices:
        return Choices.of_pip(self.target)

    def widen(self, packages: Iterable[str]) -> bool:
        """By the least step that offers more of any of these. False if none does."""
        before = {package: self.editions(package).keys() for package in packages}
        for width in (_ALL_TIERS, _WITH_PINNED):
            for package in before:
                self._widths[package] = max(self._widths[package], width)
            if any(self.editions(package).keys() != known for package, known in before.items()):
                return True
        return False

    def find(self, requirement: Requirement) -> Edition | None:
        """The wheel that `pip download --no-deps` would take. None if it would take an sdist."""
        edition = self._pips_choice(requirement)
        return edition if edition and edition.is_wheel else None

    def _pips_choice(self, requirement: Requirement) -> Edition | None:
        """A yanked file is taken only for an exact pin that nothing else meets."""
        package = canonicalize_name(requirement.name)
        listed = [e for tier in range(len(self._tiers)) for e in self._in_tier(package, tier)]
        listed = [e for e in listed if self._is_in_time(e)]
        is_pinned = any(
            each.operator in ("==", "===") and "*" not in each.version
            for each in requirement.specifier
        )
        if not is_pinned:  # what is named exactly is wanted whatever pip would install
            has_wheels = any(each.is_wheel for each in listed)
            takes_sources = self._choices.takes_sources(package, has_wheels)
            listed = [e for e in listed if self._choices.allows(package, e.version)]
            listed = [e for e in listed if e.is_wheel or takes_sources]
        current = [edition for edition in listed if not edition.offer.entry.yanked]
        for editions in map(_best, (current, listed) if is_pinned else (current,)):
            if version := max(requirement.specifier.filter(editions), default=None):
                return editions[version]
        return None

    def why_not(self, requirement: Requirement) -> UnreadableError:
        """After `find` found nothing."""
        places = (place for tier in self._tiers for place in tier)
        if not any(place.offers(requirement.name) for place in places):
            return UnreadableError(
                f"There is no file {requirement}, and {self.label} lists no package of that name."
            )
        when = f" as of {self.as_of}" if self.as_of else ""
        source = self._pips_choice(requirement)
        instead = f" pip would build {source.version} from its sdist." if source else ""
        return UnreadableError(
            f"{self.label} has no wheel of {requirement} for {self.target}{when}.{instead} "
            "--python and --platform choose another."
        )

    def _is_out(self, package: str, edition: Edition, width: int) -> bool:
        versions = edition.version, Version(edition.version.public)
        if width >= _WITH_PINNED and any((package, each) in self.pins for each in versions):
            return self._late_pins or self._is_in_time(edition)
        return self._is_in_time(edition) and not edition.offer.entry.yanked

    def _is_in_time(self, edition: Edition) -> bool:
        return self.as_of is None or edition.day is None or edition.day <= self.as_of

    def _in_tier(self, package: str, tier: int) -> list[Edition]:
        if (package, tier) not in self._listed:
            offers = (offer for place in self._tiers[tier] for offer in place.offers(package))
            editions = (self._edition(package, offer, tier) for offer in offers)
            self._listed[package, tier] = _dated([edition for edition in editions if edition])
        return self._listed[package, tier]

    def _edition(self, package: str, offer: Offer, tier: int) -> Edition | None:
        entry = offer.entry
        is_wheel = entry.filename.endswith(".whl")
        try:
            if is_wheel:
                name, version, build, wheel_tags = parse_wheel_filename(entry.filename)
                rank = self.target.rank(wheel_tags)
            else:
                (name, version), build, rank = parse_sdist_filename(entry.filename), (), 0
        except ValueError:  # pip passes it over too
            return None
        if name != package or rank is None or not self.target.meets(entry.requires_python):
            return None
        day = date_in(version.public) or (entry.uploaded.date() if entry.uploaded else None)
        preference = is_wheel, not entry.yanked, -tier, -rank, build
        return Edition(version, offer, is_wheel, preference, day)


def _dated(editions: list[Edition]) -> list[Edition]:
    """A copy on a mirror with no upload times is as old as the same release elsewhere."""
    days: dict[str, date] = {}
    for each in editions:
        if each.day:
            days[each.version.public] = min(each.day, days.get(each.version.public, each.day))
    return [replace(each, day=each.day or days.get(each.version.public)) for each in editions]


def _best(editions: Iterable[Edition]) -> dict[Version, Edition]:
    return {each.version: each for each in sorted(editions, key=lambda each: each.preference)}

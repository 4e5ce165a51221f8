"""Tell code from debug information and from compression, in two images that match."""

from dataclasses import dataclass, field

from sizetrack.model.quantities import Sizes
from sizetrack.model.report import Cell, StoredImage

MIXED = ""  # the codec of images that do not share one
PLAIN = "none"

# Compiling the same source again moves its expanded size, and its ratio, by less than these.
_SAME_CODE, _CLEARLY = 0.05, 0.1
# Small images are stored plain whatever the flags, so the codec of many is that of nearly all.
_NEARLY_ALL = 0.9


@dataclass(frozen=True, slots=True)
class Images:
    """One image, or the sum of several. The last three sizes are expanded bytes."""

    sizes: Sizes = field(default_factory=Sizes)
    codec: str = MIXED
    expanded: int = 0
    kernel_code: int = 0
    debug: int = 0

    @classmethod
    def of_images(cls, images: list[StoredImage]) -> "Images":
        expanded = sum(image.expanded_bytes for image in images)
        codec = max(images, key=lambda image: image.expanded_bytes).codec
        if sum(i.expanded_bytes for i in images if i.codec == codec) < expanded * _NEARLY_ALL:
            codec = MIXED
        kernel_code = sum(image.kernel_bytes for image in images)
        debug = sum(image.debug_bytes for image in images)
        return cls(Sizes.of(*images), codec, expanded, kernel_code, debug)

    @classmethod
    def of_cell(cls, cell: Cell, codecs: list[str]) -> "Images":
        compressed = [codec for codec in codecs if codec != PLAIN]
        plain_share = cell.uncompressed_bytes / max(cell.expanded_bytes, 1)
        codec = MIXED
        if plain_share >= _NEARLY_ALL:
            codec = PLAIN
        elif plain_share <= 1 - _NEARLY_ALL and len(compressed) == 1:
            codec = compressed[0]
        return cls(Sizes.of(cell), codec, cell.expanded_bytes, 0, cell.debug_bytes)

    def __bool__(self) -> bool:
        return bool(self.sizes or self.expanded)

    def __add__(self, other: "Images") -> "Images":
        if not self:
            return other
        return Images(
            self.sizes + other.sizes,
            self.codec if self.codec == other.codec else MIXED,
            self.expanded + other.expanded,
            self.kernel_code + other.kernel_code,
            self.debug + other.debug,
        )

    def has_other_codec_than(self, other: "Images") -> bool:
        return MIXED not in (self.codec, other.codec) and self.codec != other.codec

    def may_be_recompressed_in(self, other: "Images") -> bool:
        """About the same code is stored in another number of bytes."""
        if self.codec == other.codec == PLAIN or self.sizes.installed == other.sizes.installed:
            return False
        return (
            abs(self.expanded - other.expanded) <= max(self.expanded, other.expanded) * _SAME_CODE
        )

    def stored_size_of(self, expanded: int) -> Sizes:
        return self.sizes * (expanded / max(self.expanded, 1))


@dataclass(frozen=True)
class Shares:
    code: Sizes
    debug: Sizes
    compression: Sizes


def was_recompressed(pairs: list[tuple[Images, Images]]) -> bool:
    """Whether the stored bytes moved clearly, and by more than the changed code could weigh."""
    was = sum(old.sizes.installed for old, _ in pairs)
    now = sum(new.sizes.installed for _, new in pairs)
    changed_code = sum(abs(new.expanded - old.expanded) for old, new in pairs)
    return abs(now - was) > max(changed_code, min(was, now) * _CLEARLY)


def debug_change(old: Images, new: Images) -> int:
    """On the code that both have, in expanded bytes. More code brings its own along, as code."""
    old_code, new_code = max(old.expanded - old.debug, 1), max(new.expanded - new.debug, 1)
    common = min(old_code, new_code)
    was, now = old.debug * common / old_code, new.debug * common / new_code
    in_all = new.debug - old.debug
    if (now - was) * in_all <= 0 or abs(now - was) <= min(was, now) * _CLEARLY:
        return 0
    return min(round(now - was), in_all, key=abs)


def split_change(old: Images, new: Images, recompressed: bool) -> Shares:
    """Compression acts on the code that both have; the rest counts as stored where it is."""
    compression = Sizes()
    if recompressed:
        common = min(old.expanded, new.expanded)
        compression = new.stored_size_of(common) - old.stored_size_of(common)
    rest = new.sizes - old.sizes - compression
    more_debug = debug_change(old, new)
    more_code = new.expanded - old.expanded - more_debug
    if not more_debug:
        debug = Sizes()
    elif old.kernel_code == new.kernel_code > 0 and not (old.debug and new.debug):
        debug = rest  # with the headers and symbols of the debug sections
    elif more_debug * more_code >= 0:
        debug = rest * (more_debug / (more_debug + more_code))
    else:
        debug = rest - (new if more_code > 0 else old).stored_size_of(more_code)
    holder = new if more_debug > 0 else old
    if abs(debug.installed) > holder.sizes.installed:  # it cannot outweigh the image that holds it
        debug *= holder.sizes.installed / abs(debug.installed)
    return Shares(rest - debug, debug, compression)

"""Really compress a sample of a binary's images as other flags would, and scale up the result.

Images are drawn in proportion to their stored size, so the mean of their ratios is that of all.
"""

import zlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import accumulate, repeat
from typing import Any

import lz4.block
import zstandard

from sizetrack.errors import MalformedError
from sizetrack.measure.blob import Blob
from sizetrack.measure.gpu.images import Container, Image
from sizetrack.measure.gpu.kernel_table import OpenedImage
from sizetrack.measure.gpu.kernels import expand, without_debug
from sizetrack.model.archs import Arch
from sizetrack.model.gpus.toolkits import CONCAT_TOOLKIT, too_old_for
from sizetrack.model.grouping import grouped
from sizetrack.model.report import Trial

# For a whole build; a binary gets its share of each.
_DRAWS, _EXACT_BYTES = 80, 12 * 2**20
# Level 19 does 2 MB a second. So it gets only slices, of one draw in a few, and a quick level
# stands in for it on the rest.
_SLICES, _SLICE_BYTES, _ONE_IN = 2, 3 * 2**16, 4
_STAND_IN, _STAND_IN_LEVEL = "stand-in", 3
_MOST_BYTES = 2**26  # of one image
# What an entry's header and padding take in the archive.
_HEADER_DOWNLOAD = 24
_MEAN_PADDING = 4  # payloads are padded to 8 bytes
_PILOT_DRAWS, _PILOT_BYTES, _NO_GAIN = 4, 2**21, 0.97

Ratios = dict[Any, tuple[float, float]]  # by change: installed and download, after to before


@dataclass(frozen=True)
class Sampling:
    blob: Blob
    share: float  # this binary's, of the build
    pool: Executor
    containers: Sequence[Container]


@dataclass(frozen=True)
class _Draw:
    blob: Blob
    image: Image
    container: Container
    exact: bool  # all of it is compressed, and not only slices
    slow: bool  # it gets level 19 too


def try_images(sampling: Sampling, images: Sequence[OpenedImage]) -> list[Trial]:
    """`images` are those that the project's flags control."""
    by_codec = defaultdict(list)
    for each in images:
        if each.image.codec in _CODECS and each.image.arch.startswith(("sm_", "compute_", "gfx")):
            by_codec[each.image.codec].append(each)
    trials = []
    whole = sampling.share / max(sum(each.image.size for each in images), 1)
    for codec, alike in by_codec.items():
        sampling = replace(sampling, share=whole * sum(each.image.size for each in alike))
        cuda = [each for each in alike if not each.image.arch.startswith("gfx")]
        if cuda and not (codec == "zstd" and _is_packed_for_size(sampling, cuda)):
            trials += _scale_up(sampling, codec, cuda, _compressed)
        elif codec == "none":
            trials += _scale_up(sampling, codec, alike, _bundled)
        trials += _concatenated(sampling, codec, cuda)
        with_debug = [each for each in alike if each.debug and each.image.contents is None]
        if with_debug:
            trials += _scale_up(sampling, codec, with_debug, _stripped)
    return trials


def _concatenated(sampling: Sampling, codec: str, images: Sequence[OpenedImage]) -> list[Trial]:
    """Only small fatbins are tried, and only they are taken to gain. Few toolkits can do it."""
    if too_old_for(CONCAT_TOOLKIT, {Arch.of(name) for name in {e.image.arch for e in images}}):
        return []
    small, large = list[OpenedImage](), list[OpenedImage]()
    for members in grouped(images, lambda each: each.container).values():
        is_small = len(members) > 1 and sum(e.image.expanded for e in members) <= _PILOT_BYTES
        (small if is_small else large).extend(members)
    if not small:
        return []
    weights = _draw(small, _PILOT_DRAWS)
    draws = _draws(sampling, small, weights, exact=True)
    outcomes = list(sampling.pool.map(_attempt, repeat(_together), draws))
    if not all(outcomes):
        return []
    size, download = _mean(list(zip(weights.values(), outcomes, strict=True)), "concat")
    stored = sum(each.image.size for each in small)
    untried = sum(each.image.size for each in large), sum(each.download for each in large)
    return [
        Trial(
            "concat",
            codec,
            untried[0] + round(stored * size),
            untried[1] + round(stored * download),
        )
    ]


def _together(draw: _Draw) -> Ratios:
    """nvcc joins PTX with PTX, and cubins with those on the same side of sm_100."""
    images = [each for each in draw.container.images if each.codec == draw.image.codec]
    data = {each: _expanded(replace(draw, image=each)) for each in images}
    alike = grouped(images, lambda e: Arch.of(e.arch).is_ptx or (Arch.of(e.arch).number // 100,))
    after = sum(len(_zstd(b"".join(map(data.__getitem__, each)), 5)) for each in alike.values())
    stored = sum(each.length for each in images)
    # The level of a zstd image is not known, so it is compared at the same one.
    apart = sum(len(_zstd(each, 5)) for each in data.values()) if images[0].codec == "zstd" else 0
    headers = sum(each.size - each.length for each in images)
    ratio = (after * stored / (apart or stored) + headers) / (stored + headers)
    return {"concat": (ratio, ratio)}


def _is_packed_for_size(sampling: Sampling, images: Sequence[OpenedImage]) -> bool:
    """A zstd image does not show its level. It had the slow one if the quick one does worse."""
    images = [each for each in images if each.image.expanded <= _PILOT_BYTES] or images
    draws = _draws(sampling, images, _draw(images, _PILOT_DRAWS), exact=True)
    return all(sampling.pool.map(_beats_quick_zstd, draws))


def _beats_quick_zstd(draw: _Draw) -> bool:
    try:
        return draw.image.length < len(_CODECS["zstd"](_expanded(draw))) * _NO_GAIN
    except MalformedError:
        return False


def _scale_up(
    sampling: Sampling,
    codec: str,
    images: Sequence[OpenedImage],
    change: Callable[[_Draw], Ratios],
) -> list[Trial]:
    """`change` gives download bytes against stored ones, except that `no_debug` gives a factor."""
    exact = sum(each.image.expanded for each in images) <= _EXACT_BYTES * sampling.share
    if exact:
        weights = {index: each.image.size for index, each in enumerate(images)}
    else:
        weights = _draw(images, max(round(_DRAWS * sampling.share), 1))

    outcomes = sampling.pool.map(_attempt, repeat(change), _draws(sampling, images, weights, exact))
    results = list(zip(weights.values(), outcomes, strict=True))
    stored = sum(each.image.size for each in images)
    trials = []
    for name in {name: None for _, ratios in results for name in ratios if name != _STAND_IN}:
        tried = [(weight, ratios) for weight, ratios in results if name in ratios]
        size, download = _mean(tried, name)
        if name == "zstd_size" and not exact:
            untried_factor = _mean(results, _STAND_IN)[0] / _mean(tried, _STAND_IN)[0]
            size, download = size * untried_factor, download * untried_factor
        base = sum(each.download for each in images) if name == "no_debug" else stored
        trials.append(Trial(name, codec, round(stored * size), round(base * download)))
    return trials


def _mean(results: list[tuple[int, Ratios]], name: str) -> tuple[float, float]:
    rows = [(weight, *ratios[name]) for weight, ratios in results if name in ratios]
    whole = sum(weight for weight, _, _ in rows)
    return (
        sum(weight * size for weight, size, _ in rows) / whole,
        sum(weight * download for weight, _, download in rows) / whole,
    )


def _draws(
    sampling: Sampling, images: Sequence[OpenedImage], indexes: Iterable[int], exact: bool
) -> list[_Draw]:
    drawn = [images[index] for index in indexes]
    step = 1 if exact else min(max(len(drawn) // _ONE_IN, 1), _ONE_IN)
    return [
        _Draw(
            sampling.blob, e.image, sampling.containers[e.container], exact, at % step == step // 2
        )
        for at, e in enumerate(drawn)
    ]


def _attempt(change: Callable[[_Draw], Ratios], draw: _Draw) -> Ratios:
    try:
        return change(draw)
    except MalformedError:
        return {}


def _draw(images: Sequence[OpenedImage], count: int) -> dict[int, int]:
    """At even steps through the bytes, in order of how well they pack: that spreads the sample."""

    def packing(index: int) -> float:
        return images[index].download / max(images[index].image.expanded, 1)

    order = sorted(range(len(images)), key=packing)
    ends = list(accumulate(images[index].image.size for index in order))
    steps = (ends[-1] * (2 * draw + 1) // (2 * count) for draw in range(count))
    return Counter(order[bisect_right(ends, step)] for step in steps)


def _compressed(draw: _Draw) -> Ratios:
    """nvcc 13 uses zstd at level 5, or at 19 for size. Earlier ones use LZ4's level 2."""
    image = draw.image
    if not (data := _expanded(draw)[:_MOST_BYTES]):
        raise MalformedError("an image is empty")
    scale = image.expanded / len(data)
    header = image.size - (image.length + 7) // 8 * 8

    def ratios(size: float, download: float) -> tuple[float, float]:
        stored, packed = size * scale + header + _MEAN_PADDING, download * scale + _HEADER_DOWNLOAD
        return stored / image.size, packed / image.size

    sample = data if draw.exact else _slices_of(data)
    stand_in = cache(lambda level: len(_stand_in_for(level)(data)))

    def zstd_size(level: int) -> float:
        """The stand-in gets the whole image, and the sample says how the two compare."""
        size = len(_zstd(sample, level))
        return (
            size if sample is data else size * stand_in(level) / len(_stand_in_for(level)(sample))
        )

    found = {} if draw.exact else {_STAND_IN: ratios(stand_in(19), 0)}
    if draw.slow:
        smallest = zstd_size(19)
        found["zstd_size"] = ratios(smallest, smallest)
    if image.codec == "none":
        quick, whole = _lz4(sample), len(data) / len(sample)
        found["lz4"] = ratios(len(quick) * whole, _deflated(quick) * whole)
        fast = zstd_size(5)
        found["zstd"] = ratios(fast, fast)
    return found


def _slices_of(data: bytes) -> bytes:
    if len(data) <= _SLICES * _SLICE_BYTES:
        return data
    step = len(data) // _SLICES
    starts = range((step - _SLICE_BYTES) // 2, len(data), step)
    return b"".join(data[start : start + _SLICE_BYTES] for start in starts)


def _stand_in_for(level: int) -> Callable[[bytes], bytes]:
    """A quick level, with this one's window."""
    window = zstandard.ZstdCompressionParameters.from_level(level).window_log
    settings = zstandard.ZstdCompressionParameters.from_level(
        _STAND_IN_LEVEL, window_log=window, enable_ldm=True
    )
    return zstandard.ZstdCompressor(compression_params=settings).compress


def _bundled(draw: _Draw) -> Ratios:
    """clang compresses a whole bundle as one, with zstd at level 3 and long matches."""
    bundle = draw.container
    data = draw.blob.peek(bundle.offset, min(bundle.size, _MOST_BYTES))
    settings = zstandard.ZstdCompressionParameters.from_level(3, window_log=27, enable_ldm=True)
    packed = len(zstandard.ZstdCompressor(compression_params=settings).compress(data))
    ratio = packed * (bundle.size / len(data)) / sum(image.size for image in bundle.images)
    return {"bundle": (ratio, ratio)}


def _stripped(draw: _Draw) -> Ratios:
    image, whole = draw.image, _expanded(draw)
    before, after = (_CODECS[image.codec](data) for data in (whole, without_debug(whole, image)))
    return {"no_debug": (len(after) / len(before), _deflated(after) / _deflated(before))}


def _expanded(draw: _Draw) -> bytes:
    return expand(draw.blob.read(draw.image.payload, draw.image.length), draw.image)


def _zstd(data: bytes, level: int) -> bytes:
    return zstandard.ZstdCompressor(level).compress(data)


def _lz4(data: bytes) -> bytes:
    return bytes(lz4.block.compress(data, "high_compression", compression=2, store_size=False))


def _deflated(data: bytes) -> int:
    return len(zlib.compress(data, wbits=-15))


_CODECS: dict[str, Callable[[bytes], bytes]] = {
    "none": bytes,
    "lz4": _lz4,
    "zstd": partial(_zstd, level=5),
}

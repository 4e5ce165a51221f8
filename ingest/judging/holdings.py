"""What stored builds hold, for the rules."""

from collections import Counter
from functools import lru_cache

from ingest.models import Breakdown
from ingest.storage.blobs import PartsKey, load_parts, parts_key
from sizetrack.watch.holdings import WHOLE, Holdings, parts_in
from sizetrack.watch.points import Gauge
from sizetrack.watch.shapes import Shape, parts_of, shape_between


class StoredHoldings(Holdings):
    def change(self, old: int, new: int) -> Shape:
        keys = parts_key(old), parts_key(new)
        return shape_between(*map(_shape, keys)) if all(keys) else {}

    def parts(self, build: int, gauge: Gauge, fine: bool = False) -> Shape:
        if gauge.quantity == "footprint":
            stored = Breakdown.objects.filter(build=build, dimension=Breakdown.Dimension.PACKAGE)
            packages, column = stored.first(), Breakdown.COLUMNS["download"]
            if packages is None:
                return {}
            return {WHOLE: Counter({name: row[column] for name, row in packages.sizes.items()})}
        key = parts_key(build, with_detail=fine)
        return _parts(key, gauge) if key else {}


STORED = StoredHoldings()


@lru_cache(maxsize=8)
def _shape(key: PartsKey) -> Shape:
    return parts_of(load_parts(key))


@lru_cache(maxsize=24)
def _parts(key: PartsKey, gauge: Gauge) -> Shape:
    return parts_in(load_parts(key), gauge)

"""`sizetrack history`: the files that its options choose, and which jumps are worth a download."""

import re
from argparse import Namespace
from collections.abc import Iterable
from datetime import UTC, datetime

from sizetrack.cli.history.quota import quota_of
from sizetrack.cli.history.walking import Walk, leap, walk
from sizetrack.cli.inputs import Inputs
from sizetrack.errors import FetchError, SizetrackError, UnreadableError
from sizetrack.explain.compare import compare
from sizetrack.model.history import History, Leap, Reading, largest
from sizetrack.naming.following import Stop, follow, readable
from sizetrack.remote.listing.places import Offer
from sizetrack.remote.outlines import OutlineReader
from sizetrack.render.progress import ProgressBar, notify
from sizetrack.sizes import format_size, parse_size, require_unit
from sizetrack.text import count_of, join_words

FIRST_TRY_BYTES = 400 * 10**6
_MOST_WITHOUT_RANGES = 10**9


def take_history(options: Namespace) -> History:
    inputs = Inputs(options)
    limit = parse_size(require_unit(options.quota)) if options.quota else None
    if limit == 0:
        raise SizetrackError("--quota must be more than 0.")
    if not re.fullmatch(r"[\w.-]+", options.package):
        raise SizetrackError("Give a bare name, such as torch; --since and --match narrow it.")
    places = inputs.indexes.places
    listings = [(place, place.offers(options.package)) for place in places]
    offers = [offer for _, found in listings for offer in found]
    if not offers:
        labels = join_words(place.label for place in places)
        raise SizetrackError(f"{labels} lists no package {options.package}.")
    by_path = {offer.entry.path: offer for offer in offers if not offer.entry.yanked}
    lines, followed = follow(_chosen(by_path.values(), options), options.python, options.platform)
    reader = OutlineReader(notify, _MOST_WITHOUT_RANGES)
    with ProgressBar() as bar:
        what = f"Reading {count_of(sum(map(len, lines.values())), 'directory', 'directories')}"
        found = walk(lines, by_path, reader, lambda share: bar.update(what, share))
    if not found.builds:
        raise UnreadableError(found.unread[0])
    jumps = _deepened(found, options.deep, inputs)
    indexed = next((each for place, each in listings if each and place.kind == "index"), [])
    quota = quota_of([offer.entry for offer in indexed], limit, datetime.now(UTC).date())
    return History(
        options.package, followed, found.builds, jumps, quota, found.unread, reader.bytes_read
    )


def _chosen(offers: Iterable[Offer], options: Namespace) -> list[Stop]:
    globs, since = " ".join(options.match), options.since
    stops = readable({o.entry.path: o.entry.uploaded for o in offers if o.entry.matches(globs)})
    if not stops:
        matching = f" that matches {globs}" if globs else ""
        raise SizetrackError(f"{options.package} has no wheel or zip{matching}.")
    if since and any(stop.day is None for stop in stops):
        notify("The listing does not date every file, so --since keeps those that have no date.")
    stops = [stop for stop in stops if not (since and stop.day and stop.day < since)]
    stops = [stop for stop in stops if stop.name.is_final_release or not options.releases_only]
    if not stops:
        raise SizetrackError(f"--since and --releases-only leave no file of {options.package}.")
    return stops


def _deepened(found: Walk, count: int | None, inputs: Inputs) -> list[Leap]:
    """By default the largest jump, if that is a small download."""
    chosen = largest(found.jumps)[: 1 if count is None else count]
    sides = {side: found.offers[side] for jump in chosen for side in (jump.old, jump.new)}
    wanted = [
        side for side, offer in sides.items() if offer.client and not inputs.reader.known(offer)
    ]
    size = sum(side.download_bytes for side in wanted)
    cost = f"{count_of(len(wanted), 'file')}, {format_size(size)}"
    if count is None and size > FIRST_TRY_BYTES:
        notify(f"To explain the largest jump in full, --deep 1 would download {cost}.")
        return found.jumps
    if wanted:
        which = "the largest jump" if len(chosen) == 1 else f"the {len(chosen)} largest jumps"
        notify(f"Downloading {cost}, to explain {which} in full; --deep 0 does without.")
    return [_in_full(j, sides, inputs, found.unread) if j in chosen else j for j in found.jumps]


def _in_full(jump: Leap, offers: dict[Reading, Offer], inputs: Inputs, unread: list[str]) -> Leap:
    try:
        old, new = (inputs.reader.of(offers[side]) for side in (jump.old, jump.new))
    except (UnreadableError, FetchError) as error:
        unread.append(str(error))
        return jump
    for side, report in ((jump.old, old), (jump.new, new)):
        if (side.download_bytes, side.installed_bytes) != (
            report.download_bytes,
            report.installed_bytes,
        ):
            unread.append(f"{side.filename} changed after its directory was read.")
            return jump
    return leap(jump.old, jump.new, compare(old, new, size=jump.comparison.size), deep=True)

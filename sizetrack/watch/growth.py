"""Growth has recovered when the bytes that came have gone, and not when others went instead."""

from sizetrack.watch.events import Event
from sizetrack.watch.holdings import Trail
from sizetrack.watch.kinds import EventKind, Look
from sizetrack.watch.points import Mark

# Two changes are of the same height if they differ by less than this share.
SAME_HEIGHT = 0.1


class Increase(EventKind):
    blocks = True

    def undone(self, events: list[Event], look: Look) -> list[Event]:
        return [
            event
            for event in events
            if not event.accepted
            and self._falls_back(event, look)
            and has_gone(event, event.bad, look)
        ]

    def _falls_back(self, event: Event, look: Look) -> bool:
        """To its level, or further once other bytes have taken it there."""
        previous, after = look.previous(event.gauge), event.gauge.read(look.point)
        if previous is None or after is None or self.holds(event, look.point):
            return False
        fall = previous[1] - after
        return self.holds(event, previous[0]) or fall > self.bytes(event) * SAME_HEIGHT


def has_gone(event: Event, since: Mark, look: Look) -> bool:
    """In each size that its rule watches. Where builds were deleted, sizes alone must decide."""
    if event.compared is None:
        return True
    trail, holdings = Trail(*event.compared, since.id, look.point.mark.id), look.holdings
    slack = {event.gauge: float(event.level - event.before)}
    for rule in look.rules:
        if rule.id == event.rule and event.gauge in rule.gauges:
            slack = {
                g: rule.threshold(holdings.size(trail.good, g) or 0) for g in rule.gauges
            } | slack
    for gauge in slack:
        came = (holdings.size(trail.bad, gauge) or 0) - (holdings.size(trail.good, gauge) or 0)
        slack[gauge] = max(slack[gauge], came * SAME_HEIGHT)
    return all(
        trail.bytes_left(holdings, gauge, fine) <= most
        for fine in (False, True)
        for gauge, most in slack.items()
    )

"""A size that passes a limit, or comes close to it."""

from sizetrack.model.limits import Limit
from sizetrack.sizes import format_size
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.kinds import EventKind, Look, RuleKind, the_size

# A size must fall this much of the limit below the warning level to clear it.
_CLEAR_SHARE = 0.01
# No two builds are quite the same size, so an acceptance covers this much more than was there.
_COVER_SLACK = 1.01


class Ceiling(EventKind):
    name, rank = "ceiling", 20
    blocks = is_state = True

    def title(self, event: Event) -> str:
        return f"{event.gauge.name} passed {event.subject}, at {format_size(event.after)}"

    def breaks(self, event: Event, rule: Settings, now: Look) -> bool:
        if rule.limit is None or rule.gauge != event.gauge:
            return False
        size = rule.gauge.read(now.point)
        return rule.limit.bytes == event.amount or (size or 0) > rule.limit.bytes

    def bytes(self, event: Event) -> float:
        return event.after


class LowHeadroom(Ceiling):
    name, rank = "headroom", 40
    blocks = False

    def title(self, event: Event) -> str:
        room = format_size(event.amount - event.after)
        return f"{event.gauge.name} came within {room} of {event.subject}"

    def breaks(self, event: Event, rule: Settings, now: Look) -> bool:
        if rule.limit is None or (rule.gauge, rule.limit.bytes) != (event.gauge, event.amount):
            return False
        return event.after > _warning_level(rule, rule.limit)


class CeilingRule(RuleKind):
    name, order = "ceiling", 20
    settings = {"limit": "", "warn_percent": 10}
    required = {"limit": "A ceiling needs a size or a named limit."}
    default = {"limit": "link"}
    events = (Ceiling(), LowHeadroom())

    def text(self, rule: Settings) -> str:
        text = f"{the_size(rule)} passes {rule.limit.title if rule.limit else 'a ceiling'}"
        if rule.warn_percent:
            text += f", or comes within {rule.warn_percent:g}% of it"
        return text

    def find(self, rule: Settings, look: Look) -> list[Event]:
        limit, after = rule.limit, rule.gauge.read(look.point)
        if limit is None or after is None:
            return []
        good, before = look.previous(rule.gauge) or (None, after)
        warning = _warning_level(rule, limit)
        if after > limit.bytes:
            kind, level = "ceiling", limit.bytes
            # A ceiling that was moved can be crossed while the crossing of the old one stands.
            lasting = look.lasting(kind, rule)
            is_outgrown = all(event.accepted and not covers(event, after) for event in lasting)
            is_new = before <= limit.bytes or is_outgrown
        else:
            kind, level = "headroom", int(warning - limit.bytes * _CLEAR_SHARE)
            entered = after > warning and (good is None or before <= warning)
            is_new = entered and not look.lasting(kind, rule)
        if not is_new:
            return []
        mark = good.mark if good else None
        event = Event(kind, rule.id, rule.gauge, mark, look.point.mark, before, after)
        event.level, event.subject, event.amount = level, limit.title, limit.bytes
        return [event]


def covers(event: Event, size: int) -> bool:
    """Whether accepting that a ceiling was passed lets a build of this size ship."""
    return event.kind == "ceiling" and size <= max(event.after, event.covers) * _COVER_SLACK


def _warning_level(rule: Settings, limit: Limit) -> float:
    return limit.bytes * (1 - rule.warn_percent / 100)


KIND = CeilingRule()

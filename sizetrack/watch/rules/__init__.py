"""The kinds of rule. Each module here defines one as `KIND`, and is found by being here."""

from importlib import import_module
from pkgutil import iter_modules

from sizetrack.watch.events import Event
from sizetrack.watch.kinds import EventKind, RuleKind

_kinds: list[RuleKind] = [
    import_module(f"{__name__}.{module.name}").KIND for module in iter_modules(__path__)
]
_events = [event for kind in _kinds for event in kind.events]

RULE_KINDS = {kind.name: kind for kind in sorted(_kinds, key=lambda kind: kind.order)}
EVENT_KINDS = {kind.name: kind for kind in sorted(_events, key=lambda kind: kind.rank)}


def kind_of(event: Event) -> EventKind:
    return EVENT_KINDS[event.kind]

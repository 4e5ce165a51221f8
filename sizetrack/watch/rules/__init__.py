"""The kinds of rule. Each module here defines one as `KIND`, and is found by being here."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from sizetrack.model.limits import LIMITS
from sizetrack.watch.events import Event, Settings
from sizetrack.watch.kinds import EventKind, RuleKind
from sizetrack.watch.points import Gauge

_kinds: list[RuleKind] = [
    import_module(f"{__name__}.{module.name}").KIND for module in iter_modules(__path__)
]
_events = [event for kind in _kinds for event in kind.events]

RULE_KINDS = {kind.name: kind for kind in sorted(_kinds, key=lambda kind: kind.order)}
EVENT_KINDS = {kind.name: kind for kind in sorted(_events, key=lambda kind: kind.rank)}


def kind_of(event: Event) -> EventKind:
    return EVENT_KINDS[event.kind]


def default_rules() -> list[Settings]:
    """Those that a new project gets, numbered from 1."""
    rules: list[Settings] = []
    for kind in (each for each in RULE_KINDS.values() if each.default is not None):
        chosen = {**kind.settings, **(kind.default or {})}
        values: dict[str, Any] = {name: value for name, value in chosen.items() if value}
        if limit := LIMITS.get(values.get("limit", "")):
            values |= {"limit": limit, "gauge": Gauge(limit.applies_to)}
        rules.append(
            Settings(len(rules) + 1, kind.name, both_sizes=kind.watches_both_sizes, **values)
        )
    return rules

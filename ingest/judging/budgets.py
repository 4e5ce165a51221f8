"""Make a project's rules those of a repository's budgets."""

from collections.abc import Iterator
from typing import Any

from ingest.models import Project, Rule
from sizetrack.model.archs import parse_archs
from sizetrack.sizes import parse_growth
from sizetrack.watch.budgets import LIMITED, Budgets

_WATCHED = [*(f"max_{size}" for size in LIMITED), "max_growth", "require_arch"]
_COMPARED = ("kind", "size", "limit", "min_bytes", "min_percent", "archs", "files")


def adopt(project: Project, budgets: Budgets) -> list[str]:
    """Rules that came from the file before are changed or removed. Returns what it cannot watch.

    `max-growth` takes the place of a new project's step rule, as it does in `check`.
    """
    wanted, usual = list(_rules_of(project, budgets)), _cleaned(Rule(project=project, kind="step"))
    with project.locked():
        earlier = list(project.rules.filter(from_budgets=True).order_by("id"))
        has_growth = bool(budgets.base.get("max_growth"))
        if has_growth and (unedited := usual.twin()) and unedited not in earlier:
            earlier.append(unedited)
        had_growth = any(rule.kind == "step" for rule in earlier)
        for rule in wanted:
            like = max(earlier, key=lambda each: _likeness(each, rule), default=None)
            if like and (like.kind, like.size) == (rule.kind, rule.size):  # it keeps its incidents
                rule.pk = like.pk
                earlier.remove(like)
        project.rules.filter(pk__in=[rule.pk for rule in earlier]).delete()
        for rule in wanted:
            if rule.pk or not rule.twin():
                rule.save()
        general = project.rules.filter(kind="step", size="both", variants=[], files=[])
        if had_growth and not has_growth and not general.exists():
            usual.save()
    keys = {key for budget in (budgets.base, *(b for _, b in budgets.overrides)) for key in budget}
    return sorted(key.replace("_", "-") for key in keys.difference(_WATCHED, ["baseline"]))


def _rules_of(project: Project, budgets: Budgets) -> Iterator[Rule]:
    """A later override of the same key takes its wheels away from an earlier one."""
    layers = [([], budgets.base), *budgets.overrides]
    for index, (globs, budget) in enumerate(layers):
        # Where an override unsets `max-growth`, the usual step rule holds again.
        is_unset = budget.get("max_growth") == "" and budgets.base.get("max_growth")
        for key in (
            each for each in _WATCHED if budget.get(each) or (each == "max_growth" and is_unset)
        ):
            taken = [
                f"!{glob}" for later, more in layers[index + 1 :] if key in more for glob in later
            ]
            settings = _settings(key, budget[key]) | {"files": [*globs, *taken]}
            yield _cleaned(Rule(project=project, from_budgets=True, **settings))


def _settings(key: str, value: Any) -> dict[str, Any]:
    if key == "require_arch":
        return {"kind": "arch", "archs": list(parse_archs(value))}
    if key == "max_growth" and not value:
        return {"kind": "step"}
    if key == "max_growth":
        growth = parse_growth(value)
        return {"kind": "step", "min_bytes": growth.bytes, "min_percent": growth.percent}
    return {"kind": "ceiling", "size": key.removeprefix("max_"), "limit": value}


def _likeness(first: Rule, second: Rule) -> list[bool]:
    return [getattr(first, name) == getattr(second, name) for name in _COMPARED]


def _cleaned(rule: Rule) -> Rule:
    rule.full_clean()
    return rule

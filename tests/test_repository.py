"""The layout's rules, and docs that keep up with the code."""

import ast
import re
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter

import pytest
from django.core.management import get_commands

from ingest.intake.listing.presets import PRESETS
from sizetrack.cli.arguments import SERVICE_COMMANDS
from sizetrack.explain.comparison import Kind
from sizetrack.limits import LIMITS
from sizetrack.watch.life import REASONS
from sizetrack.watch.rules import RULE_KINDS
from tests.support.site import ROOT

BASE = {f"sizetrack.{name}" for name in ("archs", "errors", "quantities", "sizes", "text")}
# Each part may import the parts that are listed before it, and those of BASE.
LIBRARY = [
    *("sizetrack.environment", "sizetrack.cache", "sizetrack.measure", "sizetrack.net"),
    *("sizetrack.sources", "sizetrack.footprint"),
    *("sizetrack.limits", "sizetrack.explain", "sizetrack.history", "sizetrack.suspects"),
    *("sizetrack.watch", "sizetrack.gate"),
]
LAYERS = [
    *LIBRARY,
    *("sizetrack.cli", "sizetrack.celery", "ingest.models", "ingest.migrations", "ingest.storage"),
    *("ingest.intake", "ingest.work", "ingest.alerts", "ingest.judging", "ingest.pipeline"),
    *("ingest.runners", "ingest.apps", "ingest.management", "frontend"),
]


def part_of(module):
    return "frontend" if module.startswith("frontend") else ".".join(module.split(".")[:2])


@cache
def imports_by_module():
    paths = [p for top in ("sizetrack", "ingest", "frontend") for p in (ROOT / top).rglob("*.py")]
    names = {".".join(p.relative_to(ROOT).with_suffix("").parts): p for p in paths}
    modules = {name.removesuffix(".__init__"): path for name, path in names.items()}
    found = {}
    for module, path in modules.items():
        found[module] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                found[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                found[module] |= {name if name in modules else node.module for name in inner}
    return found


def doc(name):
    return (ROOT / "docs" / name).read_text()


@pytest.mark.parametrize("part", LAYERS)
def test_imports_run_one_way(part):
    modules = [imports for name, imports in imports_by_module().items() if part_of(name) == part]
    imported = set().union(*modules)
    ours = {
        part_of(n) for n in imported if n.startswith(("sizetrack.", "ingest.", "frontend", "tests"))
    }
    assert modules
    assert ours - BASE - set(LAYERS[: LAYERS.index(part) + 1]) == set()
    if part in LIBRARY:
        assert not {name.partition(".")[0] for name in imported} & {"django", "celery"}


def test_every_part_of_ingest_has_its_layer():
    parts = {part_of(name) for name in imports_by_module() if name.startswith("ingest.")}
    assert parts <= set(LAYERS)


def test_no_module_imports_itself_by_way_of_others():
    graph = {name: imports - {name} for name, imports in imports_by_module().items()}
    assert set(TopologicalSorter(graph).static_order()) >= graph.keys()


def test_no_two_classes_share_a_name():
    classes = Counter(
        node.name
        for top in ("sizetrack", "ingest", "frontend")
        for path in (ROOT / top).rglob("*.py")
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert {name for name, count in classes.items() if count > 1} == {"Command", "Migration"}


def test_every_setting_is_documented_and_none_is_invented():
    sources = "".join(
        p.read_text()
        for part in ("sizetrack", "ingest", "frontend")
        for p in (ROOT / part).rglob("*.py")
    )
    names = re.compile(r"SIZETRACK_[A-Z_]+")
    assert set(names.findall(sources + (ROOT / "docker-compose.yml").read_text())) == set(
        names.findall(doc("deployment.md"))
    )


def test_every_command_is_offered_and_documented():
    ours = {name for name, app in get_commands().items() if app in ("ingest", "frontend")}
    assert ours == SERVICE_COMMANDS.keys() - {"migrate", "manage"} | {"ready"}
    assert [
        name for name in SERVICE_COMMANDS if f"sizetrack {name}" not in doc("commands.md")
    ] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("explaining.md", Kind.__args__),
        ("advice.md", LIMITS),
        ("alerts.md", RULE_KINDS),
        ("alerts.md", REASONS.keys() - {""}),
        ("sources.md", PRESETS),
    ],
)
def test_causes_limits_and_presets_are_documented(page, names):
    assert [name for name in names if f"`{name}`" not in doc(page)] == []

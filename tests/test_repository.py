"""The layout's rules, and docs that keep up with the code."""

import ast
import re

import pytest
from django.core.management import get_commands

from ingest.intake.listing.presets import PRESETS
from sizetrack.cli.arguments import SERVICE_COMMANDS
from sizetrack.explain.comparison import Kind
from sizetrack.limits import LIMITS
from tests.support.site import ROOT

BASE = {
    "sizetrack.archs",
    "sizetrack.errors",
    "sizetrack.quantities",
    "sizetrack.sizes",
    "sizetrack.text",
}
LIBRARY = {"sizetrack.measure", "sizetrack.explain", "sizetrack.watch", "sizetrack.net"}
# What each part may import from this repository, besides itself and BASE.
MAY_IMPORT = {
    "sizetrack.measure": set(),
    "sizetrack.net": {"sizetrack.measure", "sizetrack.environment"},
    "sizetrack.explain": {"sizetrack.measure"},
    "sizetrack.watch": {"sizetrack.measure", "sizetrack.explain"},
    "sizetrack.cli": LIBRARY,
    "ingest": LIBRARY | {"sizetrack.cli", "sizetrack.celery"},
    "frontend": LIBRARY | {"ingest"},
}


def imports_of(part):
    for path in (ROOT / part.replace(".", "/")).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [a.name for a in node.names]
                ):
                    yield ".".join(name.split(".")[: 2 if name.startswith("sizetrack") else 1])


def doc(name):
    return (ROOT / "docs" / name).read_text()


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_imports_run_one_way(part):
    imported = set(imports_of(part))
    ours = {
        name for name in imported if name.startswith(("sizetrack", "ingest", "frontend", "tests"))
    }
    assert ours - BASE - {part} <= MAY_IMPORT[part]
    assert part not in LIBRARY or not imported & {"django", "celery", "rest_framework"}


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
    assert ours == SERVICE_COMMANDS.keys() - {"migrate", "manage"}
    assert [
        name for name in SERVICE_COMMANDS if f"sizetrack {name}" not in doc("commands.md")
    ] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [("explaining.md", Kind.__args__), ("explaining.md", LIMITS), ("sources.md", PRESETS)],
)
def test_causes_limits_and_presets_are_documented(page, names):
    assert [name for name in names if f"`{name}`" not in doc(page)] == []

"""Names that mean one thing, and docs that keep up with the code."""

import ast
import re
from collections import Counter

import pytest
from django.core.management import get_commands

from ingest.intake.listing.presets import PRESETS
from sizetrack.cli.service import SERVICE_COMMANDS
from sizetrack.model.comparison import Kind
from sizetrack.model.limits import LIMITS
from sizetrack.watch.life import REASONS
from sizetrack.watch.rules import RULE_KINDS
from tests.support.site import ROOT


def doc(name):
    return (ROOT / "docs" / name).read_text()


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


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_every_link_in_the_docs_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"

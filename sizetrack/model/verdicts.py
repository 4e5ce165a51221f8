"""The gate's three answers, and the JSON documents that give them."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from sizetrack.model.comparison import Comparison
from sizetrack.model.limits import Headroom

# What could not be judged has not passed.
Outcome = Literal["passed", "unjudged", "failed"]

WORDS: dict[Outcome, str] = {
    "passed": "passed",
    "unjudged": "could not be judged",
    "failed": "failed",
}
MARKS: dict[Outcome, str] = {"passed": "PASS", "unjudged": "UNJUDGED", "failed": "FAIL"}


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    return max(outcomes, key=list(WORDS).index, default="passed")


class Check(Struct, frozen=True):
    name: str
    passed: bool
    text: str


class RuleResult(Struct, frozen=True):
    kind: str
    rule: int
    fails: bool
    text: str
    incident: int | None = None


class Verdict(Struct, frozen=True):
    passed: bool
    outcome: Outcome
    baseline: int | None
    findings: list[RuleResult]
    unknowns: list[str]  # what is missing to judge it, and how to supply that
    measuring: bool  # the server is at work on some of that, so ask again
    acceptance: str  # who let it ship, or else how to
    summary: str
    markdown: str
    url: str
    comparison: Comparison | None
    warning: str  # what limits the verdict's worth


class FromNightly(Struct, frozen=True):
    build: int
    version: str
    download_delta: int
    installed_delta: int
    archs_lost: list[str]
    archs_gained: list[str]
    text: str
    url: str
    summary: str = ""  # the causes; only for the build that differs most


class OpenIncident(Struct, frozen=True):
    id: int
    kind: str
    title: str
    blocks: bool
    url: str


class ReadyBuild(Struct, frozen=True):
    build: int
    filename: str
    variant: str
    state: str
    download_bytes: int | None
    installed_bytes: int | None
    headroom: list[Headroom]
    incidents: list[OpenIncident]
    passed: bool
    reasons: list[str]  # why not
    outcome: Outcome
    measuring: bool  # the server is at work on what it lacks to rule, so ask again
    acceptance: str  # who let it ship, or else how to
    nightly: FromNightly | None  # told, and never a reason


class Readiness(Struct, frozen=True):
    project: str
    version: str
    passed: bool
    reasons: list[str]  # why not
    variants: list[str]
    missing: list[str]  # variants
    missing_series: list[str]  # such as one Python or platform of a variant that is there
    builds: list[ReadyBuild]
    outcome: Outcome
    measuring: bool

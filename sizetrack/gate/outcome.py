"""The gate's three answers. What could not be judged has not passed."""

from collections.abc import Iterable
from typing import Literal

Outcome = Literal["passed", "unjudged", "failed"]

WORDS: dict[Outcome, str] = {
    "passed": "passed",
    "unjudged": "could not be judged",
    "failed": "failed",
}
MARKS: dict[Outcome, str] = {"passed": "PASS", "unjudged": "UNJUDGED", "failed": "FAIL"}


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    return max(outcomes, key=list(WORDS).index, default="passed")

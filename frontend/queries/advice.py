"""Advice on a stored build, with a plan that starts from its project's own ceiling."""

from collections.abc import Mapping
from typing import Any

from rest_framework.exceptions import ValidationError

from frontend.queries.reports import report_of
from ingest.judging.plans import tightest_ceiling
from ingest.models import Build
from sizetrack.advice.advise import Advice, advise, read_target
from sizetrack.errors import SizetrackError
from sizetrack.model.archs import parse_archs


def advice_on(build: Build, query: Mapping[str, Any]) -> Advice:
    """`query` is an `AdviceQuery`. An error names the field that is at fault."""
    report, binary, field = report_of(build), query["binary"], "target"
    try:
        target = read_target(query["target"], query["size"], binary) if query["target"] else None
        if target is None:
            ceiling, is_over = tightest_ceiling(build)
            if ceiling and (is_over or binary):
                target, binary = ceiling.limit, binary or ceiling.gauge.binary
        field = "keep_arch"
        parse_archs(query["keep_arch"])
        field = "drop_arch" if query["drop_arch"] else "target" if target or binary else "keep_arch"
        return advise(
            report,
            query["drop_arch"],
            size=query["size"],
            target=target,
            binary=binary,
            keep_archs=query["keep_arch"],
        )
    except SizetrackError as error:
        raise ValidationError({field: str(error)}) from None

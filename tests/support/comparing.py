"""Comparisons of generated wheels, in the forms that tests assert on."""

from sizetrack import compare
from tests.builders.archives import report


def diff(old, new, **options):
    return compare(report(old), report(new), **options)


def causes(old, new, **options):
    return {(cause.kind, cause.subject): cause for cause in diff(old, new, **options).causes}


def kinds(found):
    return {kind for (kind, _), cause in found.items() if cause.installed_delta}


def sizes(found):
    return {key: cause.installed_delta for key, cause in found.items() if cause.installed_delta}


def rows(cause, kind):
    return {row.name: row for table in cause.evidence if table.kind == kind for row in table.rows}

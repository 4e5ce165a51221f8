"""Where a build came from, by its name and by its own files."""

from sizetrack.model.origin import Origin
from sizetrack.model.report import Report
from sizetrack.naming.filenames import parse_name


def origin_of(report: Report) -> Origin:
    name, facts = parse_name(report.filename), report.facts
    if name is None:
        return Origin(report, facts.name, facts.version.partition("+")[0], facts.commit)
    return Origin(report, name.package, name.version, facts.commit or name.local.commit)

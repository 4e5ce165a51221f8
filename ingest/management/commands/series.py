from argparse import ArgumentParser, Namespace
from typing import Any

from ingest.judging.retiring import retire
from ingest.management.base import ServiceCommand, find_in, find_project, row_id


class Command(ServiceCommand):
    help = "List a project's series, and retire or restore one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        ids: dict[str, Any] = {
            "metavar": "ID",
            "type": row_id,
            "nargs": "+",
            "action": "extend",
            "default": [],
        }
        parser.add_argument("--retire", help="it holds nothing open until its next build", **ids)
        parser.add_argument("--restore", help="watch it again", **ids)

    def run(self, options: Namespace) -> None:
        project = find_project(options.project)
        changes = [(find_in(project, project.series.all(), pk=pk), True) for pk in options.retire]
        changes += [
            (find_in(project, project.series.all(), pk=pk), False) for pk in options.restore
        ]
        for series, retired in changes:
            retire(series, retired)
        for series in project.series.exclude(latest=None).select_related("latest").order_by("id"):
            latest = series.latest.version if series.latest else ""
            note = " (retired)" if series.retired_at else ""
            self.say(f"{series.pk:>4}  {series.channel:<8} {series.label}: {latest}{note}")

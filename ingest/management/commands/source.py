from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from ingest.intake.planning import location_for
from ingest.intake.tracking import edit_source
from ingest.management.base import ServiceCommand, find_in, find_project, row_id
from ingest.models import Series, Source
from ingest.pipeline import catch_up
from sizetrack.errors import SizetrackError
from sizetrack.sizes import parse_size, require_unit
from sizetrack.text import iso_date

_BY_NAME = "auto"
_SHOWN = ("match", "last", "since", "channel", "releases_only", "footprints", "error", "warning")


class Command(ServiceCommand):
    help = "Show or edit a source. Its builds and their incidents stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument("id", metavar="SOURCE", type=row_id, help="as `project` lists it")
        parser.add_argument("--location", metavar="URL_OR_FOLDER", help="where it has moved to")
        parser.add_argument("--package", metavar="NAME", nargs="+", action="extend")
        parser.add_argument("--match", metavar="GLOB", action="append", help="'' for all files")
        bounds = parser.add_mutually_exclusive_group()
        bounds.add_argument("--last", metavar="N", type=int, help="past builds for each series")
        bounds.add_argument("--since", metavar="DATE", type=iso_date, help="past builds from then")
        parser.add_argument("--channel", choices=[*Series.Channel.values, _BY_NAME])
        parser.add_argument("--releases-only", action=BooleanOptionalAction)
        parser.add_argument(
            "--footprints", action=BooleanOptionalAction, help="track the size with dependencies"
        )
        parser.add_argument(
            "--allow-download", metavar="SIZE", help="how much more of its past may be downloaded"
        )

    def run(self, options: Namespace) -> None:
        project = find_project(options.project)
        source = find_in(project, project.sources.all(), pk=options.id)
        if changes := _changes(source, options):
            if source.kind == Source.Kind.PUSH and changes.keys() != {"footprints"}:
                raise SizetrackError("Pushed builds have no settings but --footprints.")
            edit_source(source, changes)
            catch_up(source.project)
        self.say(source.label)
        for name in _SHOWN:
            if value := getattr(source, name):
                self.say(f"  {name.replace('_', ' ')}: {'yes' if value is True else value}")
        for text in filter(None, (source.skipped_text, source.held_text)):
            self.say(f"  {text}")


def _changes(source: Source, options: Namespace) -> dict[str, object]:
    changes: dict[str, object] = {}
    if options.location is not None:
        changes["location"] = location_for(source, options.location)
    if options.package:
        changes["packages"] = " ".join(options.package).replace(",", " ").split()
    if options.match:
        changes["match"] = " ".join(options.match).strip()
    if options.last is not None or options.since:
        changes |= {"last": options.last, "since": options.since}
    if options.allow_download is not None:
        changes["allowance"] = parse_size(require_unit(options.allow_download))
    if options.channel:
        changes["channel"] = "" if options.channel == _BY_NAME else options.channel
    for switch in ("releases_only", "footprints"):
        if getattr(options, switch) is not None:
            changes[switch] = getattr(options, switch)
    return changes

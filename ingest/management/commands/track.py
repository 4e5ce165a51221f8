import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from ingest.intake import selection
from ingest.intake.listing.presets import PRESETS
from ingest.intake.planning import plan_sources
from ingest.intake.previewing import Preview, approve, preview
from ingest.intake.tracking import track
from ingest.management.base import ServiceCommand
from ingest.models import Series
from sizetrack.errors import SizetrackError
from sizetrack.sizes import format_size
from sizetrack.text import count_of, iso_date


class Command(ServiceCommand):
    help = "Add a source of builds to a project, which is created if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        where = parser.add_mutually_exclusive_group()
        where.add_argument(
            "--index", metavar="URL", default="", help="a package index (default: pip's)"
        )
        where.add_argument(
            "--links", metavar="URL_OR_FOLDER", default="", help="a page of links, or a folder"
        )
        where.add_argument(
            "--conda", metavar="CHANNEL", default="", help="a channel or one of its subdirs"
        )
        parser.add_argument(
            "--preset", choices=PRESETS, default="", help="the usual settings of a project"
        )
        parser.add_argument(
            "--package", metavar="NAME", nargs="+", action="extend", help="default: PROJECT"
        )
        parser.add_argument(
            "--match", metavar="GLOB", action="append", default=[], help="only these file names"
        )
        parser.add_argument(
            "--last",
            metavar="N",
            type=int,
            help=f"past builds to fetch for each series (default: {selection.DEFAULT_LAST})",
        )
        parser.add_argument(
            "--since", metavar="DATE", type=iso_date, help="fetch past builds from this day on"
        )
        parser.add_argument(
            "--channel", choices=Series.Channel.values, default="", help="default: by each name"
        )
        parser.add_argument(
            "--releases-only", action="store_true", help="no nightlies and no pre-releases"
        )
        parser.add_argument(
            "--footprints",
            action=BooleanOptionalAction,
            help="also track the size with dependencies (default: with a preset)",
        )
        parser.add_argument("--yes", action="store_true", help="to a first download of over 10 GB")
        parser.add_argument(
            "--repository", metavar="URL", default="", help="for links between commits"
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="list what would be downloaded; save nothing"
        )

    def run(self, options: Namespace) -> None:
        sources = plan_sources(
            preset=options.preset,
            index=options.index,
            links=options.links,
            conda=options.conda,
            packages=options.package,
            match=" ".join(options.match),
            last=options.last,
            since=options.since,
            channel=options.channel,
            releases_only=options.releases_only,
            footprints=options.footprints,
            allow_folder=True,
            project=options.project,
        )
        found = preview(sources)
        if options.dry_run:
            self._show(found)
            return
        is_guessed = not (options.package or options.preset or options.links)
        if is_guessed and not found.files:
            problem = " ".join(
                [*found.errors, f"No file of a package {options.project} was found."]
            )
            raise SizetrackError(f"{problem} Name its packages with --package.")
        for error in found.errors:
            self.note(error)
        if found.is_large and not options.yes:
            self._confirm(found)
        approve(sources, found, yes=True)
        for source in track(options.project, sources, options.repository, options.preset):
            self.say(f"{options.project} tracks {source.label}.")
        self.note(
            f"Measure now with `sizetrack sync {options.project}`, or leave it to the server."
        )

    def _show(self, found: Preview) -> None:
        for file in found.files:
            self.say(f"{format_size(file.bytes) if file.bytes else '?':>8}  {file.filename}")
        self.say(f"{count_of(len(found.series), 'series', 'series')} would result:")
        for series in found.series:
            builds = count_of(series.files, "build")
            self.say(f"  {series.channel:<8} {series.label}: {builds}, up to {series.newest}")
        for warning in found.warnings:
            self.say(warning)
        self.say(f"Would download {found.text}.")
        if found.errors:
            raise SizetrackError(" ".join(found.errors))

    def _confirm(self, found: Preview) -> None:
        self.note(f"The first sync would download {found.text}. --match and --last take less.")
        if not (sys.stdin and sys.stdin.isatty()):
            raise SizetrackError("Nothing was added. To download that much, add --yes.")
        self.note("Go on? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise SizetrackError("Nothing was added.")

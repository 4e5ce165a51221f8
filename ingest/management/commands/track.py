from argparse import ArgumentParser, Namespace

from ingest.intake import polling, selection
from ingest.intake.listing.presets import PRESETS
from ingest.intake.tracking import plan_sources, track
from ingest.management.base import ServiceCommand, iso_date
from sizetrack.errors import SizetrackError
from sizetrack.sizes import format_size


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
            "--package", metavar="NAME", nargs="+", action="extend", help="packages to track"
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
            allow_folder=True,
        )
        if options.dry_run:
            files, errors = polling.preview(sources)
            for file in files:
                size = format_size(file.entry.size) if file.entry.size else "?"
                self.say(f"{size:>8}  {file.entry.filename}")
            self.say(f"Would download {selection.describe([file.entry.size for file in files])}.")
            if errors:
                raise SizetrackError(" ".join(errors))
            return
        for source in track(options.project, sources, options.repository, options.preset):
            self.say(f"{options.project} tracks {source.label}.")
        self.note(
            f"Measure now with `sizetrack sync {options.project}`, or leave it to the server."
        )

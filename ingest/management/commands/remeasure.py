from argparse import ArgumentParser, Namespace

from ingest.management.base import ServiceCommand, find_project
from ingest.models import Build, Source
from ingest.work.builds import requeue
from sizetrack.model.signatures import load_signatures
from sizetrack.text import count_of, iso_date


class Command(ServiceCommand):
    help = "Queue the builds that another analyser measured. They keep their reports meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument("--all", action="store_true", help="also those of the current analyser")
        parser.add_argument(
            "--since", metavar="DATE", type=iso_date, help="only builds from this day on"
        )

    def run(self, options: Namespace) -> None:
        project = find_project(options.project)
        builds = (
            Build.objects.history()
            .filter(source__project=project)
            .exclude(source__kind=Source.Kind.PUSH)
        )
        if not options.all:
            builds = builds.exclude(analyser=load_signatures(project.signatures).analyser)
        if options.since:
            builds = builds.filter(day__gte=options.since)
        self.say(
            f"Queued {count_of(requeue(builds), 'build')} for the workers or `sizetrack sync`."
        )

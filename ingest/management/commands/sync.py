import sys
from argparse import ArgumentParser, Namespace

from ingest.alerts.destinations import destinations_of
from ingest.management.base import ServiceCommand, find_project, shown_progress
from ingest.models import Build, Project
from ingest.runners import foreground
from sizetrack.errors import SizetrackError
from sizetrack.text import count_of


class Command(ServiceCommand):
    help = "List, measure and alert now, in the foreground."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT", nargs="?", help="default: all")
        parser.add_argument(
            "--retry", action="store_true", help="also builds and messages that failed"
        )

    def run(self, options: Namespace) -> None:
        projects = (
            [find_project(options.project)]
            if options.project
            else list(Project.objects.order_by("name"))
        )
        if not projects:
            raise SizetrackError("Nothing is tracked yet; start with `sizetrack track`.")
        outcomes = [self._sync(project, options.retry) for project in projects]
        if not all(outcomes):
            sys.exit(1)

    def _sync(self, project: Project, retry: bool) -> bool:
        builds = Build.objects.filter(source__project=project)
        before = builds.history().count()
        with shown_progress() as watch:
            fine = foreground.sync(project, watch, retry)
        measured = builds.history().count()
        parts = [f"{count_of(measured - before, 'new build')}", f"{measured:,} in all"]
        if failed := builds.filter(state=Build.State.FAILED).count():
            parts.append(f"{failed:,} failed (try again with --retry)")
        if unresolved := builds.filter(resolution__error__gt="", footprint_bytes=None).count():
            parts.append(f"{unresolved:,} without a footprint (try again with --retry)")
        for state, words in (("pending", "still to send"), ("failed", "refused (try --retry)")):
            if count := project.deliveries.filter(state=state).count():
                parts.append(f"{count_of(count, 'message')} {words}")
        self.say(f"{project.name}: {', '.join(parts)}.")
        for source in project.sources.filter(enabled=True).order_by("id"):
            for text in filter(None, (source.skipped_text, source.held_text)):
                self.say(f"  {source.label}: {text}")
        if (untold := project.incidents.open_work().count()) and not destinations_of(project):
            opened = count_of(untold, "open incident")
            self.note(f"{project.name} has {opened}, and no Slack address is set here.")
        return fine

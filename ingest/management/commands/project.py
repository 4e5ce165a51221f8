from argparse import ArgumentParser, Namespace

from ingest.intake.handing_over import hand_over
from ingest.management.base import ServiceCommand, find_in, find_project, row_id
from ingest.models import Project, Source
from ingest.pipeline import catch_up
from ingest.storage.deleting import delete_project, delete_source, lost_with
from sizetrack.errors import SizetrackError
from sizetrack.explain.suspects.clone import Clone
from sizetrack.model.signatures import read_signatures
from sizetrack.text import count_of


class Command(ServiceCommand):
    help = "List projects and their sources, or change one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="PROJECT", nargs="?")
        parser.add_argument("--repository", metavar="URL", help="for links between commits")
        parser.add_argument("--clone", metavar="FOLDER", help="a git clone, to find suspects in")
        parser.add_argument("--signatures", metavar="TOML", help="more libraries to recognise")
        parser.add_argument(
            "--pause", metavar="SOURCE", type=row_id, help="stop polling it; keep its builds"
        )
        parser.add_argument("--resume", metavar="SOURCE", type=row_id, help="poll it again")
        parser.add_argument(
            "--delete-source",
            metavar="SOURCE",
            type=row_id,
            help="with the builds that no other lists",
        )
        parser.add_argument(
            "--delete", action="store_true", help="the project, with all its history"
        )

    def run(self, options: Namespace) -> None:
        projects = Project.objects.order_by("name")
        changes = (
            options.repository,
            options.clone,
            options.signatures,
            options.pause,
            options.resume,
            options.delete_source,
        )
        if options.name:
            self._change(find_project(options.name), options)
            projects = projects.filter(name=options.name)
        elif options.delete or any(change is not None for change in changes):
            raise SizetrackError("Name the project to change.")
        for project in projects:
            self.say(f"{project.name} {project.repository}".strip())
            if project.clone:
                self.say(f"  clone: {project.clone}")
            for source in project.sources.order_by("id"):
                status = source.error or f"{source.builds.count():,} builds"
                status = status if source.enabled else f"paused; {status}"
                self.say(f"  {source.pk}  {source.label} {source.match}: {status}")
                for text in filter(None, (source.warning, source.skipped_text, source.held_text)):
                    self.say(f"     {text}")

    def _change(self, project: Project, options: Namespace) -> None:
        if options.delete:
            lost = lost_with(project)
            delete_project(project)
            self.say(f"Deleted {options.name}: {lost}.")
            return
        if options.repository is not None:
            project.repository = options.repository
        if options.clone is not None:
            project.clone = options.clone and Clone(options.clone).path
        if options.signatures is not None:
            project.signatures = read_signatures(options.signatures)
        project.full_clean()
        project.save()
        for pk, enabled in ((options.pause, False), (options.resume, True)):
            if pk is not None:
                Source.objects.filter(pk=find_in(project, project.sources.all(), pk=pk).pk).update(
                    enabled=enabled
                )
        if options.delete_source is not None:
            source = find_in(project, project.sources.all(), pk=options.delete_source)
            if kept := hand_over(source):
                self.say(
                    f"Other sources took over {count_of(kept, 'build')}, with their incidents."
                )
            label, lost = source.label, lost_with(source)
            delete_source(source)
            self.say(f"Deleted {label}: {lost}.")
        catch_up(project)

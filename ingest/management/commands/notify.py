import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from ingest.alerts.delivery import send_test
from ingest.alerts.destinations import SLACK, WEBHOOK, destinations_of, leaves_gaps
from ingest.judging.digest import digest_of
from ingest.management.base import ServiceCommand, find_in, find_project
from ingest.models import Destination, Project
from ingest.models.destinations import TOPICS
from sizetrack.errors import SizetrackError


class Command(ServiceCommand):
    help = "Add, change or list where a project's alerts go. Give - to read a value from stdin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument(
            "--slack", metavar="URL", help="add an incoming webhook; '' removes all"
        )
        parser.add_argument("--webhook", metavar="URL", help="likewise, an address for signed JSON")
        parser.add_argument("--secret", help="the key that signs it")
        parser.add_argument("--name", help="of the destination to add or to change")
        parser.add_argument(
            "--variant",
            dest="variants",
            metavar="GLOB",
            nargs="*",
            action="extend",
            help="only these variants",
        )
        parser.add_argument(
            "--kind",
            dest="kinds",
            nargs="*",
            action="extend",
            metavar="KIND",
            help=f"only these: {', '.join(TOPICS)}",
        )
        parser.add_argument("--remove", metavar="NAME", help="remove one destination")
        parser.add_argument("--digest", action=BooleanOptionalAction, help="a weekly summary")
        parser.add_argument("--show-digest", action="store_true", help="print it as of now")
        parser.add_argument("--test", action="store_true", help="send a test message")

    def run(self, options: Namespace) -> None:
        project = find_project(options.project)
        for option in (SLACK, WEBHOOK, "secret"):
            if (value := getattr(options, option)) is not None:
                text = (sys.stdin.readline() if value == "-" else value).strip()
                if value == "-" and not text:
                    raise SizetrackError(
                        f"Nothing came on stdin for --{option}, so nothing changed."
                    )
                setattr(options, option, text)
        with project.locked():
            _change(project, options)
        self._list(project)
        if options.show_digest:
            for title, lines in digest_of(project).sections.items():
                self.say(title)
                for line in lines:
                    self.say(f"  {line}")
        if options.test:
            errors = send_test(project, destinations_of(project))
            for destination, error in errors.items():
                self.say(f"{destination}: {error or 'the test message arrived.'}")
            if any(errors.values()):
                sys.exit(1)

    def _list(self, project: Project) -> None:
        found = destinations_of(project)
        self.say(
            f"Alerts of {project.name} go to: {', '.join(e.name for e in found) or 'nowhere'}."
        )
        for each in project.destinations.all():
            self.say(f"  {each.name:<16}{each.text}")
        if project.digest:
            self.say("A digest is sent every week.")
        if leaves_gaps(found):
            self.note("No destination takes everything, so some alerts may reach nobody.")


def _change(project: Project, options: Namespace) -> None:
    if options.remove is not None:
        find_in(project, project.destinations.all(), name=options.remove).delete()
    if options.digest is not None:
        project.digest = options.digest
    if options.slack is not None:
        project.uses_default_slack = False
    project.save()
    urls = {kind: url for kind in (SLACK, WEBHOOK) if (url := getattr(options, kind)) is not None}
    chosen = [_at(project, kind, url, options.name) for kind, url in urls.items() if url]
    for kind in (kind for kind, url in urls.items() if not url):
        removed = project.destinations.filter(kind=kind)
        (removed.filter(name=options.name) if options.name else removed).delete()
    settings = {
        k: v for k in ("secret", "variants", "kinds") if (v := getattr(options, k)) is not None
    }
    if settings and not urls:
        if not options.name and settings.keys() != {"secret"}:
            raise SizetrackError(
                "Say which destination: --name NAME, --slack URL or --webhook URL."
            )
        chosen = [find_in(project, project.destinations.all(), name=options.name or WEBHOOK)]
    for destination in chosen:
        for name, value in settings.items():
            if name != "secret" or destination.kind == WEBHOOK:
                setattr(destination, name, value)
        destination.full_clean()
        destination.save()


def _at(project: Project, kind: str, url: str, name: str | None) -> Destination:
    """That of this name or address, or else one that an import left without, or a new one."""
    own = project.destinations.filter(kind=kind)
    found = own.filter(name=name) if name else own.filter(url=url) or own.filter(url="")
    destination = found.first() or Destination(project=project, kind=kind, name=name or "")
    destination.url = url
    return destination

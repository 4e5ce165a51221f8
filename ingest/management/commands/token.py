from argparse import ArgumentParser, Namespace

from ingest.intake.tracking import ensure_project
from ingest.management.base import ServiceCommand, row_id
from ingest.models import Project, Token
from sizetrack.errors import SizetrackError


class Command(ServiceCommand):
    help = "Print a new API token that may write. It is shown this once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("name", metavar="NAME", nargs="?", help="who or what will use it")
        what.add_argument("--list", action="store_true", help="list the tokens")
        what.add_argument("--revoke", metavar="ID", type=row_id, help="revoke one")
        parser.add_argument("--project", help="limit the new token to pushing to this project")

    def run(self, options: Namespace) -> None:
        if options.name is not None:
            if options.project and not Project.objects.filter(name=options.project).exists():
                self.note(f"There is no project {options.project} yet, so it is being created.")
            project = ensure_project(options.project) if options.project is not None else None
            self.say(Token.issue(options.name, project)[1])
            return
        if options.revoke is not None:
            if not (revoked := Token.objects.filter(pk=options.revoke).first()):
                raise SizetrackError(f"There is no token {options.revoke}.")
            revoked.revoke()
        for token in Token.objects.select_related("project").order_by("id"):
            scope = f"pushes to {token.project.name}" if token.project else "writes everything"
            self.say(f"{token.pk:>4}  {token.name}: {'revoked' if token.revoked_at else scope}")

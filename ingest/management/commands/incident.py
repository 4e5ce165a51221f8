import getpass
import json
from argparse import ArgumentParser, Namespace

from django.core.serializers.json import DjangoJSONEncoder

from ingest.judging.acceptances import accept_build, acceptance_of
from ingest.judging.incidents import accept, assign
from ingest.management.base import ServiceCommand, find_in, find_project, row_id
from ingest.models import Build, Incident, Project
from sizetrack.errors import SizetrackError

_FIELDS = (
    *("id", "kind", "title", "state", "reason", "reason_text", "historic", "day", "summary"),
    *("accepted_at", "accepted_by", "accepted_reason", "owner", "ticket"),
)
_BUILD_FIELDS = ("id", "filename", "accepted_at", "accepted_by", "accepted_reason")


class Command(ServiceCommand):
    help = "List a project's incidents, newest first, or accept what blocks a release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--accept", metavar="ID", type=row_id, help="its change becomes normal")
        what.add_argument(
            "--accept-build",
            metavar="ID",
            type=row_id,
            help="let one build ship: a candidate, or one that could not be judged",
        )
        what.add_argument("--assign", metavar="ID", type=row_id, help="set its owner or ticket")
        parser.add_argument("--owner", metavar="NAME", help="who looks into it; '' clears it")
        parser.add_argument("--ticket", metavar="URL", help="where it is tracked; '' clears it")
        parser.add_argument("--reason", metavar="TEXT", default="", help="why it is fine")
        parser.add_argument("--json", action="store_true", help="print JSON")

    def run(self, options: Namespace) -> None:
        project, reason = find_project(options.project), options.reason.strip()
        is_accepting = options.accept is not None or options.accept_build is not None
        if is_accepting != bool(reason):
            raise SizetrackError("To accept, give both --accept ID and --reason TEXT.")
        has_values = (options.owner, options.ticket) != (None, None)
        if options.accept is None and has_values != (options.assign is not None):
            raise SizetrackError("To assign, give --assign ID with --owner NAME or --ticket URL.")
        if options.accept_build is not None:
            self._accept_build(project, options.accept_build, reason, options.json)
            return
        incidents = project.incidents.order_by("-day", "-id")
        if (pk := options.assign if options.accept is None else options.accept) is not None:
            incidents = incidents.filter(pk=pk)
            incident = find_in(project, incidents, pk=pk)
            assign(incident, options.owner, options.ticket)
            if options.accept is not None:
                accept(incident, _user(), reason)
        if options.json:
            self._print([{name: getattr(each, name) for name in _FIELDS} for each in incidents])
        else:
            self._list(project, list(incidents))

    def _accept_build(self, project: Project, pk: int, reason: str, as_json: bool) -> None:
        builds = Build.objects.filter(series__project=project, pk=pk)
        build = find_in(project, builds, pk=pk)
        accept_build(build, _user(), reason)
        if as_json:
            self._print(list(builds.values(*_BUILD_FIELDS)))
        else:
            self.say(f"{build.filename} may ship. {acceptance_of(build)}")

    def _list(self, project: Project, incidents: list[Incident]) -> None:
        for each in incidents:
            state = each.standing if each.state == Incident.State.OPEN else each.state
            self.say(f"{each.pk:>5}  {each.day}  {state:<9}  {each.title}")
            accepted = each.accepted_at and f"By {each.accepted_by}: {each.accepted_reason}"
            for line in filter(None, (accepted or each.reason_text, each.assignment)):
                self.say(f"{'':30}{line}")
        if not incidents:
            self.say(f"{project.name} has no incident.")

    def _print(self, rows: object) -> None:
        self.stdout.write(json.dumps(rows, cls=DjangoJSONEncoder))


def _user() -> str:
    try:
        return f"{getpass.getuser()[:150]} (command line)"
    except (KeyError, OSError):  # a container's user may have no name
        return "the command line"

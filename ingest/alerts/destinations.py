"""A project's destinations, with the server's default one."""

from collections.abc import Collection

from django.conf import settings

from ingest.models import Destination, Project

SLACK, WEBHOOK = Destination.Kind.SLACK, Destination.Kind.WEBHOOK
# The names under which a message waits for SIZETRACK_SLACK_WEBHOOK_URL: in a project that has no
# Slack of its own, whose first will take that message; and in a project that has.
DEFAULT, FOR_THE_REST = "slack", "(server)"


def destinations_of(project: Project) -> list[Destination]:
    """Those that have an address. The server's Slack is one, unless the project's takes all."""
    own = _with_address(project)
    takes_all = any(each.kind == SLACK and each.takes_everything for each in own)
    return (
        [_default(project, own), *own] if settings.SLACK_WEBHOOK_SECRET and not takes_all else own
    )


def takers(
    project: Project, variants: Collection[str], kinds: Collection[str]
) -> list[Destination]:
    """What no Slack of its own takes goes to the server's, even if this process lacks that."""
    own = _with_address(project)
    found = [each for each in own if each.takes(variants, kinds)]
    has_used = Project.objects.filter(pk=project.pk, uses_default_slack=True)
    if not _has_slack(found) and (settings.SLACK_WEBHOOK_SECRET or has_used.exists()):
        return [_default(project, own), *found]
    return found


def leaves_gaps(destinations: list[Destination]) -> bool:
    return bool(destinations) and not any(each.takes_everything for each in destinations)


def note_default_slack(project: Project) -> None:
    """So that a `sync` from a shell without the server's variables loses no message."""
    if settings.SLACK_WEBHOOK_SECRET and not project.uses_default_slack:
        Project.objects.filter(pk=project.pk).update(uses_default_slack=True)


def _with_address(project: Project) -> list[Destination]:
    return [each for each in project.destinations.all() if each.url]


def _has_slack(destinations: list[Destination]) -> bool:
    return any(each.kind == SLACK for each in destinations)


def _default(project: Project, own: list[Destination]) -> Destination:
    is_second = _has_slack(own) or any(each.name == DEFAULT for each in own)
    name, url = FOR_THE_REST if is_second else DEFAULT, settings.SLACK_WEBHOOK_SECRET
    return Destination(project=project, name=name, kind=SLACK, url=url)

"""A project's destinations, with the server's default one."""

from collections.abc import Collection

from django.conf import settings

from ingest.models import Destination, Project

SLACK, WEBHOOK = Destination.Kind.SLACK, Destination.Kind.WEBHOOK
# The name under which a message waits for SIZETRACK_SLACK_WEBHOOK_URL, or a project's first Slack.
DEFAULT = "slack"


def destinations_of(project: Project) -> list[Destination]:
    """Those that have an address. A project with no Slack of its own has the server's."""
    own = [each for each in project.destinations.all() if each.url]
    if settings.SLACK_WEBHOOK_SECRET and not _has_slack(own):
        return [_default(project), *own]
    return own


def takers(
    project: Project, variants: Collection[str], kinds: Collection[str]
) -> list[Destination]:
    """With the server's Slack, if the project has used it and this process lacks its address."""
    found = destinations_of(project)
    has_used = Project.objects.filter(pk=project.pk, uses_default_slack=True)
    if not _has_slack(found) and has_used.exists():
        found.append(_default(project))
    return [each for each in found if each.takes(variants, kinds)]


def note_default_slack(project: Project) -> None:
    """So that a `sync` from a shell without the server's variables loses no message."""
    if settings.SLACK_WEBHOOK_SECRET and not project.uses_default_slack:
        Project.objects.filter(pk=project.pk).update(uses_default_slack=True)


def first_of(project: Project, kind: str) -> Destination:
    """The one that is named after its kind, which may be yet to be saved."""
    found = project.destinations.filter(name=kind).first() if project.pk else None
    return found or Destination(project=project, name=kind, kind=kind)


def _has_slack(destinations: list[Destination]) -> bool:
    return any(each.kind == SLACK for each in destinations)


def _default(project: Project) -> Destination:
    return Destination(project=project, name=DEFAULT, kind=SLACK, url=settings.SLACK_WEBHOOK_SECRET)

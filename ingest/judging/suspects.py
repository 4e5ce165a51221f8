"""The commits behind an incident, if its project has a clone."""

from ingest.models import Build, Incident
from ingest.storage.blobs import load_report
from sizetrack.errors import SizetrackError
from sizetrack.explain.compare import compare
from sizetrack.explain.suspects.clone import Clone
from sizetrack.explain.suspects.ranking import add_suspects
from sizetrack.model.comparison import Suspect
from sizetrack.naming.origins import origin_of

_MOST_SUSPECTS = 3
_NO_CLONE = "The project's clone cannot be read; `sizetrack project --clone` says why."


def suspects_of(incident: Incident, old: Build, new: Build) -> tuple[list[Suspect], str]:
    """With a note on where they were sought, or on why they could not be."""
    project = incident.project
    if not project.clone:
        return [], ""
    try:
        clone = Clone(project.clone)
    except SizetrackError:  # its message names a path of the server, and the note is shown to all
        return [], _NO_CLONE
    try:
        reports = load_report(old), load_report(new)
        comparison = compare(*reports, binary=incident.binary, size=incident.measure, copies=False)
        found = add_suspects(
            comparison, [*map(origin_of, reports)], clone, repository=project.repository
        )
    except SizetrackError as error:
        return [], str(error)
    return found.suspects[:_MOST_SUSPECTS], found.notes[-1]

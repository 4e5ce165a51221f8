"""How far a project's history reached before a poll. What lies beyond is news, in any series."""

from collections.abc import Callable

from django.db.models import Max

from ingest.intake.listing import Listed, SourceFiles
from ingest.models import Build, Project, Source
from sizetrack.naming.order import moment_of


class Frontier:
    def __init__(self, project: Project) -> None:
        listed = Build.objects.filter(source__project=project, candidate=False)
        self._builds = listed.exclude(source__kind=Source.Kind.PUSH)
        newest = self._builds.values_list("series__package", "series__channel").annotate(
            Max("position")
        )
        self._moments = {
            (package, channel): moment_of(at) for package, channel, at in newest.order_by()
        }

    def test_for(self, source: Source, found: SourceFiles) -> Callable[[str, Listed], bool]:
        """A first listing is history, unless it carries on from an index that has moved."""
        goes_on = source.listed_at is not None or self._has_moved_here(source, found)

        def is_later(position: str, file: Listed) -> bool:
            reached = self._moments.get((file.name.package, file.name.channel))
            return goes_on and reached is not None and moment_of(position) > reached

        return is_later

    def _has_moved_here(self, source: Source, found: SourceFiles) -> bool:
        elsewhere = self._builds.exclude(source__location=source.location)
        known = set(elsewhere.values_list("filename", flat=True))
        return any(file.entry.filename in known for file in found.files)

"""A package on PyPI is warned as it nears the default limit for a file.

One that has been past that limit was granted another, which no index tells.
"""

from django.db.models import Q

from ingest.models import Build, OutlinedFile, Project, Rule, Series, Source
from ingest.models.builds import FROM_THE_START
from sizetrack.model.limits import LIMITS
from sizetrack.remote.net.pip_config import is_pips_index

_LIMIT = LIMITS["pypi"]


def watch_limit(project: Project, series_id: int) -> None:
    """Call with the project locked, before the series is reviewed."""
    series = Series.objects.get(pk=series_id)
    if series.is_under_pypi_limit or series.latest_id is None:
        return
    indexes = project.sources.filter(kind=Source.Kind.INDEX)
    on_pypi = [source for source in indexes if is_pips_index(source.location)]
    if not (on_pypi and series.builds.filter(source__in=on_pypi).exists()):
        return
    is_past = Q(download_bytes__gt=_LIMIT.bytes) | Q(published_bytes__gt=_LIMIT.bytes)
    alike = Q(source__in=on_pypi, series__package=series.package, series__variant=series.variant)
    if (
        Build.objects.filter(alike, is_past).exists()
        or OutlinedFile.objects.filter(alike, is_past).exists()
    ):
        return
    # A rule that was removed is not added again.
    is_first = not project.series.filter(is_under_pypi_limit=True).exists()
    if is_first and not project.rules.filter(kind="ceiling", limit__iexact=_LIMIT.name).exists():
        Rule.add(project, "ceiling", limit=_LIMIT.name, only_on_pypi=True)
    Series.objects.filter(pk=series_id).update(is_under_pypi_limit=True, review_from=FROM_THE_START)

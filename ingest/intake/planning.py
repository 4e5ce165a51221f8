"""The sources that the options of `track` stand for. Nothing is saved here."""

from datetime import date
from urllib.parse import urljoin

from django.core.exceptions import ValidationError

from ingest.intake.listing.presets import PRESETS, Preset
from ingest.models import Source
from ingest.models.projects import blaming, invalid_field
from sizetrack.naming.variants import from_folders
from sizetrack.remote.listing.conda import channel_location
from sizetrack.remote.listing.folder import folder_named
from sizetrack.remote.net.addresses import is_url
from sizetrack.remote.net.pip_config import pip_setting
from sizetrack.text import join_words


def plan_sources(
    *,
    preset: str = "",
    index: str = "",
    links: str = "",
    conda: str = "",
    packages: list[str] | None = None,
    match: str = "",
    last: int | None = None,
    since: date | None = None,
    channel: str = "",
    releases_only: bool = False,
    footprints: bool | None = None,
    allow_folder: bool = False,
    project: str = "",
) -> list[Source]:
    """Checked but unsaved sources for the options of `track`. A project names its own package."""
    if sum(map(bool, (index, links, conda))) > 1 or (preset and (links or conda)):
        raise ValidationError(
            {"links": "Give one of an index or preset, a page of links and a channel."}
        )
    names = list(
        dict.fromkeys(name for text in packages or () for name in text.replace(",", " ").split())
    )
    if project and not (names or preset or links):
        names = [project]
    is_bounded = bool(last or since)
    if preset:
        if preset not in PRESETS:
            raise ValidationError({"preset": f"The presets are {join_words(PRESETS, most=20)}."})
        sources = _from_preset(PRESETS[preset], index, names, match)
        match, last = (
            match or PRESETS[preset].match,
            last or (None if since else PRESETS[preset].last),
        )
    elif conda:
        with invalid_field("conda"):
            sources = [
                Source(kind=Source.Kind.CONDA, location=channel_location(conda), packages=names)
            ]
    elif links and not is_url(links) and allow_folder:
        sources = [Source(kind=Source.Kind.FOLDER, location=_folder(links), packages=names)]
    else:
        kind = Source.Kind.LINKS if links else Source.Kind.INDEX
        sources = [Source(kind=kind, location=links or index.rstrip("/"), packages=names)]
    for source in sources:
        source.match, source.last, source.since = match, last, since
        source.channel, source.releases_only = channel, releases_only
        source.skips_retired = bool(preset) and not since
        source.outlined = not is_bounded
        source.footprints = bool(preset) if footprints is None else footprints
        with blaming("location", "links" if links else "conda" if conda else "index"):
            source.full_clean(exclude=["project"])
    return sources


def location_for(source: Source, text: str) -> str:
    if source.kind == Source.Kind.FOLDER:
        return _folder(text)
    return channel_location(text) if source.kind == Source.Kind.CONDA else text


def _from_preset(preset: Preset, index: str, packages: list[str], match: str) -> list[Source]:
    if preset.extra_index and not index:
        configured = f"{pip_setting('index-url')} {pip_setting('extra-index-url')}".split()
        index = next((url for url in configured if preset.extra_index in url), "")
        if not index:
            raise ValidationError(
                {
                    "index": f"Give the address of the {preset.extra_index} index, or add it "
                    "to pip's extra-index-url."
                }
            )
    index = (index or preset.index).rstrip("/")
    sources = [
        Source(kind=Source.Kind.INDEX, location=index, packages=packages or [*preset.packages])
    ]
    # A glob that was written for wheels would match none of the archives.
    wants_archives = not match or any(word in match for word in ("libtorch", ".zip"))
    if preset.links and not packages and is_url(index) and wants_archives:
        above, _, last = index.rpartition("/")
        root = above if from_folders([last]) else index
        sources.append(Source(kind=Source.Kind.LINKS, location=urljoin(f"{root}/", preset.links)))
    return sources


def _folder(text: str) -> str:
    with invalid_field("links"):
        return str(folder_named(text))

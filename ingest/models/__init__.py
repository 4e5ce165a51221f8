from ingest.models.access import Token
from ingest.models.builds import Breakdown, Build, Series
from ingest.models.content import BuildBlob, SharedBlob, UploadChunk
from ingest.models.destinations import Destination
from ingest.models.footprints import Drift, Resolution
from ingest.models.incidents import Announcement, Delivery, Hit, Incident
from ingest.models.outlines import OutlinedFile
from ingest.models.projects import Project, Repodata, SeenFile, Source
from ingest.models.rules import Rule

__all__ = [
    "Announcement",
    "Breakdown",
    "Build",
    "BuildBlob",
    "Delivery",
    "Destination",
    "Drift",
    "Hit",
    "Incident",
    "OutlinedFile",
    "Project",
    "Repodata",
    "Resolution",
    "Rule",
    "SeenFile",
    "Series",
    "SharedBlob",
    "Source",
    "Token",
    "UploadChunk",
]

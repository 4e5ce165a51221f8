from ingest.models.access import Token
from ingest.models.builds import Breakdown, Build, Series
from ingest.models.content import Blob, BuildBlob, UploadChunk
from ingest.models.incidents import Delivery, Hit, Incident
from ingest.models.projects import Project, Repodata, SeenFile, Source
from ingest.models.rules import Rule

__all__ = [
    "Blob",
    "Breakdown",
    "Build",
    "BuildBlob",
    "Delivery",
    "Hit",
    "Incident",
    "Project",
    "Repodata",
    "Rule",
    "SeenFile",
    "Series",
    "Source",
    "Token",
    "UploadChunk",
]

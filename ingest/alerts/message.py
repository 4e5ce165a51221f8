"""A message, whatever its destination. This is also the webhook's JSON document."""

from msgspec import Struct

from ingest.alerts import links
from ingest.models import Project
from sizetrack.model.comparison import Suspect

_PREFIXES = {"recovered": "Recovered: ", "slowed": "Cleared: ", "flapping": "Flapping: "}


class Mention(Struct, frozen=True):
    id: int
    kind: str
    state: str
    title: str
    rule: str
    url: str
    reason: str = ""  # why it is in that state
    owner: str = ""
    ticket: str = ""

    @property
    def headline(self) -> str:
        return headline_of(self.title, self.reason or self.state)


class BuildSize(Struct, frozen=True):
    build: int
    version: str
    commit: str
    bytes: int


class Message(Struct, frozen=True):
    event: str  # opened, recovered, digest or test
    project: str
    title: str
    url: str
    incidents: list[Mention] = []
    variants: list[str] = []
    spared: list[str] = []
    series: int = 0
    size: str = ""  # what `before` and `after` count
    before: BuildSize | None = None
    after: BuildSize | None = None
    causes: list[str] = []
    note: str = ""
    headroom: list[str] = []
    commits_url: str = ""
    plan: list[str] = []  # to get under a ceiling: a summary, and then the first steps
    series_labels: list[str] = []
    suspects: list[Suspect] = []
    other_sizes: dict[str, str] = {}  # by name, how the download or installed size moved with it
    sections: dict[str, list[str]] = {}  # of a digest: its lines, by their heading


def headline_of(title: str, standing: str) -> str:
    return _PREFIXES.get(standing, "") + title


def sample_message(project: Project) -> Message:
    note = "Alerts for this project will arrive here."
    return Message("test", project.name, "Test message", links.home(), note=note)

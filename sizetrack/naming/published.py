"""A file as it is arranged among the others."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sizetrack.naming.filenames import Name


@dataclass(frozen=True, slots=True)
class Published:
    name: Name
    source: int = 0
    sha256: str = ""  # if it is known
    arrived: datetime | None = None  # when it was uploaded, or else first seen

    def renamed(self, **changes: Any) -> "Published":
        return replace(self, name=replace(self.name, **changes))

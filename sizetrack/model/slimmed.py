"""What slimming did, or would do. These classes are the JSON document."""

from msgspec import Struct


class SlimmedFile(Struct, frozen=True):
    """The sizes are the new ones. A file that is no archive has the same size in both."""

    path: str
    download_bytes: int
    installed_bytes: int
    download_saving: int
    installed_saving: int
    source: str


class LeftAlone(Struct, frozen=True):
    """GPU code that stays, whichever GPUs it is for."""

    path: str
    bytes: int
    reason: str


class Slimmed(Struct, frozen=True):
    files: list[SlimmedFile]
    kept: list[str]
    left_alone: list[LeftAlone]
    notes: list[str]
    dry_run: bool

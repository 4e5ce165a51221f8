"""Archives inside an archive. They are not opened, and that must not pass in silence."""

from sizetrack.errors import UnreadableError
from sizetrack.model.report import IMAGE, File, Report
from sizetrack.sizes import format_size
from sizetrack.text import join_words, shorten

_SUFFIXES = (".whl", ".zip", ".conda", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst")
_NOTABLE_SHARE = 0.1


def nested_archives(report: Report) -> list[File]:
    """Largest first, if together they are a notable part of it."""
    nested = [file for file in report.files or () if file.path.endswith(_SUFFIXES)]
    is_notable = sum(file.bytes for file in nested) > report.installed_bytes * _NOTABLE_SHARE
    return sorted(nested, key=lambda file: -file.bytes) if is_notable else []


def check_nested(report: Report) -> list[str]:
    """Warnings. What only wraps other archives is refused; a package may ship some."""
    if not (nested := nested_archives(report)):
        return []
    size = sum(file.bytes for file in nested)
    names = join_words((shorten(file.path, 100) for file in nested), most=4)
    is_package = report.facts.name or report.filename.endswith(".whl") or report.archive == IMAGE
    if size > report.installed_bytes / 2 and not (report.binaries or is_package):
        raise UnreadableError(
            f"it holds other archives ({names}), which are not opened; measure those themselves"
        )
    return [f"Archives inside it are counted as files, unopened: {names} ({format_size(size)})."]

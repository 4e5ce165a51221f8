"""What slimming did, and what it left."""

from sizetrack.model.archs import list_archs
from sizetrack.model.slimmed import Slimmed
from sizetrack.render.blocks import Block, Column, Grid, Paragraph
from sizetrack.sizes import format_size

_MOST_LEFT = 12


def slimmed_blocks(slimmed: Slimmed) -> list[Block]:
    files = sorted(slimmed.files, key=lambda file: -file.installed_saving)
    rows = [
        [f.path, f.installed_bytes, f.installed_saving, f.download_bytes, f.download_saving]
        for f in files
    ]
    sizes = [Column(title, "size") for title in ("Installed", "Saved", "Download", "Saved")]
    if all(file.download_bytes == file.installed_bytes for file in files):
        sizes, rows = sizes[:2], [row[:3] for row in rows]
    left = [[each.path, each.bytes, each.reason] for each in slimmed.left_alone]
    if len(left) > _MOST_LEFT:
        rest = slimmed.left_alone[_MOST_LEFT - 1 :]
        left[_MOST_LEFT - 1 :] = [[f"{len(rest)} more", sum(e.bytes for e in rest), "see --json"]]
    return [
        Paragraph(_summary(slimmed), "strong"),
        Grid([Column("File", "name"), *sizes], rows),
        Grid([Column("Left unchanged", "name"), Column("Bytes", "size"), Column("Why")], left),
        *(Paragraph(note, "warning") for note in slimmed.notes),
    ]


def _summary(slimmed: Slimmed) -> str:
    kept, files = list_archs(slimmed.kept), slimmed.files
    if not any(file.installed_saving or file.download_saving for file in files):
        return f"For {kept}, no size changes."

    def way(size: str) -> str:
        after, saved = (sum(getattr(f, f"{size}_{n}") for f in files) for n in ("bytes", "saving"))
        before = after + saved
        return f"from {format_size(before)} to {format_size(after)} ({-saved / before:+.0%})"

    verb = "would go" if slimmed.dry_run else "went"
    text = f"Kept for {kept}, these files {verb} {way('installed')} installed"
    is_packed = any(file.download_bytes != file.installed_bytes for file in files)
    return f"{text}, and {way('download')} to download." if is_packed else f"{text}."

"""A footprint, as a tree of packages."""

from sizetrack.model.footprint import Footprint, branches
from sizetrack.render.blocks import Block, Bullet, Bullets, Column, Grid, Link, Paragraph
from sizetrack.sizes import format_size


def footprint_blocks(footprint: Footprint) -> list[Block]:
    root, bound = footprint.packages[0], "" if footprint.complete else "at least "
    download, installed = map(format_size, (footprint.download_bytes, footprint.installed_bytes))
    sizes = f"{bound}{download} to download, {installed} installed"
    return [
        Paragraph(f"{root.name} {root.version} brings {footprint.count}: {sizes}.", "strong"),
        Paragraph(f"For {footprint.setting}.", "quiet"),
        packages_of(footprint),
        Bullets([*map(Bullet, footprint.notes)]),
    ]


def packages_of(footprint: Footprint) -> Grid:
    rows = []
    for branch in branches(footprint):
        package, subtotal = branch.package, branch.subtotal
        own, below = (
            (package.download_bytes, package.installed_bytes),
            (subtotal.download, subtotal.installed),
        )
        rows.append(
            [
                Link(package.name, depth=branch.depth),
                package.version,
                *(("unmeasured", None) if package.unmeasured else own),
                *((None, None) if subtotal == package.sizes else below),
                package.required_by,
            ]
        )
    sizes = ("Download", "Installed", "Branch, download", "Branch, installed")
    columns = [Column("Package", "name"), Column("Version"), *(Column(s, "size") for s in sizes)]
    return Grid([*columns, Column("Needed by")], rows, key="packages")

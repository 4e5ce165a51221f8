"""`sizetrack diff`: two builds, with their dependencies and commits if those are asked for."""

from argparse import ArgumentParser, Namespace

from sizetrack.cli.inputs import Inputs
from sizetrack.cli.options import FILE, add_as_of, add_html, add_inputs, add_output
from sizetrack.errors import SizetrackError
from sizetrack.explain.compare import compare
from sizetrack.explain.footprints import compare_installs
from sizetrack.explain.suspects.clone import Clone
from sizetrack.explain.suspects.ranking import add_suspects
from sizetrack.model.comparison import Comparison
from sizetrack.naming.origins import origin_of
from sizetrack.render.comparisons import FOLDED, USUAL, WHOLE, comparison_blocks
from sizetrack.render.html import write_page
from sizetrack.render.output import print_blocks, print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help=FILE)
    parser.add_argument("new", metavar="NEW", help="likewise")
    parser.add_argument("--binary", metavar="NAME", default="", help="compare this library alone")
    parser.add_argument(
        "--size", choices=["installed", "download"], help="rank causes by this size"
    )
    parser.add_argument("--repository", metavar="URL", default="", help="link the two commits here")
    parser.add_argument("--all", action="store_true", help="show every cause and all its evidence")
    parser.add_argument(
        "--with-dependencies", action="store_true", help="compare all that an install brings"
    )
    add_as_of(parser, "default: each release's own day, or today for files")
    parser.add_argument("--git", metavar="CLONE", help="rank the commits between the two builds")
    for side in ("old", "new"):
        text = "default: the one that the build names, or its version's tag"
        parser.add_argument(f"--{side}-commit", metavar="REVISION", default="", help=text)
    add_html(add_output(parser, markdown=True))
    add_inputs(parser)


def run(options: Namespace) -> int:
    comparison = _compare(options)
    if options.json:
        print_json(comparison)
        return 0
    depth = WHOLE if options.all else FOLDED if options.markdown else USUAL
    print_blocks(comparison_blocks(comparison, depth), options.markdown)
    if options.html:
        title = f"{comparison.old.filename} → {comparison.new.filename}"
        write_page(options.html, title, comparison_blocks(comparison, WHOLE))
    return 0


def _compare(options: Namespace) -> Comparison:
    commits, repository = (options.old_commit, options.new_commit), options.repository
    if options.with_dependencies and options.binary:
        raise SizetrackError("Give --binary or --with-dependencies, not both.")
    if any(commits) and not options.git:
        raise SizetrackError("--old-commit and --new-commit need --git, the clone that has them.")
    clone = Clone(options.git) if options.git else None  # before the long work
    inputs = Inputs(options)
    given = inputs.locate(options.old, options.new)
    reports = [inputs.report(each) for each in given]
    if options.with_dependencies:
        from sizetrack.cli.footprints import footprints_of  # only this needs the network

        footprints = footprints_of(inputs, given, reports, on_their_days=True)
        found = compare_installs(reports, footprints, options.size or "download", repository)
    else:
        found = compare(*reports, binary=options.binary, size=options.size, repository=repository)
    if clone is None:
        return found
    try:
        return add_suspects(found, [*map(origin_of, reports)], clone, commits, repository)
    except SizetrackError as error:
        raise SizetrackError(f"{error} --old-commit and --new-commit name others.") from error

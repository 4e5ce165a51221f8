"""`sizetrack history`: every release of a package."""

from argparse import ArgumentParser, Namespace

from sizetrack.cli.history.taking import take_history
from sizetrack.cli.options import add_html, add_inputs, add_output, whole_number
from sizetrack.render.histories import history_blocks, history_to_csv
from sizetrack.render.html import write_page
from sizetrack.render.output import print_blocks, print_json, print_plain
from sizetrack.render.progress import notify
from sizetrack.text import iso_date

_MOST_JUMPS = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("package", metavar="PACKAGE")
    parser.add_argument("--links", metavar="URL_OR_FOLDER", help="a flat page, and no index")
    parser.add_argument(
        "--match", metavar="GLOB", action="append", default=[], help="only such file names"
    )
    parser.add_argument("--since", metavar="DATE", type=iso_date, help="only from this day on")
    parser.add_argument("--releases-only", action="store_true", help="no pre-releases")
    parser.add_argument(
        "--deep",
        metavar="N",
        type=whole_number,
        help="download both sides of the N largest jumps (default: of one, up to 400 MB)",
    )
    parser.add_argument("--quota", metavar="SIZE", help="what the index grants the project")
    parser.add_argument("--all", action="store_true", help="show every jump")
    formats = add_output(parser)
    formats.add_argument("--csv", action="store_true", help="print CSV")
    add_html(formats)
    add_inputs(parser)


def run(options: Namespace) -> int:
    found = take_history(options)
    if options.json:
        print_json(found)
    elif options.csv:
        notify(found.followed)
        print_plain(history_to_csv(found).encode())
    else:
        print_blocks(history_blocks(found, None if options.all else _MOST_JUMPS, in_full=False))
    if options.html:
        blocks = history_blocks(found, None, in_full=True)
        write_page(options.html, f"The size of {found.package}", blocks)
    for reason in found.unread:
        notify(f"left out: {reason}")
    return int(bool(found.unread))

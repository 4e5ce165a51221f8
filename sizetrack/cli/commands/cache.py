"""`sizetrack cache`: show or empty it."""

from argparse import ArgumentParser, Namespace

from sizetrack import cache
from sizetrack.sizes import format_size


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="delete all that it holds")


def run(options: Namespace) -> int:
    if options.clear:
        cache.trim(0)
    used, limit = format_size(cache.used_bytes()), format_size(cache.limit())
    print(f"{cache.folder()} holds {used} of at most {limit}.")
    return 0

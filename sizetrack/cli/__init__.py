"""The `sizetrack` command. File commands run here; service commands are handed to Django."""

import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sizetrack.cli.arguments import SERVICE_COMMANDS, build_parser
from sizetrack.errors import SizetrackError
from sizetrack.text import clean


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 fine, 1 a check or a build failed, 2 bad usage or unreadable input."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    # NumPy is used for tables only, and starting its BLAS threads costs time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with _unwinding_on_signals():
            return _run(arguments)
    except SizetrackError as error:
        print(f"sizetrack: {clean(str(error))}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:  # in a light install
        print(f"sizetrack: this needs {error.name}, which a full install brings.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default they end the process at once, and leave its temporary files."""

    def stop(number: int, _: object) -> None:
        sys.exit(128 + number)

    # One that is ignored, as under nohup, stays so.
    ending = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    fatal = [each for each in ending if signal.getsignal(each) is signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, stop)
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)


def _run(arguments: list[str]) -> int:
    if arguments and arguments[0] in SERVICE_COMMANDS:
        return _run_service_command(arguments)
    options = build_parser().parse_args(arguments)
    if options.command == "ready" and options.server is None:
        return _run_service_command(arguments)
    # A report is a million small objects without cycles; collecting them only costs time.
    gc.set_threshold(5_000_000)
    from sizetrack.cli import file_commands

    status: int = getattr(file_commands, options.command)(options)
    sys.stdout.flush()
    return status


def _run_service_command(arguments: list[str]) -> int:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sizetrack.settings")
    from django.core.management import execute_from_command_line

    if arguments[0] == "manage":
        arguments = arguments[1:]
    execute_from_command_line(["sizetrack", *arguments])
    return 0

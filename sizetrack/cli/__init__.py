"""The `sizetrack` command. File commands run here; service commands are handed to Django."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

from sizetrack.cli.service import SERVICE_COMMANDS, run_service_command
from sizetrack.errors import SizetrackError
from sizetrack.text import clean

FILE_COMMANDS = {
    "measure": "measure one build by binary, section, arch and component",
    "diff": "explain the difference between two builds",
    "history": "chart every release of a package, and explain its jumps",
    "footprint": "list every package that an install would bring, with its sizes",
    "advise": "rank what would shrink a build, or plan to get it under a limit",
    "slim": "take the code for other GPUs out of a wheel, library or environment",
    "check": "fail if a build is too large, lacks an arch or grew too much",
    "push": "measure a build here and send its report to a server",
    "ready": "say whether a version may ship",
    "cache": "show or clear the cache of reports and outlines",
}
_JOBS = {
    "Start here": "diff measure advise check serve",
    "Look further, and shrink": "history footprint slim",
    "Watch builds": "track sync project source series rule notify",
    "Decide on a release": "push ready incident",
    "Run a server": "user token worker beat migrate manage",
    "Look after its data": "export import remeasure thin cache",
}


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
    # A report is a million small objects without cycles; collecting them only costs time. So does
    # collecting while Django loads. But a server lives long, and must not stop altogether.
    atexit.register(gc.freeze)
    if arguments and arguments[0] in SERVICE_COMMANDS:
        gc.set_threshold(20_000)
        return run_service_command(arguments)
    gc.set_threshold(5_000_000)
    options = _parser(arguments[:1]).parse_args(arguments)
    status: int = options.run(options)
    sys.stdout.flush()
    return status


def _parser(wanted: list[str]) -> argparse.ArgumentParser:
    """Only the `wanted` command is loaded: start-up is most of a small wheel's time."""
    parser = argparse.ArgumentParser(
        prog="sizetrack",
        usage="sizetrack COMMAND [--help] ...",
        description="Say why a build grew, and what would shrink it.",
        epilog=_by_job(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(
        required=True, metavar="COMMAND", prog="sizetrack", help=argparse.SUPPRESS
    )
    for name, summary in (FILE_COMMANDS | SERVICE_COMMANDS).items():
        command = commands.add_parser(name, description=f"{summary.capitalize()}.")
        if name in wanted:
            module = import_module(f"sizetrack.cli.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _by_job() -> str:
    summaries = FILE_COMMANDS | SERVICE_COMMANDS
    return "\n\n".join(
        "\n".join([f"{job}:", *(f"  {name:<11}{summaries[name]}" for name in names.split())])
        for job, names in _JOBS.items()
    )


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version

        print(f"sizetrack {version('sizetrack')}")
        parser.exit()

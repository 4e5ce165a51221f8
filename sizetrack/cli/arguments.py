"""The options of the file commands, and the names of the service commands."""

import argparse
import os
import re
from datetime import date
from typing import Any, NoReturn

SERVICE_COMMANDS = {
    "serve": "run the dashboard and the API",
    "track": "add a source of builds to a project",
    "sync": "list, measure and alert now, in the foreground",
    "project": "list, change or delete projects and their sources",
    "source": "show or edit a source",
    "rule": "list, add, change, replay or remove a project's rules",
    "incident": "list a project's incidents, or accept what blocks a release",
    "series": "list a project's series, and retire or restore one",
    "notify": "set and test where a project's alerts go",
    "token": "print a new API token, or list and revoke them",
    "user": "add a staff user, or set a password",
    "remeasure": "measure stored builds again",
    "thin": "show or apply the policy for keeping detail",
    "export": "write everything to one file",
    "import": "read such a file into an empty database",
    "worker": "run a Celery worker",
    "beat": "run Celery's scheduler",
    "migrate": "bring the database up to date",
    "manage": "run any Django management command",
}
READY = "say whether a version may ship"
_FILE = "a wheel, other archive, binary, folder or saved report; its URL; or NAME==VERSION"


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version

        print(f"sizetrack {version('sizetrack')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sizetrack", description="Say why a build grew, and what would shrink it."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        command.add_argument("--signatures", metavar="TOML", help="more libraries to recognise")
        command.add_argument("--index", metavar="URL", default="", help="instead of pip's index")
        command.add_argument("--python", default="", help="pick wheels for this one, as 3.12")
        command.add_argument("--platform", metavar="TAG", default="", help="as win_amd64")
        return command

    measure = add("measure", "measure one build by binary, section, arch and component")
    measure.add_argument("file", metavar="FILE", help=_FILE)
    measure.add_argument("--binary", metavar="NAME", help="show this binary's tables, with detail")
    _add_output(measure)

    diff = add("diff", "explain the difference between two builds")
    diff.add_argument("old", metavar="OLD", help=_FILE)
    diff.add_argument("new", metavar="NEW", help="likewise")
    diff.add_argument("--binary", metavar="NAME", default="", help="compare this library alone")
    diff.add_argument("--size", choices=["installed", "download"], help="rank causes by this size")
    diff.add_argument("--repository", metavar="URL", default="", help="link the two commits here")
    diff.add_argument("--all", action="store_true", help="show every cause and all its evidence")
    diff.add_argument(
        "--with-dependencies", action="store_true", help="compare all that an install brings"
    )
    _add_as_of(diff, "default: each release's own day, or today for files")
    diff.add_argument("--git", metavar="CLONE", help="rank the commits between the two builds")
    for side in ("old", "new"):
        text = "default: the one that the build names, or its version's tag"
        diff.add_argument(f"--{side}-commit", metavar="REVISION", default="", help=text)
    _add_html(_add_output(diff, markdown=True))

    history = add("history", "chart every release of a package, and explain its jumps")
    history.add_argument("package", metavar="PACKAGE")
    history.add_argument("--links", metavar="URL_OR_FOLDER", help="a flat page, and no index")
    history.add_argument(
        "--match", metavar="GLOB", action="append", default=[], help="only such file names"
    )
    history.add_argument("--since", metavar="DATE", type=iso_date, help="only from this day on")
    history.add_argument("--releases-only", action="store_true", help="no pre-releases")
    history.add_argument(
        "--deep",
        metavar="N",
        type=_count,
        help="download both sides of the N largest jumps (default: of one, up to 400 MB)",
    )
    history.add_argument("--quota", metavar="SIZE", help="what the index grants the project")
    history.add_argument("--all", action="store_true", help="show every jump")
    formats = _add_output(history)
    formats.add_argument("--csv", action="store_true", help="print CSV")
    _add_html(formats)

    footprint = add("footprint", "list every package that an install would bring, with its sizes")
    footprint.add_argument("file", metavar="FILE_OR_REQUIREMENT", help="as torch[opt]==2.0.0")
    _add_as_of(footprint, "default: today")
    _add_output(footprint)

    advise = add("advise", "rank what would shrink a build, or plan to get it under a limit")
    advise.add_argument("file", metavar="FILE", help=_FILE)
    advise.add_argument(
        "--drop-arch", metavar="ARCH", action="append", default=[], help="show the build without it"
    )
    advise.add_argument("--target", metavar="SIZE", help="plan for 850MB, or for a named limit")
    advise.add_argument("--binary", metavar="NAME", default="", help="the target is for this one")
    advise.add_argument(
        "--keep-arch", metavar="ARCH", action="append", default=[], help="the plan must spare it"
    )
    advise.add_argument(
        "--size", choices=["installed", "download"], help="rank by, and plan for, this size"
    )
    _add_output(advise, markdown=True)

    check = add("check", "fail if a build is too large, lacks an arch or grew too much")
    check.add_argument("files", metavar="FILE", nargs="+", help=_FILE)
    for size in ("download", "installed", "binary", "footprint"):
        check.add_argument(f"--max-{size}", metavar="SIZE", help="850MB, 1.5GiB or a named limit")
    check.add_argument(
        "--require-arch", metavar="ARCH", action="append", default=[], help="such as sm_80"
    )
    check.add_argument("--baseline", metavar="OLD", help="the build to compare with")
    text = "2%% or 50MB, for both sizes (default: as the rules of a new project)"
    check.add_argument("--max-growth", metavar="GROWTH", help=text)
    text = "the baseline has it, and its loss is meant"
    check.add_argument("--allow-loss", metavar="ARCH", action="append", default=[], help=text)
    check.add_argument(
        "--with-dependencies", action="store_true", help="sizes and growth are of the whole install"
    )
    _add_as_of(check, "default: today")
    _add_output(check, markdown=True)

    push = add("push", "measure a build here and send its report to a server")
    push.add_argument("files", metavar="FILE", nargs="+", help=_FILE)
    push.add_argument("--server", metavar="URL", required=True, help="where sizetrack serves")
    push.add_argument("--project", required=True, help="the project that the build belongs to")
    push.add_argument("--token", help="an API token; better set SIZETRACK_TOKEN")
    push.add_argument("--commit", metavar="HASH", type=_commit, help="that it was built from")
    push.add_argument("--variant", default="", help="when the file does not say, as cu126")
    push.add_argument(
        "--candidate", action="store_true", help="judge it, and keep it out of history"
    )
    push.add_argument(
        "--require-baseline", action="store_true", help="fail even a project's very first build"
    )
    _add_wait(push)
    _add_output(push, markdown=True)

    add_ready_arguments(
        commands.add_parser("ready", help=READY, description=f"{READY.capitalize()}.")
    )

    cache = commands.add_parser("cache", help="show or clear the cache of reports and outlines")
    cache.add_argument("--clear", action="store_true", help="delete all that it holds")

    for name, summary in SERVICE_COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def add_ready_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("project", metavar="PROJECT")
    command.add_argument("release", metavar="VERSION")
    command.add_argument("--server", metavar="URL", help="ask this server, not the local database")
    command.add_argument("--token", help="if the server needs one; better set SIZETRACK_TOKEN")
    command.add_argument(
        "--variant", action="append", default=[], help="must be there; default: as the last version"
    )
    command.add_argument("--package", default="", help="only this package")
    _add_wait(command)
    _add_output(command, markdown=True)


def iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date like 2024-01-31") from None


def _add_as_of(command: argparse.ArgumentParser, default: str) -> None:
    text = f"take only what was uploaded by the end of this day, UTC ({default})"
    command.add_argument("--as-of", metavar="DATE", type=iso_date, help=text)


def _add_wait(command: argparse.ArgumentParser) -> None:
    text = "for a server that is measuring what it needs to rule (default: 600)"
    command.add_argument("--wait", metavar="SECONDS", type=_count, default=600, help=text)


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _commit(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{7,40}", commit := text.strip().lower()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a commit's hash")
    return commit


def _page(text: str) -> str:
    """`diff --html dist/*.whl` would write over the first wheel."""
    if os.path.isfile(text) and not text.lower().endswith((".html", ".htm")):
        raise argparse.ArgumentTypeError(f"{text!r} exists and is no page; name one like size.html")
    return text


def _add_output(command: argparse.ArgumentParser, markdown: bool = False) -> Any:
    """Returns the group of formats, of which one may be given."""
    formats = command.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    if markdown:
        formats.add_argument("--markdown", action="store_true", help="print Markdown")
    return formats


def _add_html(formats: Any) -> None:
    formats.add_argument(
        "--html", metavar="FILE", type=_page, help="also write one self-contained page"
    )

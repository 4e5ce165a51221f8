"""What all service commands share: a ready database, and errors as one sentence."""

import tempfile
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import locks
from django.core.management import BaseCommand, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model, QuerySet

from ingest.models import Build, Project
from ingest.work.builds import Watcher
from sizetrack.errors import SizetrackError
from sizetrack.render.progress import ProgressBar
from sizetrack.text import clean, join_words

if TYPE_CHECKING:
    from celery import Celery

Row = TypeVar("Row", bound=Model)


class ServiceCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def run(self, options: Namespace) -> None:
        raise NotImplementedError

    def handle(self, *_: Any, **options: Any) -> None:
        tempfile.tempdir = str(settings.SCRATCH)
        for name, value in options.items():
            for text in value if isinstance(value, list) else [value]:
                if isinstance(text, str) and clean(text) != text:
                    raise SizetrackError(f"{name}: this holds control characters, or is not UTF-8.")
        try:
            _prepare_database()
            self.run(Namespace(**options))
        except ValidationError as error:
            problems = (f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items())
            raise SizetrackError(" ".join(problems)) from None
        except OperationalError as error:
            reason = str(error).strip().partition("\n")[0]
            raise SizetrackError(f"The database cannot be used: {reason}") from None

    def say(self, text: str) -> None:
        self.stdout.write(clean(text))

    def note(self, text: str) -> None:
        self.stderr.write(clean(text), style_func=str)


class CeleryCommand(ServiceCommand):
    def celery(self) -> "Celery":
        if not settings.CELERY_BROKER_URL:
            raise SizetrackError(
                "Set CELERY_BROKER_URL first. On one machine, `sizetrack serve` needs no worker."
            )
        from sizetrack.celery import app

        return app

    def start(self, *arguments: str) -> None:
        connection.close()  # it must not be shared with forked children
        self.celery().start(["--quiet", *arguments])


@contextmanager
def shown_progress() -> Iterator[Watcher]:
    with ProgressBar() as bar:

        def watch(build: Build, stage: str, share: float) -> None:
            if stage == "storing":
                bar.clear()
            else:
                bar.update(f"{stage.capitalize()} {build.filename}", share)

        yield watch


def find_project(name: str) -> Project:
    if project := Project.objects.filter(name=name).first():
        return project
    known = join_words(Project.objects.order_by("name").values_list("name", flat=True))
    hint = f"the projects are {known}" if known else "add one with `sizetrack track`"
    raise SizetrackError(f"There is no project {name}; {hint}.")


def find_in(project: Project, rows: QuerySet[Row], **key: object) -> Row:
    """Among the project's `rows`, by one field."""
    if row := rows.filter(**key).first():
        return row
    noun, (value,) = rows.model._meta.verbose_name, key.values()
    raise SizetrackError(f"{project.name} has no {noun} {value}.")


def row_id(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 18):
        raise ArgumentTypeError(f"{text!r} is not an id")
    return int(text)


def _prepare_database() -> None:
    """SQLite is migrated here. A shared database is upgraded on purpose, not by any command."""
    with open(settings.HOME / "migrate.lock", "w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        if any(
            node[0] == "ingest" and node not in graph.nodes
            for node in executor.loader.applied_migrations
        ):
            raise SizetrackError("The database was written by a newer sizetrack; upgrade first.")
        if executor.migration_plan(graph.leaf_nodes()):
            if connection.vendor != "sqlite" and executor.loader.applied_migrations:
                raise SizetrackError("The database is not up to date; run `sizetrack migrate`.")
            call_command("migrate", verbosity=0, skip_checks=True)

"""Export and import everything, between databases of either kind.

An export is gzipped JSON lines: a header that names the schema's migration, one line a row,
and a last line with the count. It is imported into that very schema, and then migrated.
"""

import base64
import gzip
import json
import os
import secrets
import zlib
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from django.apps import apps as current_apps
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from ingest.storage.withholding import Keeps, exported, to_set_again
from sizetrack.errors import SizetrackError
from sizetrack.model.grouping import chunks
from sizetrack.text import cannot_open

FORMAT = 1

_BATCH = 50


def export_all(path: Path, keeps: Keeps) -> tuple[int, list[str]]:
    """The number of rows, and what must be set again. Only the file's owner may read it."""
    ((_, migration),) = MigrationLoader(connection).graph.leaf_nodes("ingest")
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    rows = 0
    try:
        draft.touch(mode=0o600, exist_ok=False)
        with (
            gzip.open(draft, "wt", compresslevel=3, encoding="utf-8") as file,
            transaction.atomic(),
        ):
            if connection.vendor == "postgresql" and len(connection.atomic_blocks) == 1:
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            to_set = to_set_again(keeps)
            _write(file, {"sizetrack_export": FORMAT, "migration": migration, "to_set": to_set})
            for model in _models(current_apps):
                label = model._meta.label_lower
                for row in model._default_manager.order_by("pk").values().iterator(_BATCH):
                    if kept := exported(label, row, keeps):
                        _write(file, [label, kept])
                        rows += 1
            _write(file, {"rows": rows})
        os.replace(draft, path)
    except OSError as error:
        raise SizetrackError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()
    return rows, to_set


def import_all(path: Path) -> tuple[int, list[str]]:
    """All or nothing, into an empty database. It returns what `export_all` did."""
    if any(model._default_manager.exists() for model in _models(current_apps)):
        raise SizetrackError("The database is not empty; import into a new one.")
    try:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            lines = map(json.loads, file)
            header = next(lines)
            loader = MigrationLoader(connection)
            node = ("ingest", header["migration"])
            if header["sizetrack_export"] != FORMAT or node not in loader.graph.nodes:
                raise SizetrackError(f"{path} was written by a newer sizetrack; upgrade first.")
            state = loader.project_state([node, *loader.graph.leaf_nodes("auth")])
            call_command("migrate", *node, verbosity=0)
            try:
                return _load(lines, state.apps), header.get("to_set", [])
            finally:
                call_command("migrate", verbosity=0)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise SizetrackError(cannot_open(path, error)) from error
    except (
        *(OSError, EOFError, zlib.error, StopIteration, ValueError, TypeError, LookupError),
        *(ValidationError, IntegrityError, DataError),
    ) as error:
        raise SizetrackError(
            f"{path} is not a whole sizetrack export; nothing was imported."
        ) from error


@transaction.atomic
def _load(lines: Iterator[Any], apps: Any) -> int:
    models = {model._meta.label_lower: model for model in _models(apps)}
    loaded, stated = 0, None
    for label, group in groupby(lines, key=lambda line: line[0] if isinstance(line, list) else ""):
        if not label:
            stated = next(group)["rows"]
            continue
        model = models[label]
        fields = {field.attname: field for field in model._meta.concrete_fields}
        for batch in chunks(group, _BATCH):
            values = (
                {name: fields[name].to_python(v) for name, v in row.items()} for _, row in batch
            )
            loaded += len(model._default_manager.bulk_create(model(**row) for row in values))
    if loaded != stated:
        raise EOFError
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
    return loaded


def _models(apps: Any) -> list[type[Model]]:
    return [apps.get_model("auth", "User"), *apps.get_app_config("ingest").get_models()]


def _write(file: IO[str], line: object) -> None:
    file.write(json.dumps(line, default=_as_text) + "\n")


def _as_text(value: Any) -> str:
    return (
        base64.b64encode(value).decode()
        if isinstance(value, bytes | memoryview)
        else str(value.isoformat())
    )

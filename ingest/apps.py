from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate


class IngestConfig(AppConfig):
    name = "ingest"

    def ready(self) -> None:
        post_migrate.connect(_finish_upgrade, sender=self)


def _finish_upgrade(**_: Any) -> None:
    """No migration does this, because series follow from today's reading of names."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        from ingest.pipeline import rearrange_all  # it needs the models

        rearrange_all()

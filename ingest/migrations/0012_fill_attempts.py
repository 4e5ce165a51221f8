from typing import Any

from django.db import migrations
from django.db.models import F

_MOST_TRIES = 3


def fill_attempts(apps: Any, _: Any) -> None:
    outlines = apps.get_model("ingest", "OutlinedFile").objects
    outlines.filter(tries_left=0).update(due_at=None)
    outlines.filter(tries_left__gt=0).update(attempts=_MOST_TRIES - F("tries_left"))


class Migration(migrations.Migration):
    dependencies = [("ingest", "0011_one_queue")]

    operations = [migrations.RunPython(fill_attempts, migrations.RunPython.noop)]

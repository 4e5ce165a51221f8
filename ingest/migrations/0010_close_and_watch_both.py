"""Endings that nobody accepted become closed, and unedited step rules watch both sizes."""

from typing import Any

from django.db import migrations


def close_unaccepted(apps: Any, _: Any) -> None:
    unaccepted = apps.get_model("ingest", "Incident").objects.filter(accepted_at=None)
    unaccepted.filter(state="accepted").update(state="closed")
    unaccepted.update(accepted_by="", accepted_reason="")


def watch_both_sizes(apps: Any, _: Any) -> None:
    """History is judged again. Its builds were judged before, so what is found sends nothing."""
    unedited = apps.get_model("ingest", "Rule").objects.filter(
        kind="step", enabled=True, size="download", binary="", min_bytes=10**6, min_percent=1
    )
    for rule in unedited:
        if not rule.variants:
            unedited.filter(pk=rule.pk).update(size="both")
    apps.get_model("ingest", "Series").objects.exclude(latest=None).update(review_from="")


def list_again(apps: Any, _: Any) -> None:
    """So that skipped files are counted, even if a listing has not changed."""
    apps.get_model("ingest", "Source").objects.update(digest="")


class Migration(migrations.Migration):
    dependencies = [("ingest", "0009_safe_defaults")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (close_unaccepted, watch_both_sizes, list_again)
    ]

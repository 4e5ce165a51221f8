from typing import Any

from django.db import migrations


def fill_destinations(apps: Any, _: Any) -> None:
    """Under the names that their deliveries already have."""
    destinations = apps.get_model("ingest", "Destination").objects
    for project in apps.get_model("ingest", "Project").objects.order_by("id"):
        for kind, url, secret in (
            ("slack", project.slack_webhook, ""),
            ("webhook", project.webhook_url, project.webhook_secret),
        ):
            if url or secret:
                destinations.create(project=project, name=kind, kind=kind, url=url, secret=secret)


class Migration(migrations.Migration):
    dependencies = [("ingest", "0015_teams")]

    operations = [migrations.RunPython(fill_destinations, migrations.RunPython.noop)]

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ingest", "0017_drop_project_addresses")]

    operations = [
        migrations.AddIndex(
            "outlinedfile", models.Index(fields=["series", "position", "id"], name="outline_order")
        ),
        migrations.AddIndex(
            "build",
            models.Index(
                fields=["series", "day", "version", "id"],
                condition=~models.Q(state__in=("queued", "running", "failed")) & models.Q(candidate=False),
                name="build_history",
            ),
        ),
    ]

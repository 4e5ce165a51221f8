"""Apart from filling the new columns, which Postgres refuses to mix with changing a table."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("ingest", "0003_fill_reasons")]

    operations = [
        migrations.RemoveField(model_name="hit", name="recovered"),
        migrations.RemoveField(model_name="series", name="dirty"),
    ]

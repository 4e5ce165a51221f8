from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("ingest", "0012_fill_attempts")]

    operations = [migrations.RemoveField(model_name="outlinedfile", name="tries_left")]

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("ingest", "0016_fill_destinations")]

    operations = [
        migrations.RemoveField("project", name)
        for name in ("slack_webhook", "webhook_url", "webhook_secret")
    ]

from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('ingest', '0004_drop_old_flags'),
    ]

    operations = [
        migrations.AddField(
            model_name='incident',
            name='plan',
            field=models.JSONField(default=list),
        ),
    ]

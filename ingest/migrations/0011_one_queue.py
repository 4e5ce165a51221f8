"""Every kind of work gets the same columns. The next two carry over the tries of outlines."""

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('ingest', '0010_close_and_watch_both'),
    ]

    operations = [
        migrations.RenameField(
            model_name='source',
            old_name='failures',
            new_name='attempts',
        ),
        migrations.AddField(
            model_name='delivery',
            name='lease',
            field=models.CharField(blank=True, max_length=160),
        ),
        migrations.AddField(
            model_name='delivery',
            name='lease_until',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='outlinedfile',
            name='attempts',
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='outlinedfile',
            name='due_at',
            field=models.DateTimeField(db_index=True, default=django.utils.timezone.now, null=True),
        ),
        migrations.AddField(
            model_name='outlinedfile',
            name='lease',
            field=models.CharField(blank=True, max_length=160),
        ),
        migrations.AddField(
            model_name='outlinedfile',
            name='lease_until',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='resolution',
            name='lease',
            field=models.CharField(blank=True, max_length=160),
        ),
        migrations.AddField(
            model_name='resolution',
            name='lease_until',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='source',
            name='lease',
            field=models.CharField(blank=True, max_length=160),
        ),
        migrations.AddField(
            model_name='source',
            name='lease_until',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name='build',
            name='due_at',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name='build',
            name='lease_until',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name='delivery',
            name='due_at',
            field=models.DateTimeField(default=django.utils.timezone.now, null=True),
        ),
        migrations.AlterField(
            model_name='source',
            name='due_at',
            field=models.DateTimeField(default=django.utils.timezone.now, null=True),
        ),
    ]

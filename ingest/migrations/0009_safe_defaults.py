"""Accepted builds, allowances, skipped files, and the state `closed`."""

import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('ingest', '0008_outlines_and_suspects'),
    ]

    operations = [
        migrations.AddField(
            model_name='build',
            name='accepted_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='build',
            name='accepted_by',
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name='build',
            name='accepted_reason',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='build',
            name='after_skipped',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='drift',
            name='dependency_level',
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='hit',
            name='covers',
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='project',
            name='uses_default_slack',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='rule',
            name='only_on_pypi',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='series',
            name='forerunner',
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='series',
            name='is_under_pypi_limit',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='source',
            name='allowance',
            field=models.BigIntegerField(default=10000000000, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1125899906842624)]),
        ),
        migrations.AddField(
            model_name='source',
            name='held_bytes',
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='source',
            name='skipped',
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AlterField(
            model_name='incident',
            name='state',
            field=models.CharField(choices=[('open', 'Open'), ('accepted', 'Accepted'), ('recovered', 'Recovered'), ('closed', 'Closed')], default='open', max_length=10),
        ),
        migrations.AlterField(
            model_name='rule',
            name='size',
            field=models.CharField(blank=True, choices=[('download', 'Download'), ('installed', 'Installed'), ('both', 'Both'), ('binary', 'Binary'), ('footprint', 'Footprint')], max_length=10),
        ),
        migrations.AddIndex(
            model_name='build',
            index=models.Index(condition=models.Q(('accepted_at__isnull', False)), fields=['sha256'], name='build_accepted'),
        ),
    ]

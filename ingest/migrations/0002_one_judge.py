"""Reasons, retirement, branches and announcements. The next two fill them and drop the old."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('ingest', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Announcement',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
        ),
        migrations.RenameModel(
            old_name='Blob',
            new_name='SharedBlob',
        ),
        migrations.RemoveConstraint(
            model_name='hit',
            name='one_hit',
        ),
        migrations.RenameField(
            model_name='incident',
            old_name='announced_state',
            new_name='told',
        ),
        migrations.AddField(
            model_name='build',
            name='overtaken_by',
            field=models.CharField(blank=True, max_length=160),
        ),
        migrations.AddField(
            model_name='hit',
            name='level',
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='hit',
            name='withdrawn',
            field=models.CharField(blank=True, max_length=20),
        ),
        migrations.AddField(
            model_name='incident',
            name='news_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='incident',
            name='reason',
            field=models.CharField(blank=True, max_length=20),
        ),
        migrations.AddField(
            model_name='series',
            name='retired_at',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='series',
            name='review_from',
            field=models.CharField(max_length=160, null=True),
        ),
        migrations.AlterField(
            model_name='delivery',
            name='state',
            field=models.CharField(choices=[('pending', 'Pending'), ('sent', 'Sent'), ('failed', 'Failed'), ('dismissed', 'Dismissed')], db_index=True, default='pending', max_length=10),
        ),
        migrations.AlterField(
            model_name='hit',
            name='bad',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='ingest.build'),
        ),
        migrations.AlterField(
            model_name='incident',
            name='kind',
            field=models.CharField(max_length=20),
        ),
        migrations.AlterField(
            model_name='incident',
            name='source',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='incidents', to='ingest.source'),
        ),
        migrations.AlterField(
            model_name='rule',
            name='kind',
            field=models.CharField(max_length=20),
        ),
        migrations.AddIndex(
            model_name='hit',
            index=models.Index(fields=['series', 'until'], name='hit_order'),
        ),
        migrations.AddIndex(
            model_name='hit',
            index=models.Index(condition=models.Q(('explained', ''), ('old__isnull', False)), fields=['id'], name='hit_unexplained'),
        ),
        migrations.AddIndex(
            model_name='incident',
            index=models.Index(condition=models.Q(('news_at__isnull', False)), fields=['project'], name='incident_news'),
        ),
        migrations.AddIndex(
            model_name='incident',
            index=models.Index(fields=['reason'], name='incident_reason'),
        ),
        migrations.AddField(
            model_name='announcement',
            name='delivery',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='announcements', to='ingest.delivery'),
        ),
        migrations.AddField(
            model_name='announcement',
            name='incident',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='announcements', to='ingest.incident'),
        ),
    ]

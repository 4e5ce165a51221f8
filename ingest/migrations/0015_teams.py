import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('ingest', '0014_gaps'),
    ]

    operations = [
        migrations.AddField(
            model_name='incident',
            name='owner',
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name='incident',
            name='ticket',
            field=models.CharField(blank=True, max_length=500),
        ),
        migrations.AddField(
            model_name='project',
            name='digest',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='project',
            name='digest_at',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='rule',
            name='archs',
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name='rule',
            name='files',
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name='rule',
            name='from_budgets',
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name='delivery',
            name='destination',
            field=models.CharField(max_length=60),
        ),
        migrations.CreateModel(
            name='Destination',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(blank=True, max_length=60, validators=[django.core.validators.RegexValidator('\\A[A-Za-z0-9][A-Za-z0-9._-]*\\Z', 'Use letters, digits, dots, hyphens and underscores.')])),
                ('kind', models.CharField(choices=[('slack', 'Slack'), ('webhook', 'Webhook')], max_length=10)),
                ('url', models.CharField(max_length=1000)),
                ('secret', models.CharField(blank=True, max_length=200)),
                ('variants', models.JSONField(blank=True, default=list)),
                ('kinds', models.JSONField(blank=True, default=list)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='destinations', to='ingest.project')),
            ],
            options={
                'ordering': ['id'],
                'constraints': [models.UniqueConstraint(fields=('project', 'name'), name='one_destination_name')],
            },
        ),
    ]

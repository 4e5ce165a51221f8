"""Made-up history for the benchmarks."""

import random
from datetime import date, timedelta
from itertools import product

from django.db import transaction
from django.utils import timezone

from ingest.intake.pushes import push_report
from ingest.intake.tracking import ensure_project
from ingest.models import Breakdown, Build, BuildBlob, OutlinedFile
from ingest.pipeline import settle
from ingest.storage.placing import name_of, place, refresh_series
from sizetrack.model.report import BuildFacts
from tests.builders.archives import demo_wheel, measure

VARIANTS = ["cu118", "cu126", "cu128", "cu130", *(f"rocm{4 + n // 9}.{n % 9}" for n in range(36))]
PYTHONS = ["cp310", "cp311", "cp312", "cp313", "cp314"]
# As many names in each breakdown as a torch wheel has.
NAMES = {
    "arch": ["[host]", *(f"sm_{arch}" for arch in (50, 60, 70, 75, 80, 86, 90, 100, 120))],
    "component": ["[own]", "[host]", "cuDNN", "cuBLAS", "NCCL", "MAGMA", "MKL", "oneDNN"],
    "section": [f".section{number}" for number in range(30)],
    "binary": [f"generated/lib/libpart{number}.so" for number in range(30)],
}


@transaction.atomic
def generate(nights, name="generated", series=20, outlines=0):
    """Each series grows slowly and steps about every 50 nights; all share one small report.

    Before its first build, it has that many nights that are only outlined.
    """
    project = ensure_project(name)
    days = [date.today() - timedelta(days=nights - night) for night in range(nights + 1)]
    for number, (variant, python) in enumerate(list(product(VARIANTS, PYTHONS))[:series]):
        pattern = f"generated-1.0.dev{{:%Y%m%d}}+{variant}-{python}-{python}-linux_x86_64.whl"
        names = [pattern.format(day) for day in days]
        model, _ = push_report(project, measure(demo_wheel(), names[0]), "", False)
        parts = list(model.parts.values_list("part", "blob"))
        noise, size, builds = random.Random(1), (400 + 15 * number) * 10**6, []
        earlier = (pattern.format(days[0] - timedelta(days=night)) for night in range(outlines))
        OutlinedFile.objects.bulk_create(_outline(model, each, size) for each in earlier)
        for filename in names[1:]:
            size += (
                noise.randint(0, 200_000)
                + (noise.random() < 0.02) * noise.choice([-12, 15, 20]) * 10**6
            )
            build = Build(
                source=model.source,
                series=model.series,
                path=filename,
                filename=filename,
                state="measured",
                backfill=True,
                measured_at=timezone.now(),
                download_bytes=size,
                installed_bytes=2 * size,
                binary_bytes=size,
                span_bytes=size,
                own_archs=model.own_archs,
                analyser=model.analyser,
                has_detail=True,
            )
            place(build, name_of(filename, BuildFacts()))
            builds.append(build)
        model.delete()
        Build.objects.bulk_create(builds, batch_size=200)
        BuildBlob.objects.bulk_create(
            (BuildBlob(build=b, part=part, blob_id=blob) for b in builds for part, blob in parts),
            batch_size=500,
        )
        Breakdown.objects.bulk_create(
            (
                Breakdown(build=b, dimension=d, sizes=_split(b, n))
                for b in builds
                for d, n in NAMES.items()
            ),
            batch_size=500,
        )
        refresh_series(model.series_id, "0")
    settle(project)
    return project


def _outline(model, filename, size):
    sizes = {"download_bytes": size, "installed_bytes": 2 * size}
    row = OutlinedFile(source=model.source, series=model.series, path=filename, **sizes)
    row.seen_at, row.due_at = timezone.now(), None
    place(row, name_of(filename, BuildFacts()))
    return row


def _split(build, names):
    weights = [1 / rank for rank in range(1, len(names) + 1)]
    shares = [int(build.download_bytes * weight / sum(weights)) for weight in weights]
    shares[0] += build.download_bytes - sum(shares)
    return {name: [2 * share, share] for name, share in zip(names, shares, strict=True)}

"""What torch-sized builds take in Postgres: `python -m benchmarks.storage`.

One real report is stored many times, altered so that nothing is shared, which is the worst case.
"""

import tempfile
from contextlib import ExitStack

from msgspec import structs

from benchmarks.common import real_wheel, start_django
from sizetrack import measure_file
from tests.support.services import Postgres

BUILDS, SERIES, NIGHTS, INCIDENTS = 20_000, 20, 1000, 30
# For each series: the recent builds, one a month, and both sides of each incident.
WITH_DETAIL = SERIES * (30 + NIGHTS // 30 + 2 * INCIDENTS)


def bytes_each(report, count, first):
    from django.db import connection

    from ingest.intake.pushes import push_report
    from ingest.intake.tracking import ensure_project

    def size():
        with connection.cursor() as cursor:
            cursor.execute("VACUUM FULL")
            return cursor.execute("SELECT pg_database_size(current_database())").fetchone()[0]

    project, before = ensure_project("storage"), size()
    for number in range(first, first + count):
        binaries = [
            structs.replace(b, detail=b.detail and structs.replace(b.detail, symbol_cutoff=number))
            for b in report.binaries
        ]
        files = report.files and report.files[number:] + report.files[:number]
        push_report(
            project,
            structs.replace(report, sha256=f"{number:064}", binaries=binaries, files=files),
            "",
            False,
        )
    return (size() - before) / count


if __name__ == "__main__":
    with ExitStack() as stack:
        postgres = Postgres()
        stack.callback(postgres.remove)
        start_django(
            {
                "SIZETRACK_HOME": stack.enter_context(tempfile.TemporaryDirectory()),
                "DATABASE_URL": postgres.new_database(),
            }
        )
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        for number, (version, python) in enumerate([("1.7.0", "3.8"), ("2.14.1", "3.11")]):
            whole = measure_file(real_wheel("torch", version, python))
            thinned = structs.replace(
                whole,
                files=None,
                binaries=[structs.replace(b, detail=None) for b in whole.binaries],
            )
            full, thin = (
                bytes_each(whole, 5, 1000 * number),
                bytes_each(thinned, 100, 1000 * number + 100),
            )
            total = WITH_DETAIL * full + (BUILDS - WITH_DETAIL) * thin
            print(
                f"torch {version}: {full / 1e6:.2f} MB with detail, {thin / 1e3:.0f} kB without; "
                f"{total / 1e9:.1f} GB for {BUILDS:,} builds, {WITH_DETAIL:,} with detail"
            )

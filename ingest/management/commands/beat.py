from argparse import Namespace

from ingest.management.base import CeleryCommand


class Command(CeleryCommand):
    help = "Run Celery's scheduler. One is enough; a second only causes needless messages."

    def run(self, options: Namespace) -> None:
        self.start("beat")

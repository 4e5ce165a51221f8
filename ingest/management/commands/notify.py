import sys
from argparse import ArgumentParser, Namespace

from ingest.alerts.delivery import send_test
from ingest.management.base import ServiceCommand, find_project
from sizetrack.text import join_words

_FIELDS = {"slack": "slack_webhook", "webhook": "webhook_url", "secret": "webhook_secret"}


class Command(ServiceCommand):
    help = "Set where a project's alerts go. Give - to read a value from stdin, or '' to remove it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        parser.add_argument("--slack", metavar="URL", help="a Slack incoming webhook")
        parser.add_argument("--webhook", metavar="URL", help="an address for signed JSON")
        parser.add_argument("--secret", help="the key that signs it")
        parser.add_argument("--test", action="store_true", help="send a test message")

    def run(self, options: Namespace) -> None:
        project = find_project(options.project)
        for option, field in _FIELDS.items():
            if (value := getattr(options, option)) is not None:
                setattr(project, field, (sys.stdin.readline() if value == "-" else value).strip())
        if options.slack is not None:
            project.uses_default_slack = False
        project.full_clean()
        project.save()
        self.say(
            f"Alerts of {project.name} go to: {join_words(project.destinations) or 'nowhere'}."
        )
        if options.test:
            errors = send_test(project)
            for destination, error in errors.items():
                self.say(f"{destination}: {error or 'the test message arrived.'}")
            if any(errors.values()):
                sys.exit(1)

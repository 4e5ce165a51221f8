"""The service's commands, which Django finds by name in `ingest` and `frontend`."""

import os

SERVICE_COMMANDS = {
    "serve": "run the dashboard and the API",
    "track": "add a source of builds to a project",
    "sync": "list, measure and alert now, in the foreground",
    "project": "list, change or delete projects and their sources",
    "source": "show or edit a source",
    "rule": "list, add, change, replay or remove a project's rules",
    "incident": "list a project's incidents, or accept what blocks a release",
    "series": "list a project's series, and retire or restore one",
    "notify": "set and test where a project's alerts go",
    "token": "print a new API token, or list and revoke them",
    "user": "add a staff user, or set a password",
    "remeasure": "measure stored builds again",
    "thin": "show or apply the policy for keeping detail",
    "export": "write everything to one file",
    "import": "read such a file into an empty database",
    "worker": "run a Celery worker",
    "beat": "run Celery's scheduler",
    "migrate": "bring the database up to date",
    "manage": "run any Django management command",
}


def run_service_command(arguments: list[str]) -> int:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sizetrack.settings")
    from django.core.management import execute_from_command_line

    if arguments[0] == "manage":
        arguments = arguments[1:]
    execute_from_command_line(["sizetrack", *arguments])
    return 0

"""Projects with history, made quickly: by pushing reports, or by syncing a loopback index."""

from ingest.intake.planning import plan_sources
from ingest.intake.pushes import push_report
from ingest.intake.tracking import ensure_project, track
from ingest.models import Destination, Rule
from ingest.pipeline import settle
from ingest.runners import foreground
from tests.builders.archives import demo_wheel, measure


def small_project(name="demo"):
    """Default rules, but a step needs 1 kB and not 1 MB: these wheels are small."""
    project = ensure_project(name)
    project.rules.filter(kind="step").update(min_bytes=1000)
    return project


def add_rule(project, kind, **values):
    rule = Rule(project=project, kind=kind, **values)
    rule.full_clean()
    rule.save()
    return rule


def push(project, filename, candidate=False, **shape):
    build, _ = push_report(project, measure(demo_wheel(**shape), filename), "", candidate)
    settle(project)
    build.refresh_from_db()
    return build


def tracked(server, /, **options):
    if not {"links", "conda", "preset"} & options.keys():
        options = {"index": server.simple, "packages": ["demo"]} | options
    project = small_project()
    track("demo", plan_sources(allow_folder=True, **options))
    return project


def sync(project, **options):
    project.refresh_from_db()
    return foreground.sync(project, **options)


def with_destination(project, url, kind="slack", **settings):
    destination = Destination(project=project, kind=kind, url=url, **settings)
    destination.full_clean()
    destination.save()
    return project

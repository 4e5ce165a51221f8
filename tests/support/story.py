"""A project whose history a test tells step by step, and what people see of it."""

from functools import cache

from msgspec import structs

from ingest.intake.pushes import push_report
from ingest.judging.incidents import accept
from ingest.judging.readiness import readiness
from ingest.models import Delivery, Incident
from ingest.pipeline import rules_changed, settle
from tests.builders.archives import demo_wheel, measure
from tests.builders.gpu import code
from tests.builders.names import nightly, release
from tests.support.history import small_project


@cache
def _report(shape, files):
    extra = {f"demo/{name}": code(name, size) for name, size in files}
    return measure(demo_wheel(**dict(shape), extra=extra))


def report_named(filename, files=None, **shape):
    """`files` maps names to sizes, of which about half is left to download."""
    report = _report(tuple(shape.items()), tuple((files or {}).items()))
    return structs.replace(report, filename=filename)


class Story:
    def __init__(self):
        self.project = small_project()

    def publish(self, filename, candidate=False, settled=True, **shape):
        build, _ = push_report(self.project, report_named(filename, **shape), "", candidate)
        if settled:
            settle(self.project)
        return build

    def night(self, number, variant="cu110", python="cp38", **shape):
        return self.publish(nightly(number, variant, python), **shape)

    def release(self, version, variant="cu110", **shape):
        return self.publish(release(version, variant), **shape)

    def edit_rules(self, kind="step", **values):
        self.project.rules.filter(kind=kind).update(**values)
        self.apply_rules()

    def apply_rules(self):
        rules_changed(self.project)
        settle(self.project)

    def accept_all(self):
        for incident in Incident.objects.open_work():
            accept(incident, "ada", "Worth it.")

    def may_ship(self, version):
        return readiness(self.project, version).passed

    @property
    def messages(self):
        return [delivery.message for delivery in Delivery.objects.order_by("id")]

    @property
    def titles(self):
        return [message["title"] for message in self.messages]

    @property
    def incidents(self):
        """Each one's kind, and how it stands."""
        return [(each.kind, each.standing) for each in Incident.objects.order_by("id")]

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from ingest.judging.budgets import adopt
from ingest.judging.history import points_of
from ingest.judging.replay import replay
from ingest.management.base import ServiceCommand, find_in, find_project, row_id
from ingest.models import Rule
from ingest.pipeline import rules_changed, settle
from sizetrack.errors import SizetrackError
from sizetrack.sizes import parse_growth
from sizetrack.text import count_of, join_words
from sizetrack.watch.budgets import read_budgets
from sizetrack.watch.rules import RULE_KINDS

_SETTINGS = ("enabled", "variants", "size", "binary", "limit", "warn_percent", "days", "builds")


class Command(ServiceCommand):
    help = "List a project's rules, or add, change, replay or remove one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="PROJECT")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--add", choices=list(RULE_KINDS), help="a new rule of this kind")
        which.add_argument("--change", metavar="ID", type=row_id, help="an existing rule")
        which.add_argument("--remove", metavar="ID", type=row_id, help="its incidents stay")
        which.add_argument(
            "--from",
            dest="budgets",
            metavar="FILE",
            type=Path,
            help="watch the budgets in its [tool.sizetrack]",
        )
        parser.add_argument(
            "--replay", action="store_true", help="show what it would have fired; save nothing"
        )
        parser.add_argument("--enabled", action=BooleanOptionalAction, help="switch it on or off")
        parser.add_argument(
            "--variant", dest="variants", metavar="GLOB", nargs="*", help="only these variants"
        )
        parser.add_argument("--size", choices=Rule.Size.values, help="the size to watch")
        parser.add_argument("--binary", metavar="GLOB", help="watch this binary")
        parser.add_argument(
            "--threshold", nargs="+", action="extend", help="step and creep: 1%%, 5MB or both"
        )
        parser.add_argument("--limit", help="ceiling and forecast: 850MB, or a named limit")
        parser.add_argument(
            "--warn-percent", type=float, metavar="N", help="ceiling: warn this close to it"
        )
        parser.add_argument("--days", type=int, metavar="N", help="forecast and silence")
        parser.add_argument("--builds", type=int, metavar="N", help="creep: the window")

    def run(self, options: Namespace) -> None:
        project = find_project(options.project)
        if options.budgets:
            if options.replay:
                raise SizetrackError("--replay tries one rule: give --add KIND or --change ID.")
            if others := adopt(project, read_budgets(options.budgets)):
                self.note(f"Only `sizetrack check` reads {join_words(others)}.")
        elif options.remove is not None:
            find_in(project, project.rules.all(), pk=options.remove).delete()
        elif options.add or options.change is not None:
            rule = (
                Rule(project=project, kind=options.add)
                if options.add
                else find_in(project, project.rules.all(), pk=options.change)
            )
            _apply(rule, options)
            if options.replay:
                self._replay(rule)
                return
            if (twin := rule.twin()) and rule.pk:
                raise SizetrackError(f"It would be the same as rule {twin.pk}. Remove one of them.")
            if twin:
                self.note(f"Nothing was added: rule {twin.pk} is the same.")
            else:
                rule.save()
                self._warn(rule)
        elif (
            options.replay
            or options.threshold
            or any(getattr(options, name) is not None for name in _SETTINGS)
        ):
            raise SizetrackError("Say which rule: --add KIND or --change ID.")
        if options.add or options.budgets or (options.change, options.remove) != (None, None):
            rules_changed(project)
            settle(project)
        for rule in project.rules.order_by("id"):
            self.say(f"{rule.pk:>4}  {rule.kind:<9}{'' if rule.enabled else '(off) '}{rule.text}")

    def _warn(self, rule: Rule) -> None:
        """What is true already will never be announced, so it is said here."""
        latest = [s.latest for s in rule.project.series.all() if s.latest and rule.covers(s)]
        watched = rule.settings
        sizes = map(watched.gauge.read, points_of(latest, [watched.gauge]))
        values = {b.series.label: n for b, n in zip(latest, sizes, strict=True) if n is not None}
        if latest and not values:
            self.note(f"No latest build has a binary that matches {rule.binary}.")
        if (limit := watched.limit) and (over := [k for k, n in values.items() if n > limit.bytes]):
            self.note(f"The latest build of {join_words(over)} is over {limit.title} already.")

    def _replay(self, rule: Rule) -> None:
        firings = replay(rule)
        for firing in firings:
            self.say(f"{firing.day}  {firing.series_label}: {firing.text}")
        self.say(f"It would have fired {count_of(len(firings), 'time')}, counting each series.")


def _apply(rule: Rule, options: Namespace) -> None:
    if options.limit is not None and options.size is None and options.limit.strip()[:1].isalpha():
        rule.size = ""  # a named limit brings its own
    for name in _SETTINGS:
        if getattr(options, name) is not None:
            setattr(rule, name, getattr(options, name))
    if options.binary and options.size is None:
        rule.size = ""
    if options.threshold:
        growths = [parse_growth(text) for text in options.threshold]
        rule.min_bytes = next((each.bytes for each in growths if each.bytes is not None), None)
        rule.min_percent = next(
            (each.percent for each in growths if each.percent is not None), None
        )
    rule.full_clean()

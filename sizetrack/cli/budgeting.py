"""Which files `sizetrack check` is asked about, and the options that hold for each."""

from argparse import Namespace
from pathlib import Path

from sizetrack.cli.checking import Checker, has_a_budget
from sizetrack.cli.checks import FileVerdict
from sizetrack.cli.inputs import Inputs, refuse_bare_name
from sizetrack.cli.wheelhouse import usual_wheelhouse, wheels_in
from sizetrack.errors import FetchError, SizetrackError, UnreadableError
from sizetrack.watch.budgets import nearest_budgets, read_budgets, selects

_NOTHING = (
    "There is nothing to check: give --max-download, --max-installed, --max-binary, "
    "--max-footprint, --require-arch or --baseline, or put them in [tool.sizetrack]."
)
_UNSELECTED = "No budget in [tool.sizetrack] selects it. Add one for all wheels, or for this one."


class Checks:
    """All that is mistyped is refused here, before any file is measured."""

    def __init__(self, options: Namespace) -> None:
        budgets = read_budgets(options.config) if options.config else nearest_budgets(Path.cwd())
        named = options.files or [usual_wheelhouse()]
        self.files = [file for name in named for file in wheels_in(name) or [name]]
        flags = {
            key: value for key, value in vars(options).items() if value not in (None, "", [], False)
        }
        self._checkers: dict[str, Checker] = {}
        alike: dict[str, Checker] = {}
        general = Namespace(**vars(options) | budgets.of("") | flags)
        filenames = []
        for name in self.files:
            refuse_bare_name(name)
            filenames.append(_filename(name, general) if budgets.overrides else "")
            own = Namespace(**vars(options) | budgets.of(filenames[-1]) | flags)
            own.files = self.files
            if has_a_budget(own):
                if repr(own) not in alike:
                    alike[repr(own)] = Checker(own)
                self._checkers[name] = alike[repr(own)]
        if not (self._checkers or budgets.overrides):
            raise SizetrackError(_NOTHING)
        self.notes = [
            f"The override for {' '.join(globs)} selects none of these files."
            for globs, _ in budgets.overrides
            if not any(selects(globs, filename) for filename in filenames)
        ]

    def check(self, name: str) -> FileVerdict:
        if name in self._checkers:
            return self._checkers[name].check(name)
        return FileVerdict(Path(name).name, False, "unjudged", [], [_UNSELECTED], None)


def _filename(name: str, options: Namespace) -> str:
    """A saved report and a requirement stand for a wheel of another name."""
    inputs = Inputs(options)
    try:
        (given,) = inputs.locate(name)
        is_saved = given.filename.lower().endswith(".json")
        return inputs.report(given).filename if is_saved else given.filename
    except (UnreadableError, FetchError):  # checking it will say so, without hiding the other files
        return Path(name).name

"""Which files `sizetrack check` is asked about, and the options that hold for each."""

from argparse import Namespace
from pathlib import Path

from sizetrack.cli.checking import Checker, has_a_budget
from sizetrack.cli.checks import FileVerdict
from sizetrack.cli.inputs import refuse_bare_name
from sizetrack.cli.wheelhouse import usual_wheelhouse, wheels_in
from sizetrack.errors import SizetrackError
from sizetrack.render.progress import notify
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
        for name in self.files:
            refuse_bare_name(name)
            own = Namespace(**vars(options) | budgets.of(Path(name).name) | flags)
            own.files = self.files
            if has_a_budget(own):
                if repr(own) not in alike:
                    alike[repr(own)] = Checker(own)
                self._checkers[name] = alike[repr(own)]
        if not (self._checkers or budgets.overrides):
            raise SizetrackError(_NOTHING)
        for globs, _ in budgets.overrides:
            if not any(selects(globs, Path(name).name) for name in self.files):
                notify(f"The override for {' '.join(globs)} selects none of these files.")

    def check(self, name: str) -> FileVerdict:
        if name in self._checkers:
            return self._checkers[name].check(name)
        return FileVerdict(Path(name).name, False, "unjudged", [], [_UNSELECTED], None)

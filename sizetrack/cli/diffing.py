"""`sizetrack diff`: two builds, with their dependencies and commits if those are asked for."""

from argparse import Namespace

from sizetrack.cli.inputs import Inputs
from sizetrack.errors import SizetrackError
from sizetrack.explain.compare import compare
from sizetrack.explain.comparison import Comparison
from sizetrack.explain.dependencies.compare import add_dependencies
from sizetrack.quantities import Measure
from sizetrack.suspects.clone import Clone
from sizetrack.suspects.ranking import add_suspects


def compare_inputs(options: Namespace) -> Comparison:
    commits = options.old_commit, options.new_commit
    if options.with_dependencies and options.binary:
        raise SizetrackError("Give --binary or --with-dependencies, not both.")
    if any(commits) and not options.git:
        raise SizetrackError("--old-commit and --new-commit need --git, the clone that has them.")
    clone = Clone(options.git) if options.git else None  # before the long work
    inputs = Inputs(options)
    given = inputs.locate(options.old, options.new)
    reports = [inputs.report(each) for each in given]
    size: Measure | None = options.size or ("download" if options.with_dependencies else None)
    comparison = compare(*reports, binary=options.binary, size=size, repository=options.repository)
    if options.with_dependencies:
        from sizetrack.cli.footprints import footprints_of

        footprints = footprints_of(inputs, given, reports, on_their_days=True)
        comparison = add_dependencies(comparison, *footprints)
    if clone:
        try:
            return add_suspects(comparison, reports, clone, commits, options.repository)
        except SizetrackError as error:
            raise SizetrackError(f"{error} --old-commit and --new-commit name others.") from error
    return comparison

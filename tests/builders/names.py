"""File names of nightlies and releases."""

from datetime import UTC, datetime, timedelta

# Recent enough that nobody is silent, whenever the tests run.
FIRST_NIGHT = datetime.now(UTC).date() - timedelta(days=1)


def day_of(night):
    return FIRST_NIGHT + timedelta(days=night)


def nightly(night, variant="cu110", python="cp38"):
    return f"demo-2.0.dev{day_of(night):%Y%m%d}+{variant}-{python}-{python}-linux_x86_64.whl"


def release(version, variant="cu110", python="cp38"):
    return f"demo-{version}+{variant}-{python}-{python}-linux_x86_64.whl"

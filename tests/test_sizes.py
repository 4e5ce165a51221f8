import pytest

from sizetrack.errors import SizetrackError
from sizetrack.sizes import format_size, parse_growth, parse_size


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("850MB", 850 * 10**6),
        ("850 mb", 850 * 10**6),
        ("100M", 10**8),
        ("1.5GiB", 3 * 2**29),
        ("104,857,600", 100 * 2**20),
        ("0", 0),
        ("850\u00a0MB", 850 * 10**6),
    ],
)
def test_sizes_are_read_as_people_type_them(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5GB", "comma"),
        ("2%", "percentage"),
        ("-1MB", "negative"),
        ("5 parsecs", "unknown unit"),
        ("1.5", "add a unit"),
        ("", "not a size"),
        ("1e9", "not a size"),
        ("9" * 30, "too large"),
    ],
)
def test_a_wrong_size_names_its_fault(text, cause):
    with pytest.raises(SizetrackError, match=cause):
        parse_size(text)


def test_growth_is_a_percentage_or_a_size_but_never_a_bare_number():
    assert (parse_growth("2%").allowance(1000), parse_growth("50MB").allowance(1000)) == (
        20,
        50 * 10**6,
    )
    with pytest.raises(SizetrackError, match="ambiguous"):
        parse_growth("2")


@pytest.mark.parametrize(
    ("size", "text"),
    [(999, "999 B"), (999_600, "1.00 MB"), (-21_020_216, "-21.0 MB"), (2**31, "2.15 GB")],
)
def test_sizes_are_shown_in_decimal_units(size, text):
    assert format_size(size) == text

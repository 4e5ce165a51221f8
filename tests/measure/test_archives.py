import zipfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sizetrack import advise, compare, load_report
from sizetrack.errors import LimitError, UnreadableError
from sizetrack.model import bounds
from sizetrack.model.saved import check_sums
from tests.builders.archives import conda_package, demo_wheel, measure, report, tarball, wheel
from tests.builders.gpu import Unit, library

LIBRARY = library(Unit("ops", {"k": 9000}, codec="lz4"))
FIXTURES = sorted(
    p
    for p in (Path(__file__).parents[1] / "fixtures/cuda").iterdir()
    if p.suffix not in (".sh", ".cu")
)


def test_a_wheel_without_binaries_is_a_valid_result():
    data = wheel({"demo/__init__.py": "x = 1\n"})
    found = measure(data)
    assert (found.binaries, found.installed_bytes, found.download_bytes) == ([], 6, len(data))


@pytest.mark.parametrize("codec", ["", "gz", "bz2", "xz", "zst"])
def test_links_in_a_tarball_count_no_bytes(codec):
    found = measure(
        tarball({"lib/libdemo.so.1": LIBRARY}, codec, links={"lib/libdemo.so": "libdemo.so.1"})
    )
    check_sums(found)
    assert (found.installed_bytes, found.gpu_archs, found.solid) == (
        len(LIBRARY),
        {"sm_70"},
        bool(codec),
    )


def test_a_conda_package_is_read_through_both_tarballs():
    index = b'{"name": "demo", "version": "1.0", "depends": ["cudnn >=8"]}'
    found = measure(
        conda_package({"lib/libdemo.so.1": LIBRARY}, index, {"lib/libdemo.so": "libdemo.so.1"})
    )
    check_sums(found)
    assert (found.archive, found.installed_bytes) == ("conda", len(LIBRARY) + len(index))
    assert found.facts.dependencies == ["cudnn >=8"]
    assert "coarse" in found.warnings[0]


def test_a_zip64_directory_of_70000_members_is_read():
    assert (
        len(measure(wheel({f"d/{n}": "x" for n in range(70_000)}, zipfile.ZIP_STORED)).files)
        == 70_000
    )


def test_member_names_are_only_ever_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = report({"../../out.so": LIBRARY, "/abs/名前\x1b[31m.txt": "x"})
    assert (found.binaries[0].path, found.files[0].path) == (
        "../../out.so",
        "/abs/名前\\x1b[31m.txt",
    )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "torch/version.py": "import os; os.abort()\n"
                "cuda: Optional[str] = '13.0'\ngit_version = 'abc1234def'\n"
            },
            {"cuda": "13.0", "commit": "abc1234def"},
        ),
        ({"mxnet/COMMIT_HASH": "64f737cdd59f\n" * 10}, {"commit": "64f737cdd59f"}),
        ({"cupy/.data/_wheel.json": '{"cuda": "rocm-5.0"}'}, {"cuda": "", "hip": "5.0"}),
        (
            {
                "v-1.dist-info/METADATA": "Version: 1.dev4+gaa384b3c0\n"
                "Requires-Dist: a\nRequires-Dist: b; extra == 'x'\n"
            },
            {"commit": "aa384b3c0", "dependencies": ["a"]},
        ),
    ],
)
def test_build_facts_are_read_as_text(files, expected):
    facts = report(files).facts
    assert {name: getattr(facts, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><title>404</title>", "HTML"),
        (demo_wheel()[:5000], "truncated"),
        (demo_wheel()[:900] + b"\0" * 50 + demo_wheel()[950:], "demo/libdemo.so"),
        (tarball({"a": LIBRARY}, "gz")[:-200], "cut short"),
        (tarball({"a": LIBRARY}, "zst")[:-200], "tar"),
        (wheel({"a": "x" * 99}, zipfile.ZIP_BZIP2), "only deflate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_gives_one_sentence_that_names_the_cause(data, cause):
    with pytest.raises(
        UnreadableError, match=f"^Cannot measure demo-1.0-py3-none-any.whl: .*{cause}"
    ):
        measure(data)


@pytest.mark.parametrize("pack", [wheel, tarball])
@pytest.mark.parametrize(
    ("bound", "value"), [("MAX_MEMBERS", 1), ("MAX_INSTALLED_BYTES", 15), ("MAX_PATH_LENGTH", 3)]
)
def test_a_build_past_a_bound_is_refused(monkeypatch, pack, bound, value):
    monkeypatch.setattr(bounds, bound, value)
    with pytest.raises(LimitError, match="limit"):
        measure(pack({"first": bytes(10), "second": bytes(10)}))


def damaged(originals):
    @st.composite
    def strategy(draw):
        data = bytearray(draw(st.sampled_from(originals)))
        # Tables lie at both ends of these files.
        places = st.one_of(st.integers(0, 600), st.integers(-2200, -1), st.integers(0, 2**20))
        for _ in range(draw(st.integers(1, 6))):
            at = draw(places) % len(data)
            patch = draw(
                st.sampled_from([b"\xff" * 8, b"\xff" * 4, b"\0" * 4, b"\x7f", b"\x01"])
                | st.binary(min_size=1, max_size=4)
            )
            data[at : at + len(patch)] = patch
        return bytes(data[: draw(st.none() | st.integers(8, len(data)))])

    return strategy()


@settings(max_examples=4 * settings.default.max_examples)
@given(damaged([LIBRARY, *(path.read_bytes() for path in FIXTURES)]))
def test_a_damaged_binary_still_gives_a_report_that_sums_and_can_be_used(data):
    found = load_report(msgspec.json.encode(report({"demo/lib": data})))
    assert found.installed_bytes == len(data) == advise(found).installed_bytes
    assert compare(report({"demo/lib": LIBRARY}), found).installed_delta == len(data) - len(LIBRARY)


@settings(max_examples=2 * settings.default.max_examples)
@given(
    damaged(
        [
            wheel({"a.so": LIBRARY, "b": "x"}),
            conda_package({"a.so": LIBRARY}),
            *(tarball({"a.so": LIBRARY}, c) for c in ("", "gz", "bz2", "xz")),
        ]
    )
)
def test_a_damaged_archive_gives_a_report_that_sums_or_a_clear_error(data):
    try:
        found = measure(data)
    except UnreadableError as error:
        assert str(error).startswith("Cannot measure")
    else:
        assert load_report(msgspec.json.encode(found)).download_bytes == len(data)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "format 2"),
        ({"installed_bytes": 5}, "does not add up"),
        ({"download_bytes": 2**63}, "download_bytes"),
        ({"filename": "a\0b"}, "NUL"),
        ({"binaries": "none"}, "binaries"),
    ],
)
def test_a_saved_report_is_checked(change, cause):
    document = msgspec.to_builtins(measure(demo_wheel())) | change
    with pytest.raises(UnreadableError, match=cause):
        load_report(msgspec.json.encode(document))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_report_opens_as_shells_write_it(encoding):
    original = measure(demo_wheel())
    assert load_report(msgspec.json.encode(original).decode().encode(encoding)) == original

import zipfile
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from sizetrack import compare
from sizetrack.explain.comparison import waterfall
from tests.builders.archives import measure, report, wheel
from tests.builders.gpu import Unit, code, library, mangled

sizes = st.integers(1, 9000)
units = st.builds(
    Unit,
    st.sampled_from(["a", "b", "c"]),
    st.dictionaries(
        st.sampled_from(
            [
                mangled("demo::add"),
                mangled("demo::add", 1),
                mangled("cudnn::conv"),
                "ncclKernel_Sum",
                "plain",
            ]
        ),
        sizes,
        max_size=3,
    ),
    st.lists(st.sampled_from(["sm_70", "sm_80", "sm_90a", "compute_80"]), min_size=1, unique=True),
    st.sampled_from(["none", "lz4", "zstd"]),
)
libraries = st.builds(
    lambda units, **options: library(*units, **options),
    st.lists(units, max_size=3),
    host=st.dictionaries(st.sampled_from(["f", "g", "mkl_dgemm"]), st.integers(1, 90_000)),
    debug=st.integers(0, 500),
    stripped=st.booleans(),
)


@st.composite
def file_sets(draw):
    pool = draw(st.lists(libraries, min_size=1, max_size=3))
    paths = [
        "p/libt.so",
        "p/libt.so.1",
        "p/libt.so.2",
        "p/libt_cu.so",
        "q/libt.so",
        "p/libcudnn.so.8",
        "p/m.abi3.so",
    ]
    binaries = draw(st.dictionaries(st.sampled_from(paths), st.sampled_from(pool), max_size=4))
    texts = st.sampled_from([b"", code("t", 5000), code("u", 5000), code("t", 700)])
    return binaries | draw(
        st.dictionaries(st.sampled_from(["p/a.py", "p/b.py", "r/a.py", "top"]), texts)
    )


builds = st.builds(
    wheel, file_sets(), st.sampled_from([zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
).map(measure)


@given(builds, builds)
def test_causes_sum_to_the_change_in_both_sizes(old, new):
    comparison = compare(old, new)
    assert (
        sum(c.installed_delta for c in comparison.causes)
        == new.installed_bytes - old.installed_bytes
    )
    assert (
        sum(c.download_delta for c in comparison.causes) == new.download_bytes - old.download_bytes
    )
    assert len({(c.kind, c.subject) for c in comparison.causes}) == len(comparison.causes)
    size = comparison.size
    assert sum(step.delta for step in waterfall(comparison, 3)) == comparison.new.bytes(
        size
    ) - comparison.old.bytes(size)


@given(builds, builds)
def test_one_librarys_causes_sum_to_its_change(old, new):
    for binary in new.binaries[:1]:
        comparison = compare(old, new, binary=binary.path)
        assert sum(c.installed_delta for c in comparison.causes) == comparison.installed_delta
        assert sum(c.download_delta for c in comparison.causes) == comparison.download_delta


@given(builds)
def test_a_build_against_itself_has_no_causes(build):
    assert compare(build, build).causes == []


@given(builds, builds)
def test_swapping_negates_the_totals_and_swaps_added_with_removed(old, new):
    def arrivals(comparison, suffix, sign):
        return Counter(
            {
                (c.kind.partition("_")[0], c.subject): sign * c.installed_delta
                for c in comparison.causes
                if c.kind.endswith(suffix)
            }
        )

    forth, back = compare(old, new), compare(new, old)
    assert (forth.installed_delta, forth.download_delta) == (
        -back.installed_delta,
        -back.download_delta,
    )
    assert arrivals(forth, "_added", 1) == arrivals(back, "_removed", -1)


@given(file_sets())
def test_a_pure_rename_shows_no_growth(files):
    renamed = {f"elsewhere/{number}.bin": data for number, data in enumerate(files.values())}
    assert not any(
        cause.installed_delta for cause in compare(report(files), report(renamed)).causes
    )

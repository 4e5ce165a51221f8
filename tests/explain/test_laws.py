"""The six laws of causes, over generated builds."""

import zipfile
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from sizetrack import compare
from sizetrack.render.comparisons import waterfall_of
from tests.builders.archives import measure, report, thinned, wheel
from tests.builders.gpu import Unit, code, library, mangled
from tests.support.comparing import causes, sizes
from tests.support.laws import broken_laws

CODECS = st.sampled_from(["none", "lz4", "zstd"])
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
        st.integers(1, 9000),
        max_size=3,
    ),
    st.lists(st.sampled_from(["sm_70", "sm_80", "sm_90a", "compute_80"]), min_size=1, unique=True),
    CODECS,
    st.sampled_from([0, 0, 900, 20_000]),
)
libraries = st.builds(
    lambda units, padding, **options: library(*units, **options) + bytes(padding),
    st.lists(units, max_size=3),
    st.sampled_from([0, 0, 9000]),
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
        "p/libt_cu11.so",
        "p/libt_cu12.so",
        "p.libs/libt-1a2b3c4d.so",
        "p/m.abi3.so",
        "p/m.cpython-38-x86_64-linux-gnu.so",
        "p/m.cpython-39-x86_64-linux-gnu.so",
    ]
    binaries = draw(st.dictionaries(st.sampled_from(paths), st.sampled_from(pool), max_size=4))
    texts = st.sampled_from([b"", code("t", 5000), code("u", 5000), code("t", 700)])
    return binaries | draw(
        st.dictionaries(
            st.sampled_from(["p/a.py", "p/b.py", "r/a.py", "top", "p/a.h", "p/b.h", "r/c.h"]), texts
        )
    )


builds = st.builds(
    wheel, file_sets(), st.sampled_from([zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
).map(measure)


@settings(max_examples=2 * settings.default.max_examples)
@given(builds, builds, st.booleans())
def test_causes_sum_mirror_fit_their_bytes_and_name_truly(old, new, thin):
    assert broken_laws(thinned(old) if thin else old, new) == []


@given(builds, builds)
def test_a_waterfall_loses_no_cause(old, new):
    comparison = compare(old, new)
    size = comparison.size
    change = comparison.new.bytes(size) - comparison.old.bytes(size)
    assert sum(bar.bytes for bar in waterfall_of(comparison, 3).bars[1:-1]) == change


@given(builds, builds)
def test_one_librarys_causes_sum_to_its_change(old, new):
    for binary in new.binaries[:1]:
        comparison = compare(old, new, binary=binary.path)
        assert sum(c.installed_delta for c in comparison.causes) == comparison.installed_delta
        assert sum(c.download_delta for c in comparison.causes) == comparison.download_delta


@given(builds)
def test_a_build_against_itself_has_no_causes(build):
    assert compare(build, build).causes == []


@st.composite
def sources(draw):
    """The source files of one library, compiled alike. Each has kernels of its own."""
    archs = draw(st.lists(st.sampled_from(["sm_70", "sm_80", "sm_90a"]), min_size=1, unique=True))
    codec, debug = draw(CODECS), draw(st.sampled_from([0, 3000]))
    kernels = st.lists(st.integers(2000, 9000), min_size=1, max_size=3)
    return [
        Unit(
            name, {mangled(f"demo::{name}", n): s for n, s in enumerate(each)}, archs, codec, debug
        )
        for name, each in draw(
            st.dictionaries(st.sampled_from(["a", "b", "c"]), kernels, min_size=1)
        ).items()
    ]


def story(old, new):
    """The causes, less the few bytes of a new fatbin's header and symbols."""
    return {key for key, size in sizes(causes(old, new)).items() if abs(size) > 100}


@given(sources(), st.booleans(), file_sets())
def test_one_change_to_a_library_gives_one_story(units, stripped, rest):
    def build(units):
        return rest | {"s/libs.so": library(*units, stripped=stripped)}

    def changed(**changes):
        return build([replace(unit, **changes) for unit in units])

    first = units[0]
    source = replace(first, name="new", kernels={mangled("demo::new"): 5000})
    kernel = replace(first, kernels=first.kernels | {mangled(f"demo::{first.name}", 9): 5000})
    codec = "zstd" if first.codec == "none" else "none"
    for new, cause in (
        (build([source, *units]), ("gpu_code", "[own]")),
        (build([kernel, *units[1:]]), ("gpu_code", "[own]")),
        (changed(archs=[*first.archs, "sm_120"]), ("arch_added", "sm_120")),
        (changed(codec=codec), ("gpu_compression", "")),
        (changed(debug=3000 - first.debug), ("gpu_debug_info", "")),
    ):
        assert story(build(units), new) == {cause}


@given(file_sets(), libraries, st.sampled_from(["p/libt_more.so", "p/libt_cu13.so", "z/libt.so"]))
def test_adding_a_file_gives_that_cause_and_no_other(files, added, path):
    ((kind, subject), size), *others = sizes(causes(files, files | {path: added})).items()
    assert kind in ("file_added", "duplicate_files")
    assert (subject, size, others) == (path, len(added), [])


@given(file_sets())
def test_a_pure_rename_shows_no_growth(files):
    renamed = {f"elsewhere/{number}.bin": data for number, data in enumerate(files.values())}
    assert not any(
        cause.installed_delta for cause in compare(report(files), report(renamed)).causes
    )


def test_debug_information_never_outweighs_the_compressed_image_that_held_it():
    add, conv = mangled("demo::add"), mangled("cudnn::conv")
    old = [Unit("a", {}, codec="lz4", debug=20_000)]
    new = [Unit("a", k) for k in ({add: 1, conv: 1}, {}, {add: 1, mangled("demo::add", 1): 273})]
    sides = (measure(wheel({"p/libt.so": library(*units)})) for units in (old, new))
    assert broken_laws(*sides) == []

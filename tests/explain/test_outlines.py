import io

from hypothesis import given
from hypothesis import strategies as st

from sizetrack.explain.outlines import compare_outlines
from sizetrack.measure.outline import read_outline
from tests.builders.archives import wheel
from tests.builders.gpu import code

PATHS = ["a/x.py", "b/x.py", "a/lib.so.1", "a/lib.so.2", "top", "a/b/c/deep.bin"]
CONTENTS = st.builds(code, st.sampled_from("ab"), st.sampled_from([0, 300, 9000]))
BUILDS = st.dictionaries(st.sampled_from(PATHS), CONTENTS, min_size=1)


def compared(old, new, **options):
    sides = wheel(old), wheel(new, **options)
    return compare_outlines(*(read_outline(io.BytesIO(side), "demo.whl") for side in sides))


@given(BUILDS, BUILDS)
def test_causes_sum_to_the_change_and_what_is_added_was_absent(old, new):
    found = compared(old, new)
    assert sum(cause.download_delta for cause in found.causes) == found.download_delta
    assert sum(cause.installed_delta for cause in found.causes) == found.installed_delta
    for cause in found.causes:
        absent = {"file_added": old, "file_removed": new}.get(cause.kind, {})
        assert not {row.name for row in cause.evidence[0].rows} & absent.keys()


def test_a_library_is_followed_to_its_new_soname_and_named_apart_from_its_namesake():
    other = {"b/libx.so.2": code("other", 100)}
    old, new = {"a/libx.so.1": code("x", 9000)}, {"a/libx.so.2": code("x", 90_000)}
    assert "a/libx.so.2 grew by 4" in compared(old | other, new | other).summary


def test_the_same_files_packed_worse_did_not_grow():
    files = {"a/data": code("x", 90_000)}
    assert [c.kind for c in compared(files, files, compression=0).causes] == ["archive_compression"]

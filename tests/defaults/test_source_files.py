"""A source file that newly has no working code for a GPU fails the gate, however small."""

import pytest

from tests.builders.archives import wheel
from tests.builders.gpu import Unit, library, mangled
from tests.support.desk import named

BOTH = ("sm_80", "sm_90")


def with_small(archs, name="small", stripped=False):
    units = [
        Unit(f"large{n}", {mangled(f"demo::k{n}"): 50_000}, ("sm_70", *BOTH)) for n in range(7)
    ]
    units += [Unit(name, {mangled("demo::tiny"): 300}, archs)] * bool(archs)
    return wheel({"demo/libdemo.so": library(*units, stripped=stripped)})


def check(desk, old, new, status, options=""):
    names = desk.write(named("1.1"), new), desk.write(named("1.0"), old)
    return desk.run(f"check {names[0]} --baseline {names[1]} {options}", status)


@pytest.mark.parametrize("before", [BOTH, ("sm_80", "compute_80"), ()], ids=["cubin", "PTX", "new"])
def test_check_names_the_file_and_the_flag_that_allows_it(desk, before):
    old, new = with_small(before), with_small(("sm_80",))
    said = check(desk, old, new, 1)
    assert "sm_90 (H100, H200) in small. If that is meant, add" in said
    flags = said.partition("If that is meant, add ")[2].partition(".\n")[0]
    check(desk, old, new, 0, flags)
    check(desk, old, new, 1, "--allow-loss sm_80")


@pytest.mark.parametrize("change", [{}, {"name": "renamed"}, {"stripped": True}], ids=str)
def test_a_file_that_lacked_it_before_passes(desk, change):
    check(desk, with_small(("sm_80",)), with_small(("sm_80",), **change), 0)


def test_the_service_tells_it_blocks_the_release_and_sees_it_mended(desk, slack):
    def publish(version, archs):
        (desk.wheels / named(version)).write_bytes(with_small(archs))
        desk.run("track p --links wheels")
        desk.run("sync")

    publish("1.0", BOTH)
    assert desk.push(named("1.1"), with_small(("sm_80",)))["outcome"] == "failed"
    publish("1.1", ("sm_80",))
    publish("1.2", ("sm_80",))
    (message,) = slack.texts
    assert "has no working code for sm_90 (H100, H200) in small" in message
    desk.run("ready p 1.2", 1)
    publish("1.3", BOTH)
    desk.run("ready p 1.3")
    assert desk.incidents == [("code_lost", "recovered")]

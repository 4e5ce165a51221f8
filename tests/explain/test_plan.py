"""A plan reaches its target with the least harm, and counts each byte once."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sizetrack import advise
from sizetrack.errors import SizetrackError
from sizetrack.model.limits import Limit
from tests.builders.archives import report
from tests.builders.gpu import Unit, library, mangled

ARCHS = ("sm_60", "sm_70", "sm_80", "sm_90")


def files(archs=ARCHS, debug=60_000, copy=True, cudnn=True):
    """Its GPU code is compressed already, so that every saving is exact."""
    units = [Unit("ops", {mangled("demo::add"): 90_000}, archs, "zstd")]
    if cudnn:
        units += [Unit("conv", {mangled("cudnn::conv"): 20_000}, archs, "zstd")]
    data = library(*units, debug=debug, stripped=not debug)
    return {"demo/libdemo.so.1": data} | ({"demo/libdemo.so": data} if copy else {})


BUILD = report(files())


def steps(plan):
    return [f"{step.kind} {step.subject}".strip() for step in plan.steps]


def test_what_costs_users_nothing_comes_first_then_a_dependency_then_the_oldest_gpus():
    plan = advise(BUILD, target="100kB", size="installed").plan
    assert steps(plan) == [
        *("remove_duplicates", "strip", "unlink_library cuDNN"),
        *("drop_arch sm_60", "drop_arch sm_70"),
    ]
    rebuilt = report(files(ARCHS[2:], debug=0, copy=False, cudnn=False))
    assert (plan.reached, plan.installed_bytes) == (
        True,
        pytest.approx(rebuilt.installed_bytes, rel=0.01),
    )
    assert plan.download_bytes == pytest.approx(rebuilt.download_bytes, rel=0.05)
    assert [loss.arch for loss in plan.losses] == ["sm_75", "sm_70", "sm_61", "sm_60"]


@pytest.mark.parametrize("keep", ["sm_60", "6.1", "Pascal", "60-real"])
def test_a_kept_gpu_is_spared_whatever_code_it_runs(keep):
    plan = advise(BUILD, target="100kB", size="installed", keep_archs=[keep]).plan
    assert [step.subject for step in plan.steps if step.kind == "drop_arch"] == list(ARCHS[1:])


def test_a_target_out_of_reach_says_how_near_it_gets_and_keeps_the_newest_gpu():
    plan = advise(BUILD, target="1kB").plan
    assert (plan.reached, plan.kept, steps(plan)[-1]) == (False, ["sm_90"], "drop_arch sm_80")
    assert "cannot reach the target of 1.00 kB while sm_90 is kept. At best" in plan.text


def test_a_target_for_one_binary_is_not_helped_by_other_files():
    size = BUILD.binaries[0].bytes
    plan = advise(BUILD, target=str(size - 1000), binary="libdemo.so.1").plan
    assert (steps(plan), plan.applies_to) == (["strip"], "binary")


def test_stripping_does_not_help_the_link_limit():
    span = BUILD.binaries[0].facts.mapped_span
    limit = Limit("link", "the link limit", span - 1000, "span")
    assert steps(advise(BUILD, target=limit).plan) == ["unlink_library cuDNN"]


def test_a_build_that_is_under_its_target_needs_no_step():
    plan = advise(BUILD, target="pypi").plan
    assert (plan.reached, plan.steps, plan.text[:23]) == (True, [], "Nothing needs to change")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "1MB", "keep_archs": ["sm_120"]}, "sm_120 cannot be kept"),
        ({"target": "1MB", "binary": "libnone.so"}, "no binary named"),
        ({"target": "pypi", "binary": "libdemo.so"}, "applies to the download size"),
        ({"binary": "libdemo.so"}, "give a target"),
    ],
)
def test_a_plan_that_cannot_be_meant_names_the_cause(options, message):
    with pytest.raises(SizetrackError, match=message):
        advise(BUILD, **options)


@given(
    st.integers(1, 700_000),
    st.sampled_from(["download", "installed"]),
    st.sets(st.sampled_from(ARCHS)),
)
def test_steps_sum_to_the_plan_and_each_is_needed(target, size, keep):
    plan = advise(BUILD, target=f"{target}B", size=size, keep_archs=keep).plan
    for each in ("download", "installed"):
        saved = sum(getattr(step, f"{each}_saving") for step in plan.steps)
        assert getattr(BUILD, f"{each}_bytes") - saved == getattr(plan, f"{each}_bytes") > 0
    assert plan.reached == (plan.bytes <= target)
    assert all(step.bytes > target for step in plan.steps[:-1])
    alone = {(r.kind, r.subject): getattr(r, f"{size}_saving") for r in advise(BUILD).advice}
    last_savings = [getattr(step, f"{size}_saving") for step in plan.steps[-1:]]
    assert all(plan.bytes + saving > target for saving in last_savings)
    assert all(plan.bytes + alone[step.kind, step.subject] > target for step in plan.steps)
    assert keep.isdisjoint(loss.arch for loss in plan.losses)


def compressible(*archs, repeated=False):
    units = [Unit("ops", {mangled("demo::add"): 200_000}, archs)]
    units += [Unit("again", units[0].kernels, archs)] * repeated
    return report({"demo/libdemo.so": library(*units)}, trials=True)


def test_no_step_needs_a_toolkit_that_cannot_compile_a_kept_arch():
    build = compressible("sm_37", "sm_70")
    plan = advise(build, target="1kB", size="installed", keep_archs=["sm_37", "sm_70"]).plan
    assert "compress_for_size" not in steps(plan)
    (alone,) = (each for each in advise(build).advice if each.kind == "compress_for_size")
    assert "cannot compile sm_37. sm_37 (K80) would have no code" in alone.catch


def test_a_step_that_needs_a_new_toolkit_follows_the_loss_of_the_archs_that_it_rules_out():
    plan = advise(compressible("sm_37", "sm_70"), target="1kB").plan
    assert steps(plan).index("drop_arch sm_37") < steps(plan).index("compress_for_size")
    assert [loss.arch for loss in plan.losses] == ["sm_37"]
    assert "needs nvcc 12.8" in plan.catch
    assert plan.flags["CMAKE_CUDA_ARCHITECTURES"] == "70-real"


def test_unwanted_archs_go_before_code_is_rewritten():
    build = compressible("sm_37", "sm_60", repeated=True)
    target = f"{build.download_bytes * 6 // 10}B"
    assert steps(advise(build, target=target, keep_archs=["sm_37"]).plan) == ["drop_arch sm_60"]

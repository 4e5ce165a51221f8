from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from sizetrack.model.limits import parse_limit
from sizetrack.watch.events import Settings
from sizetrack.watch.points import Gauge, Mark, Point
from sizetrack.watch.review import review

MB = 10**6
STEP = Settings(1, "step", min_bytes=MB, min_percent=1)
CREEP = Settings(2, "creep", min_percent=3, builds=90)
CEILING = Settings(3, "ceiling", limit=parse_limit("850MB", None))
FORECAST = Settings(4, "forecast", days=45)
ARCH = Settings(5, "arch")


def night(number, megabytes=500, **rest):
    mark = Mark(f"{number:04}000000", number, date(2026, 1, 1) + timedelta(days=number))
    return Point(mark, {"download": round(megabytes * MB)}, **rest)


def nights(sizes):
    return [night(number, size) for number, size in enumerate(sizes, start=1)]


def outline(events):
    """Kind, first bad night and night of recovery. Nights count from 1."""
    return [(e.kind, e.bad.id, e.recovered_by and e.recovered_by.id) for e in events]


def fired(sizes, *rules):
    return outline(review(nights(sizes), rules))


def test_a_step_fires_on_its_first_night_and_only_then():
    assert fired([500, 500, 540, 540, 540], STEP) == [("step", 3, None)]


def test_a_step_must_pass_both_thresholds():
    assert fired([500, 504], STEP) == fired([10, 10.9], STEP) == []


def test_a_revert_recovers_the_step_and_is_no_drop():
    assert fired([500, 540, 540, 540, 500], STEP) == [("step", 2, 5)]


def test_a_revert_is_recognised_after_other_growth():
    assert fired([500, 540, 544, 548, 508], STEP) == [("step", 2, 5)]


def test_one_fall_undoes_one_of_two_equal_steps():
    assert fired([100, 110, 120, 110], STEP) == [("step", 2, None), ("step", 3, 4)]


def test_creep_that_follows_a_drop_does_not_recover_by_standing_still():
    assert fired([100, 98, 98.8, 99.6, 100.4, 101.2, 101.2], CREEP) == [("creep", 6, None)]


def test_a_partial_revert_is_a_drop_and_the_step_stands():
    assert fired([500, 540, 525], STEP) == [("step", 2, None), ("drop", 3, None)]


def test_an_accepted_size_is_normal_so_leaving_it_is_a_drop():
    *past, last = nights([500, 540, 500])
    (step,) = review(past, [STEP])
    step.fixed = step.accepted = True
    assert outline(review([last], [STEP], [step], past)) == [("step", 2, None), ("drop", 3, None)]


def test_the_return_from_a_drop_is_its_recovery_only_while_the_drop_is_recent():
    assert fired([500, 400, 500], STEP) == [("drop", 2, 3)]
    assert fired([500, 400, 560], STEP) == [("drop", 2, 3), ("step", 3, None)]
    assert fired([500, *[400] * 6, 500], STEP) == [("drop", 2, None), ("step", 8, None)]


def test_a_rule_on_one_binary_skips_builds_that_lack_it():
    sizes = [
        {"lib/liba.so": 50 * MB},
        {},
        {"lib/liba.so": 50 * MB, "lib/libb.so": 90 * MB},
        {"lib/liba.so": 60 * MB},
    ]
    points = [night(number, binaries=each) for number, each in enumerate(sizes, start=1)]
    rule = Settings(1, "step", Gauge("binary", "liba.so.2"), min_percent=1)
    assert [(event.good.id, event.bad.id) for event in review(points, [rule])] == [(3, 4)]


def test_a_ceiling_fires_on_each_crossing_and_not_every_night():
    assert fired([840, 860, 870, 840, 851], CEILING) == [("ceiling", 2, 4), ("ceiling", 5, None)]


def test_low_headroom_warns_once_though_the_size_wavers():
    rule = Settings(3, "ceiling", limit=CEILING.limit, warn_percent=10)
    assert fired([700, 766, 764, 766, 700], rule) == [("headroom", 2, 5)]
    assert fired([700, 900, 800], rule) == [("ceiling", 2, 3)]


def test_steady_growth_is_forecast_45_days_ahead():
    events = review([night(n, 750 + n) for n in range(1, 80)], [CEILING, FORECAST])
    assert [(event.kind, event.bad.id, event.amount) for event in events] == [("forecast", 55, 45)]


def test_there_is_no_forecast_from_few_points_or_from_steps():
    assert fired([820, 825, 830, 835, 840], CEILING, FORECAST) == []
    assert fired([780] * 15 + [845] * 15, CEILING, FORECAST) == []
    assert fired([780] * 9 + [820] * 3 + [780] * 9 + [845] * 9, CEILING, FORECAST) == []


def test_creep_fires_when_small_changes_add_up_and_again_when_it_has_gone_much_further():
    assert fired([500 + n * 0.5 for n in range(119)], STEP, CREEP) == [("creep", 31, None)]
    assert fired([500 + n for n in range(70)], STEP, CREEP) == [
        ("creep", 16, None),
        ("creep", 61, None),
    ]


def test_steps_and_growth_slower_than_the_window_are_not_creep():
    assert fired([500, 540, 580], CREEP) == fired([500 + n * 0.1 for n in range(300)], CREEP) == []


def test_creep_is_explained_by_a_stretch_without_a_step():
    sizes = [500, 501, 541, *(541 + n for n in range(1, 15))]
    (_, creep) = review([night(n, size) for n, size in enumerate(sizes, start=1)], [STEP, CREEP])
    assert (creep.good.id, creep.stretch, creep.amount) == (1, (3, 17), 15 * MB)


def arch_events(*nights, analysers="1111"):
    points = [
        night(number, archs=frozenset(archs.split()), analyser=analysers[number - 1])
        for number, archs in enumerate(nights, start=1)
    ]
    return [
        (e.kind, e.subject, e.bad.id, e.recovered_by and e.recovered_by.id)
        for e in review(points, [ARCH])
    ]


def test_an_arch_that_comes_back_recovers_and_is_not_gained():
    assert arch_events("sm_70 sm_80", "sm_70", "sm_70", "sm_70 sm_80") == [
        ("arch_lost", "sm_80", 2, 4)
    ]
    assert arch_events("sm_70", "sm_70 sm_80") == [("arch_gained", "sm_80", 2, None)]


def test_losing_a_new_arch_ends_its_gain_and_is_still_a_loss():
    assert arch_events("sm_70", "sm_70 sm_80", "sm_70") == [
        ("arch_gained", "sm_80", 2, 3),
        ("arch_lost", "sm_80", 3, None),
    ]


def test_the_bytes_of_an_arch_that_returns_are_no_step_but_more_than_those_are():
    def kinds(last):
        nights = [(500, "ab"), (400, "a"), (last, "ab")]
        points = [
            night(n, size, archs=frozenset(archs))
            for n, (size, archs) in enumerate(nights, start=1)
        ]
        return [event.kind for event in review(points, [STEP, ARCH])]

    assert (kinds(501), kinds(560)) == (["drop", "arch_lost"], ["drop", "arch_lost", "step"])


def test_a_new_analyser_gains_no_arch_and_hides_no_loss():
    assert arch_events("sm_70 sm_80", "sm_70", analysers="12") == [("arch_lost", "sm_80", 2, None)]
    assert arch_events("sm_70", "sm_70 lto_80", analysers="12") == []


@given(st.lists(st.integers(0, 900), max_size=40), st.integers(0, 40))
def test_later_nights_never_change_what_fired_earlier(sizes, cut):
    rules = STEP, CREEP, CEILING, FORECAST
    early = [event[:2] for event in fired(sizes[:cut], *rules)]
    assert early == [event[:2] for event in fired(sizes, *rules) if event[1] <= cut]


@given(st.lists(st.integers(480, 900), max_size=40), st.integers(0, 40))
def test_judging_from_any_night_on_finds_what_judging_everything_does(sizes, cut):
    rules, points = (STEP, CREEP, CEILING, FORECAST), nights(sizes)
    events = review(points[cut:], rules, review(points, rules), points[:cut])
    assert outline(events) == fired(sizes, *rules)


def test_two_ceilings_of_one_size_each_get_their_forecast():
    limits = [parse_limit("500MB", size) for size in ("download", "installed")]
    rules = [Settings(n, "ceiling", Gauge(e.applies_to), limit=e) for n, e in enumerate(limits, 7)]
    points = [night(n, 400 + n) for n in range(1, 70)]
    for point in points:
        point.sizes["installed"] = point.sizes["download"] + 30 * MB
    events = review(points, [*rules, FORECAST])
    assert [(e.gauge.quantity, e.bad.id) for e in events] == [("installed", 25), ("download", 55)]

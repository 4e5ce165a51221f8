"""Two laws of the gate, on random pairs and histories under the default rules."""

import random
from functools import cache
from itertools import count

import pytest
from django.core.files.base import ContentFile
from django.db import transaction

from ingest import pipeline
from ingest.intake.planning import plan_sources
from ingest.intake.pushes import push_report, upload_file
from ingest.intake.tracking import ensure_project, track
from ingest.judging.incidents import accept
from ingest.judging.readiness import readiness
from ingest.judging.verdicts import judge
from ingest.models import Incident
from ingest.runners import foreground
from tests.builders.archives import measure
from tests.support.desk import named, wheel_of

ARCHS = ("sm_70", "sm_75", "sm_80")
FIRST = {"archs": ARCHS[:2], "core": 1.1, "data": 1.1, "zeros": 1}
TAGS = [("cp311", "linux_x86_64")] * 3 + [("cp312", "linux_x86_64"), ("cp311", "linux_aarch64")]
_names = (f"p{number}" for number in count())


def changed(shape, dice):
    """Most builds change little, as real ones do."""
    shape = dict(shape)
    for _ in range(dice.choice([0, 1, 1, 2])):
        match dice.choice(["archs", "file", "zeros", "creep", "creep"]):
            case "archs":
                shape["archs"] = tuple(sorted(dice.sample(ARCHS, 2)))
            case "file":
                name = dice.choice(["data", "bloat"])
                shape[name] = 0 if shape.get(name) else 1.1
            case "zeros":
                shape["zeros"] = 4 - shape["zeros"]
            case "creep":
                shape["core"] += dice.choice([0.02, 0.04, 0.1])
    return shape


def history_of(dice, length):
    shapes = [FIRST]
    while len(shapes) < length:
        shapes.append(changed(shapes[-1], dice))
    return shapes


@cache
def _wheel(items):
    return wheel_of(**dict(items))


def data_of(shape):
    return _wheel(tuple(shape.items()))


def publish(project, filename, shape):
    build, _ = push_report(project, measure(data_of(shape), filename, trials=False), "", False)
    pipeline.judge_and_announce(project)
    return build


def on_the_server(project, filename, shape):
    """The outcomes as a candidate, as an upload, and once it is published."""
    pushed, _ = push_report(project, measure(data_of(shape), filename, trials=False), "", True)
    outcomes = [judge(pushed).outcome]
    pushed.delete()
    uploaded = upload_file(project, ContentFile(data_of(shape)), filename, "", True)
    assert all(list(pipeline.work(project)))
    outcomes.append(judge(uploaded).outcome)
    build = publish(project, filename, shape)
    rows = readiness(project, build.version).builds
    return [*outcomes, next(row.outcome for row in rows if row.build == build.pk)]


def test_all_four_ways_agree_on_random_pairs(desk):
    seen = set()
    for seed in range(14):
        dice = random.Random(seed)
        old, new = history_of(dice, 3)[1:]
        names = named("1.0"), named("1.1", *dice.choice(TAGS))
        desk.write(names[0], data_of(old))
        desk.write(names[1], data_of(new))
        publish(project := ensure_project(next(_names)), names[0], old)
        outcomes = on_the_server(project, names[1], new)
        status = int(outcomes[0] != "passed")
        outcomes.append(desk.ask(f"check {names[1]} --baseline {names[0]}", status)["outcome"])
        assert len(set(outcomes)) == 1, (seed, outcomes)
        seen |= {*outcomes}
    assert seen == {"passed", "failed"}


@pytest.mark.parametrize("seeds", [range(3), range(3, 6)], ids=str)
def test_candidates_uploads_and_releases_agree_on_random_histories(db, seeds):
    seen = set()
    for seed in seeds:
        dice, project, tag = random.Random(seed), ensure_project(next(_names)), TAGS[0]
        versions = [f"1.{minor}.0" for minor in range(7)]
        versions[dice.randrange(4, 7)] = "1.1.1"  # a late patch to an old branch
        for version, shape in zip(versions, history_of(dice, 7), strict=True):
            tag = dice.choice([tag, tag, dice.choice(TAGS)])
            outcomes = on_the_server(project, named(version, *tag), shape)
            assert len(set(outcomes)) == 1, (seed, version, outcomes)
            seen |= {*outcomes}
            for incident in Incident.objects.filter(project=project, state="open"):
                if dice.random() < 0.6:
                    accept(incident, "ada", "It is meant.")
    assert {"passed", "failed"} <= seen


def outcome_knowing(folder, shapes, last=None, broken=(), allowance=None, measures=True):
    """Of the last build, when the history is found all at once. Nothing stays in the database."""
    folder.mkdir()
    for minor, shape in enumerate(shapes):
        (folder / named(f"1.{minor}")).write_bytes(b"cut" if minor in broken else data_of(shape))
    with transaction.atomic():
        (source,) = track("p", plan_sources(links=str(folder), last=last, allow_folder=True))
        project, version = source.project, f"1.{len(shapes) - 1}"
        if allowance is not None:
            project.sources.update(allowance=allowance)
        foreground.sync(project)
        answer = readiness(project, version)
        if measures:
            answer = foreground.ready(project, version, watch=lambda *_: None)
        transaction.set_rollback(True)
    return answer.outcome


@pytest.mark.parametrize("seeds", [range(4), range(4, 8)], ids=str)
def test_hiding_history_never_turns_a_failure_into_a_pass(db, tmp_path, monkeypatch, seeds):
    monkeypatch.setattr("ingest.intake.selection.DEFAULT_LAST", 2)
    seen = set()
    for seed in seeds:
        dice = random.Random(seed)
        shapes = history_of(dice, 6)
        folders = (tmp_path / f"{seed}-{number}" for number in count())
        whole = outcome_knowing(next(folders), shapes, last=len(shapes))
        assert outcome_knowing(next(folders), shapes) == whole, seed  # it measures what it needs
        seen.add(whole)
        for hidden in (
            {"measures": False},
            {"allowance": dice.randrange(3, 12) * 10**6},
            {"broken": dice.sample(range(len(shapes) - 1), 2)},
            {"last": 1},
        ):
            if whole == "failed":
                assert outcome_knowing(next(folders), shapes, **hidden) != "passed", (seed, hidden)
    assert "failed" in seen

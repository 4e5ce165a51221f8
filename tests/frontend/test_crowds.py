import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.http import HttpResponse

from frontend import crowding
from frontend.queries import reports
from tests.support.services import eventually
from tests.support.story import Story


def test_heavy_requests_take_turns_and_light_ones_pass_them(rf, monkeypatch):
    monkeypatch.setattr(crowding, "MOST_WAITING", 6)
    release, started = threading.Event(), []

    def handler(request):
        if request.path != "/healthz":
            started.append(request.get_full_path())
            release.wait(30)
        return HttpResponse()

    serve = crowding.take_turns(handler)
    heavy = ["/compare/?old=1&new=2"] * 4 + ["/api/v1/compare/", "/api/v1/builds/1/report/"] * 2
    with ThreadPoolExecutor(len(heavy)) as pool:
        answers = [pool.submit(serve, rf.get(path)) for path in heavy]
        eventually(lambda: sum(a.done() for a in answers) == len(started) == 2, "two refusals")
        assert serve(rf.get("/healthz")).status_code == 200
        assert len(started) == len(set(started)) == 2
        release.set()
    assert sorted(answer.result().status_code for answer in answers) == [200] * 6 + [503] * 2


@pytest.mark.django_db
def test_one_comparison_is_computed_once_for_all(monkeypatch):
    story, calls, everybody = Story(), [], threading.Barrier(4)
    old, new = story.release("1.0"), story.release("1.1")

    def compare(*arguments):
        calls.append(arguments)
        threading.Event().wait(0.1)

    def ask(_):
        everybody.wait()
        reports.comparison_of(old, new)

    assert old.series.project == new.series.project  # loaded here, as threads see no test data
    monkeypatch.setattr(reports, "compare_builds", compare)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ask, range(4)))
    assert len(calls) == 1


@pytest.mark.django_db
def test_a_crowded_chart_draws_fewer_points_and_every_jump(client, monkeypatch):
    story = Story()
    for night in range(-29, 1):
        story.night(
            night, files={"data": 90_000} if -20 <= night < -10 else None, settled=night == 0
        )
    whole = client.get("/api/v1/projects/demo/chart/").json()
    monkeypatch.setattr("frontend.queries.sampling.MOST_POINTS", 10)
    monkeypatch.setattr("frontend.queries.sampling._SAMPLE", 3)
    fewer = client.get("/api/v1/projects/demo/chart/").json()
    assert (whole["sampled"], fewer["sampled"], len(whole["jumps"])) == (False, True, 2)
    assert fewer["jumps"] == whole["jumps"]
    days, all_days = fewer["lines"][0]["x"], whole["lines"][0]["x"]
    assert (days[0], days[-1]) == (all_days[0], all_days[-1])
    assert len(days) < 20

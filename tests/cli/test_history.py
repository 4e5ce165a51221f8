import csv
import io
from datetime import UTC, date, datetime, timedelta

import pytest
from lxml import html

from sizetrack.cli.history.quota import quota_of
from sizetrack.remote.listing.entries import IndexEntry
from tests.builders.archives import demo_wheel, wheel
from tests.builders.gpu import code
from tests.builders.names import release
from tests.support.packages import package, publish

LINUX, WINDOWS = "manylinux1_x86_64", "win_amd64"
HISTORY = "history app --deep 0"


def versions(found):
    return [build["version"] for build in found["builds"]]


def steps(found):
    return [(jump["old"]["version"], jump["new"]["version"]) for jump in found["jumps"]]


@pytest.fixture
def releases(pips):
    """A model arrives in 1.10."""
    pips.speaks_json = True
    for minor in (2, 9, 10, 11):
        files = {"app/model.onnx": code("model", 600_000)} if minor >= 10 else {}
        publish(pips, "app", f"1.{minor}", size=10**6, files=files, day=f"20{minor + 10}-01-01")
    return pips


def test_every_release_is_read_from_its_directory_and_jumps_are_explained_by_files(releases, ask):
    found = ask(HISTORY)
    assert versions(found) == ["1.2", "1.9", "1.10", "1.11"]
    assert steps(found) == [("1.9", "1.10")]
    assert "model.onnx (+3" in found["jumps"][0]["summary"]
    assert releases.downloads == []
    assert sum(size for _, size in releases.parts) == found["bytes_read"] < 2_600_000 / 100
    for build in found["builds"]:
        measured = ask(f"measure app=={build['version']}")
        assert all(build[key] == measured[key] for key in ("download_bytes", "installed_bytes"))
    assert ask(HISTORY)["bytes_read"] == 2048 * len(found["builds"])  # each file's end


def test_the_terminal_has_a_chart_and_csv_has_a_row_for_each_build(releases, run):
    text = run(HISTORY).out
    assert all(words in text for words in ("█", "a) 1.9 → 1.10: The build grew", "default quota"))
    rows = list(csv.DictReader(io.StringIO(run(f"{HISTORY} --csv").out)))
    assert [bool(row["jump"]) for row in rows] == [False, False, True, False]


def test_deep_says_what_it_downloads_and_explains_by_arch(pips, run, monkeypatch):
    for version, archs in (("1", 1), ("2", 2), ("3", 5)):
        data = demo_wheel(archs=("sm_70", "sm_75", "sm_80", "sm_86", "sm_90")[:archs])
        pips.publish(release(version), data, hashed=True)
    with monkeypatch.context() as patch:
        patch.setattr("sizetrack.cli.history.taking.FIRST_TRY_BYTES", 1000)
        assert "--deep 1 would download 2 files" in run("history demo").err
        assert pips.downloads == []
    output = run("history demo")
    assert "Downloading 2 files" in output.err
    assert "sm_90" in output.out
    assert "sm_75" not in output.out
    output = run("history demo --deep 2")
    assert "Downloading 1 file," in output.err
    assert "sm_75" in output.out
    assert len(pips.downloads) == 3


def test_one_platform_is_followed_across_pythons_and_named(pips, ask):
    publish(pips, "app", "0.1")
    for version, pythons in (("1", "36 37"), ("2", "36 37 38"), ("3", "38 39"), ("4", "39 313t")):
        for python in pythons.split():
            for platform in (LINUX, "manylinux2014_x86_64", WINDOWS):
                tag = f"cp{python.removesuffix('t')}-cp{python}-{platform}"
                publish(pips, "app", version, tag=tag)
    pips.publish("app-5.tar.gz", b"a source distribution")
    publish(pips, "app", "6", listing={"yanked": True})
    found = ask(HISTORY)
    assert [build["python"] for build in found["builds"]] == ["py3", "cp37", "cp37", "cp39", "cp39"]
    assert found["followed"].startswith("Following linux-x86_64")
    assert found["followed"].endswith("--platform chooses windows-x86_64.")
    for option in ("--platform windows", "--platform windows-x86_64", "--match *win*"):
        assert WINDOWS in ask(f"{HISTORY} {option}")["builds"][-1]["filename"]
    assert versions(ask(f"{HISTORY} --python 3.8")) == ["0.1", "2", "3"]
    publish(pips, "app", "7", tag=f"cp39-cp39-{WINDOWS}")
    assert "ends at 4, while other files go on to 7" in ask(HISTORY)["followed"]


def test_variants_are_series_and_links_and_dates_work_as_for_track(index, ask, tmp_path):
    for version in ("1", "2"):
        for variant, gpu in (("cu110", 40_000), ("cpu", 1)):
            data = demo_wheel(gpu=gpu)
            index.publish(release(version, variant), data, uploaded=f"202{version}-01-01")
            (tmp_path / release(version, variant)).write_bytes(data)
    for place in (f"--index {index.simple}", f"--links {index.url}/links.html", "--links ."):
        found = ask(f"history demo {place}")
        assert [b["series"] for b in found["builds"]] == ["demo cpu"] * 2 + ["demo cu110"] * 2
        assert found["jumps"] == []
    assert versions(ask(f"history demo --index {index.simple} --since 2021-06-01")) == ["2", "2"]


@pytest.mark.parametrize("fault", [{"ignores_ranges": True}, {"refuses_ranges": 501}])
def test_a_server_without_ranges_gives_a_notice_or_an_error(releases, run, fault, monkeypatch):
    monkeypatch.setenv("SIZETRACK_CACHE_SIZE", "0")
    expected = run(f"{HISTORY} --csv").out
    vars(releases).update(fault)
    output = run(f"{HISTORY} --csv")
    assert output.out == expected
    assert "does not answer range requests" in output.err
    monkeypatch.setattr("sizetrack.cli.history.taking._MOST_WITHOUT_RANGES", 10**6)
    assert "would take more than 1.00 MB" in run(HISTORY, 2).err


@pytest.mark.parametrize("has_etags", [True, False])
def test_a_file_that_changes_between_requests_never_gives_a_wrong_figure(pips, ask, has_etags):
    def many(fill):
        return wheel({f"app/{number}": fill * 50 for number in range(200)})

    pips.has_etags, pips.speaks_json = has_etags, True
    publish(pips, "app", "1")
    publish(pips, "app", "3")
    changing = pips.publish("app-2-py3-none-any.whl", many(b"a"), hashed=True, then=[many(b"b")])
    assert len(changing.data) == len(changing.then[0])
    found = ask(HISTORY, 1)
    assert versions(found) == ["1", "3"]
    assert "changed while it was being read" in found["unread"][0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("history nothing", "lists no package nothing"),
        ("history app --match *arm*", "no wheel or zip that matches *arm*"),
        ("history app --since 2090-01-01", "leave no file"),
        ("history app==1.2", "a bare name"),
        ("history app --quota 0", "more than 0"),
        ("history app --deep -1", "not a whole number"),
        ("history app --deep 0 --html no/such/page.html", "Cannot write"),
    ],
)
def test_bad_usage_is_named(releases, run, line, words):
    assert words in run(line, 2).err


def test_a_page_keeps_names_as_text_and_asks_for_nothing(pips, run, tmp_path):
    publish(pips, "app", "1")
    publish(pips, "app", "2", files={"app/<img src=x>": code("x", 90_000)})
    for name in ("1", "2"):
        (tmp_path / f"{name}.whl").write_bytes(pips.files[package("app", name)[0]].data)
    for line in (HISTORY, "diff 1.whl 2.whl"):
        run(f"{line} --html page.html")
        page = (tmp_path / "page.html").read_text()
        assert "&lt;img src=x&gt;" in page
        assert 'class="waterfall"' in page
        assert html.fromstring(page).xpath("//img | //script | //@src") == []
        assert "://" not in page


def test_the_quota_runs_out_at_the_last_years_rate():
    today = date(2030, 1, 1)

    def entry(size, days_ago):
        uploaded = datetime(2030, 1, 1, tzinfo=UTC) - timedelta(days=days_ago)
        return IndexEntry("", "", size=size, uploaded=uploaded)

    quota = quota_of([entry(400, 900), entry(100, 300), entry(100, 10)], 1000, today)
    assert (quota.used_bytes, quota.full_on) == (600, today + timedelta(days=730))
    assert quota_of([entry(400, 900)], 1000, today).full_on is None
    assert quota_of([entry(400, 900), IndexEntry("", "")], 1000, today) is None

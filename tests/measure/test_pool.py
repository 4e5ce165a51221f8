"""Sharing a build out among processes changes nothing but the time, and leaves nothing behind."""

import io
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading

import pytest

from sizetrack import measure_file
from sizetrack.errors import UnreadableError
from sizetrack.measure import pool
from tests.builders.archives import measure, wheel
from tests.builders.elf import Symbol, elf
from tests.builders.gpu import Unit, code, fatbin, library, mangled
from tests.support.services import eventually

UNITS = [Unit(f"u{n}", {mangled("demo::k", n): 90_000}, ("sm_70", "sm_80")) for n in range(6)]
FATBINS = b"".join(fatbin(*map(unit.image, unit.archs)) for unit in UNITS)
FILES = {
    "demo/libdemo.so": library(*UNITS),
    "demo/in_data.so": elf({".rodata": FATBINS}, symbols=[Symbol("f", ".rodata")]),
    "demo/stripped.so": elf({".nv_fatbin": FATBINS, "__nv_relfatbin": FATBINS}),
    "demo/cut.so": library(*UNITS)[:-300_000],
    "demo/data.bin": code("data", 200_000),
    "demo/version.py": b"__version__ = '1.0'",
}
# Over the size from which a binary is copied to disk and a build gets processes.
LARGE = {"demo/liblarge.so": elf({".nv_fatbin": FATBINS, ".rodata": bytes(2**25)})}


@pytest.fixture
def scratch(monkeypatch, tmp_path):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def workers(monkeypatch):
    """The processes that were started. Even small builds get three, and are cut into many tasks."""
    started, start = [], pool.Worker.__init__

    def record(worker, *args):
        start(worker, *args)
        started.append(worker.process)

    monkeypatch.setattr(pool.Worker, "__init__", record)
    for name, value in {
        "collector._BYTES_FOR_A_PROCESS": 1,
        "collector.usable_cores": lambda: 3,
        "collector._PROGRESS_SECONDS": 0.001,
        "members.IN_MEMORY_BYTES": 100_000,
        "gpu.opening._RUN_BYTES": 200_000,
        "host._GROUPS_IN_A_TASK": 1,
    }.items():
        monkeypatch.setattr(f"sizetrack.measure.{name}", value)
    return started


def as_wheel(folder):
    (path := folder / "demo.whl").write_bytes(wheel(FILES))
    return path


def as_tarball(folder):
    with tarfile.open(path := folder / "demo.tar.gz", "w:gz") as archive:
        for name, data in FILES.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


def as_folder(folder):
    (folder / "tree/demo").mkdir(parents=True)
    for name, data in FILES.items():
        (folder / "tree" / name).write_bytes(data)
    return folder / "tree"


def as_binary(folder):
    (path := folder / "libdemo.so").write_bytes(FILES["demo/libdemo.so"])
    return path


@pytest.mark.parametrize("make", [as_wheel, as_tarball, as_folder, as_binary])
def test_processes_give_the_report_that_one_thread_gives(request, tmp_path, scratch, make):
    path, signatures = make(tmp_path), "[Demo]\nkernels = ['demo::k']"
    expected = measure_file(path, signatures=signatures)
    workers = request.getfixturevalue("workers")
    assert measure_file(path, signatures=signatures) == expected
    assert [each.returncode for each in workers] == [-signal.SIGKILL] * 3
    assert (path.exists(), list(scratch.iterdir())) == (True, [])


def test_damage_gets_the_same_error_from_a_process(request, scratch):
    data = wheel(FILES)
    damaged = data[:5000] + b"damage" + data[5006:]
    with pytest.raises(UnreadableError) as expected:
        measure(damaged)
    workers = request.getfixturevalue("workers")
    with pytest.raises(UnreadableError) as found:
        measure(damaged)
    assert str(found.value) == str(expected.value)
    assert None not in [each.returncode for each in workers]
    assert list(scratch.iterdir()) == []


def test_a_process_that_is_killed_fails_the_measuring(workers, monkeypatch):
    call = pool.Worker.call

    def kill_first(worker, *args):
        workers[0].kill()
        return call(worker, *args)

    monkeypatch.setattr(pool.Worker, "call", kill_first)
    with pytest.raises(UnreadableError, match="killed by signal 9"):
        measure(wheel(FILES))


def test_a_file_that_is_replaced_meanwhile_gets_no_report(workers, monkeypatch, tmp_path):
    path, grow = as_wheel(tmp_path), pool.Pool.grow

    def replace_first(*args):
        (tmp_path / "next").write_bytes(path.read_bytes())
        os.replace(tmp_path / "next", path)
        grow(*args)

    monkeypatch.setattr(pool.Pool, "grow", replace_first)
    with pytest.raises(UnreadableError, match="changed while"):
        measure_file(path)


def test_an_error_in_the_callers_progress_ends_the_measuring(scratch):
    def give_up(share):
        raise TimeoutError("too late")

    with pytest.raises(UnreadableError, match="too late"):
        measure(wheel(LARGE), progress=give_up)
    assert list(scratch.iterdir()) == []


SCRIPTS = {
    "with no guard": "print(sizetrack.measure_file(sys.argv[1]).installed_bytes)",
    "with no stderr": "os.close(2); print(sizetrack.measure_file(sys.argv[1]).installed_bytes)",
    "in a daemon": "with multiprocessing.get_context('fork').Pool(1) as processes:\n"
    "    print(processes.apply(sizetrack.measure_file, sys.argv[1:]).installed_bytes)",
}


def script_for(folder, body):
    (folder / "demo.whl").write_bytes(wheel(LARGE))
    (folder / "script.py").write_text(f"import multiprocessing, os, sys, time, sizetrack\n{body}")
    return [sys.executable, folder / "script.py", folder / "demo.whl"]


@pytest.mark.parametrize("body", SCRIPTS.values(), ids=SCRIPTS)
def test_any_script_may_measure(tmp_path, body):
    printed = subprocess.check_output(script_for(tmp_path, body), text=True, timeout=60)
    assert printed == f"{len(LARGE['demo/liblarge.so'])}\n"


def test_a_caller_that_is_killed_leaves_no_file_behind(tmp_path, scratch):
    body = "sizetrack.measure_file(sys.argv[1], progress=lambda _: os.kill(os.getpid(), 9))"
    done = subprocess.run(script_for(tmp_path, body), env=os.environ | {"TMPDIR": str(scratch)})
    assert done.returncode == -signal.SIGKILL
    eventually(lambda: not list(scratch.iterdir()), "an empty scratch folder")


def test_a_task_that_comes_too_late_takes_no_other_tasks_turn():
    late = pool.Pool(1, "", int)
    waiting = late.map(int, ["7"])
    late._threads.shutdown(wait=False)
    with pytest.raises(RuntimeError):
        late.submit(int, "8")
    late.grow(1)
    found = []
    threading.Thread(target=found.extend, args=[waiting], daemon=True).start()
    try:
        assert eventually(lambda: found, "the earlier task") == [7]
    finally:
        late.shutdown()

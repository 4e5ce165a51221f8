import json

import pytest

from sizetrack.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)

    def run(line, status=0):
        try:
            found = main(line.split())
        except SystemExit as stop:
            found = stop.code
        output = capfd.readouterr()
        assert found == status, output
        return output

    return run


@pytest.fixture
def ask(run):
    return lambda line, status=0: json.loads(run(f"{line} --json", status).out)

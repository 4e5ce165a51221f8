import pytest

from tests.support.desk import Desk


@pytest.fixture
def desk(db, tmp_path, monkeypatch, capfd, settings, slack):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    settings.SLACK_WEBHOOK_SECRET = slack.webhook
    return Desk(tmp_path, capfd)

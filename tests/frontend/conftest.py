import pytest
from django.contrib.auth.models import User
from rest_framework.test import APIClient

from ingest.intake.pushes import push_report
from ingest.models import Build, Token
from ingest.pipeline import settle
from tests.builders.archives import demo_wheel, measure
from tests.builders.names import nightly
from tests.support.history import small_project


@pytest.fixture(scope="session")
def reports():
    """Three nights of cu110, the last of which gains sm_80, and one of cu111."""
    wheels = {
        nightly(0): demo_wheel(commit="a" * 40),
        nightly(1): demo_wheel(commit="b" * 40),
        nightly(2): demo_wheel(commit="c" * 40, archs=("sm_70", "sm_75", "sm_80")),
        nightly(2, "cu111"): demo_wheel(cudnn=9000),
    }
    return [measure(data, filename) for filename, data in wheels.items()]


@pytest.fixture
def builds(db, reports):
    project = small_project()
    pushed = [push_report(project, report, "", False)[0] for report in reports]
    settle(project)
    return [Build.objects.get(pk=build.pk) for build in pushed]


@pytest.fixture
def reader(db):
    return APIClient()


@pytest.fixture
def writer(db):
    return APIClient(headers={"Authorization": f"Bearer {Token.issue('ci')[1]}"})


@pytest.fixture
def staff(db):
    client = APIClient()
    client.force_login(User.objects.create_user("ada", is_staff=True))
    return client

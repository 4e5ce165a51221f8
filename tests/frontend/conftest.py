import pytest
from django.contrib.auth.models import User
from rest_framework.test import APIClient

from ingest.models import Token
from tests.builders.names import nightly
from tests.support.history import push, small_project


@pytest.fixture
def builds(db):
    """Three nights of cu110, the last of which gains sm_80, and one of cu111."""
    project = small_project()
    return [
        push(project, nightly(0), commit="a" * 40),
        push(project, nightly(1), commit="b" * 40),
        push(project, nightly(2), commit="c" * 40, archs=("sm_70", "sm_75", "sm_80")),
        push(project, nightly(2, "cu111"), cudnn=9000),
    ]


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

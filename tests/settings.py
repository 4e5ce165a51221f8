"""The real settings, kept apart from whatever the developer's environment names."""

import atexit
import os
import shutil
import tempfile

for name in [*os.environ]:
    if name.startswith("SIZETRACK_") or name in ("DATABASE_URL", "CELERY_BROKER_URL"):
        del os.environ[name]
os.environ["SIZETRACK_HOME"] = tempfile.mkdtemp(prefix="sizetrack-tests-")
os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1,localhost"
atexit.register(shutil.rmtree, os.environ["SIZETRACK_HOME"], ignore_errors=True)

from sizetrack.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

if os.environ.get("TEST_ON_POSTGRES"):
    import dj_database_url

    from tests.support.services import Postgres

    _postgres = Postgres()
    atexit.register(_postgres.remove)
    DATABASES = {"default": dj_database_url.parse(_postgres.new_database())}
    STORAGES["default"] = {"BACKEND": "ingest.storage.uploads.DatabaseStorage"}  # noqa: F405

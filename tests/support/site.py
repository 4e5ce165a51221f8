"""A sizetrack installation run as real processes."""

import atexit
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import requests

from tests.support.services import eventually

ROOT = Path(__file__).parents[2]


class Site:
    def __init__(self, home, **variables):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        inherited = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
        self.env = inherited | {"SIZETRACK_HOME": str(home), "PYTHONPATH": str(ROOT)} | variables
        if "DATABASE_URL" not in variables and not (self.home / "db.sqlite3").exists():
            shutil.copy(_empty_database(), self.home)
        self.url, self.token, self._processes = "", "", []

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for process in self._processes:
            self.kill(process)
            if failure:
                print(f"--- {process.args[3:]}\n{process.log.read_text()[-3000:]}")

    def run(self, *arguments, status=0, stdin="", **variables):
        done = subprocess.run(
            _command(arguments),
            env=self.env | variables,
            input=stdin,
            text=True,
            capture_output=True,
            cwd=self.home,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def start(self, *arguments, **variables):
        log = self.home / f"process-{len(self._processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                _command(arguments),
                env=self.env | variables,
                stdout=output,
                stderr=output,
                cwd=self.home,
                start_new_session=True,
            )
        process.log = log
        self._processes.append(process)
        return process

    def serve(self, *arguments, **variables):
        process = self.start("serve", "--port", "0", *arguments, **variables)
        self.url = eventually(
            lambda: re.search(r"is at (\S+)/ ", process.log.read_text()), "the server"
        )[1]
        return process

    def kill(self, process):
        """With its prefork children, as a machine that loses power would."""
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    @property
    def authorization(self):
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    def api(self, path, **query):
        url = f"{self.url}/api/v1/{path}"
        response = requests.get(url, query, headers=self.authorization, timeout=60)
        response.raise_for_status()
        return response.json()


@cache
def _empty_database():
    """Migrating takes seconds, so it is done once."""
    home = tempfile.mkdtemp(prefix="sizetrack-tests-")
    atexit.register(shutil.rmtree, home)
    env = os.environ | {"SIZETRACK_HOME": home, "DJANGO_SETTINGS_MODULE": "sizetrack.settings"}
    subprocess.run(_command(["project"]), env=env, cwd=ROOT, check=True, capture_output=True)
    return Path(home, "db.sqlite3")


def _command(arguments):
    return [sys.executable, "-m", "sizetrack", *map(str, arguments)]

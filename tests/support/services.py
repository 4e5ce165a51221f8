"""Throwaway Postgres and Redis servers, on loopback."""

import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress

import psycopg
import pytest
import redis


def find_program(*names):
    for name in names:
        if found := shutil.which(name) or max(
            glob.glob(f"/usr/lib/postgresql/*/bin/{name}"), default=None
        ):
            return found
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{names[0]} is not installed")
    return None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, what, seconds=90):
    """Wait for a condition. The deadline only ends a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, psycopg.OperationalError, redis.ConnectionError):
            if result := check():
                return result
        time.sleep(0.05)
    raise AssertionError(f"Still waiting for: {what}")


class Postgres:
    def __init__(self):
        self._initdb, self._pg_ctl = find_program("initdb"), find_program("pg_ctl")
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder, self.port, self._names = (
            tempfile.mkdtemp(prefix="postgres-"),
            free_port(),
            itertools.count(),
        )
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            self._initdb,
            "--username=test",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        )
        self._control("start")

    def new_database(self):
        name = f"sizetrack{next(self._names)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def restart(self):
        self._control("restart")

    def remove(self):
        self._control("stop")
        shutil.rmtree(self._folder)

    def _url(self, name):
        return f"postgres://test@127.0.0.1:{self.port}/{name}"

    def _control(self, action):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -F"
        self._run(
            self._pg_ctl,
            action,
            "--wait",
            "--mode=fast",
            "-o",
            options,
            "--log",
            f"{self._folder}/log",
        )

    def _run(self, *command):
        subprocess.run(
            [*command, "-D", f"{self._folder}/data"],
            user=self._user,
            cwd="/",
            check=True,
            stdout=subprocess.DEVNULL,
        )


class Redis:
    def __init__(self):
        self._program, self.port = find_program("redis-server"), free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [self._program, "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        self.client = redis.Redis(host="127.0.0.1", port=self.port)
        eventually(self.client.ping, "Redis")

    def stop(self):
        self.client.close()
        self._process.kill()
        self._process.wait()

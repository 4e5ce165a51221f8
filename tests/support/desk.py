"""A release manager who changes no setting: the commands and the API, in this process."""

import io
import json
import random
import shlex
import zipfile
from functools import cache, cached_property

from django.core.management import call_command
from rest_framework.test import APIClient

from ingest.models import Token
from sizetrack.cli import main
from sizetrack.cli.service import SERVICE_COMMANDS
from sizetrack.errors import SizetrackError
from tests.builders.archives import demo_wheel

MB = 10**6


@cache
def noise(name, size):
    return random.Random(name).randbytes(round(size))


def wheel_of(archs=("sm_70", "sm_80"), zeros=0, **megabytes):
    """`core=5` is 5 MB of random bytes in core.bin. The zeros cost next to no download."""
    data = io.BytesIO(demo_wheel(archs=archs, extra={"demo/zeros.bin": bytes(round(zeros * MB))}))
    with zipfile.ZipFile(data, "a") as archive:
        for name, size in megabytes.items():  # at level 0, since no level would shrink them
            info = zipfile.ZipInfo(f"demo/{name}.bin")
            archive.writestr(info, noise(name, size * MB), zipfile.ZIP_DEFLATED, 0)
    return data.getvalue()


def named(version, python="cp311", platform="linux_x86_64", package="demo"):
    return f"{package}-{version}-{python}-{python}-{platform}.whl"


class Desk:
    def __init__(self, folder, capfd):
        self.folder, self._capfd = folder, capfd
        self.wheels = folder / "wheels"
        self.wheels.mkdir()

    def run(self, line, status=0):
        """All that it printed."""
        output = self._run(line, status)
        return output.out + output.err

    def ask(self, line, status=0):
        return json.loads(self._run(f"{line} --json", status).out)

    def write(self, filename, data):
        (self.folder / filename).write_bytes(data)
        return filename

    def publish(self, version, python="cp311", platform="linux_x86_64", **shape):
        (self.wheels / named(version, python, platform)).write_bytes(wheel_of(**shape))
        self.run("track p --links wheels")
        self.run("sync")

    @cached_property
    def api(self):
        return APIClient(headers={"Authorization": f"Bearer {Token.issue('ci')[1]}"})

    def get(self, path, **query):
        response = self.api.get(f"/api/v1/{path}", query)
        assert response.status_code == 200, response.content
        return response.json()

    def push(self, filename, data, query="candidate=true"):
        """The verdict."""
        report = self.ask(f"measure {self.write(filename, data)}")
        response = self.api.post(f"/api/v1/projects/p/push/?{query}", report)
        assert response.status_code < 300, response.content
        return response.json()["verdict"]

    @property
    def incidents(self):
        found = self.get("incidents/", ordering="id")["results"]
        return [(each["kind"], each["state"]) for each in found]

    def accept_what_blocks(self, version):
        builds = self.ask(f"ready p {version}", 1)["builds"]
        for pk in {each["id"] for build in builds for each in build["incidents"] if each["blocks"]}:
            self.run(f"incident p --accept {pk} --reason 'It is meant.'")

    def _run(self, line, status):
        self._capfd.readouterr()
        words, said = shlex.split(line), ""
        try:
            is_service = words[0] in SERVICE_COMMANDS or words[0] in ("ready", "incident")
            found = (call_command(*words) or 0) if is_service else main(words)
        except SystemExit as stop:
            found = stop.code
        except SizetrackError as error:
            found, said = 2, str(error)
        output = self._capfd.readouterr()
        output = type(output)(output.out, output.err + said)
        assert found == status, output
        return output

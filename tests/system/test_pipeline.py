"""What a release pipeline does with a running server: push, script against it, fuzz it."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.builders.archives import demo_wheel
from tests.builders.names import release
from tests.support.services import find_program
from tests.support.site import ROOT, Site

pytestmark = pytest.mark.xdist_group("pipeline")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A home with two releases of a project named as in the docs, and a token."""
    with Site(tmp_path_factory.mktemp("prepared")) as site:
        (site.home / "wheels").mkdir()
        for version, archs in (("1.0", ("sm_70", "sm_75")), ("1.1", ("sm_70", "sm_75", "sm_80"))):
            (site.home / "wheels" / release(version)).write_bytes(demo_wheel(archs=archs))
        site.run("track", "cupy", "--links", "wheels")
        site.run("sync")
        return site.home, site.run("token", "ci").stdout.strip()


@pytest.fixture
def server(prepared, tmp_path, index):
    shutil.copytree(prepared[0], tmp_path / "home")
    # Whatever address a test makes up, the server's requests all end at this proxy.
    with Site(
        tmp_path / "home",
        SIZETRACK_TOKEN=prepared[1],
        PIP_PROXY=index.url,
        PIP_INDEX_URL=index.simple,
    ) as site:
        yield site


def test_a_grown_candidate_fails_from_the_command_line_with_its_cause(server):
    server.serve()
    for name, data in (
        (release("2.0"), demo_wheel()),
        (release("2.1rc1"), demo_wheel(cudnn=1_500_000)),
    ):
        (server.home / name).write_bytes(data)
    target = ("--server", server.url, "--project", "fresh")
    assert server.run("push", release("2.0"), *target).stdout.startswith("PASS")
    failure = server.run(
        "push", release("2.1rc1"), *target, "--candidate", "--markdown", status=1
    ).stdout
    assert "**Fails:** download size grew by" in failure
    assert "cuDNN (+3.00 MB) was linked into libdemo.so" in failure
    assert (
        "unknown or revoked"
        in server.run("push", release("2.0"), *target, "--token", "wrong", status=2).stderr
    )


def test_every_curl_example_in_the_docs_works(server):
    find_program("curl")
    server.serve()
    (server.home / "dist").mkdir()
    (server.home / "dist/cupy_cuda12x-14.0.0-cp312-cp312-linux_x86_64.whl").write_bytes(
        demo_wheel()
    )
    pages = "".join(
        path.read_text() for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    )
    examples = re.findall(r"^curl (?:.*\\\n)*.*", pages, re.MULTILINE)
    assert len(examples) == pages.count("curl -") > 10
    for example in examples:
        done = subprocess.run(
            ["bash", "-ec", example],
            env=server.env | {"SERVER": server.url},
            cwd=server.home,
            capture_output=True,
            text=True,
        )
        assert ("--fail-with-body" in example, done.returncode) == (True, 0), (
            example + done.stdout + done.stderr
        )


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(server):
    # With a broker named and no worker, nothing polls the sources that the fuzzer invents.
    server.serve(CELERY_BROKER_URL="memory://")
    server.run(
        "manage",
        "spectacular",
        "--validate",
        "--fail-on-warn",
        "--format",
        "openapi-json",
        "--file",
        "schema.json",
    )
    assert "/api/v1/compare/" in json.loads((server.home / "schema.json").read_text())["paths"]
    known = {"path.name": "cupy", "path.id": 1, "query.old": "1", "query.new": "2"}
    lines = (f'"{name}" = {json.dumps(value)}' for name, value in known.items())
    (server.home / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis as main; main()"),
        *("run", "schema.json", "--url", server.url, "--seed", "1", "--max-examples", "5"),
        *(
            "--phases",
            "examples,fuzzing",
            "--header",
            f"Authorization: Bearer {server.env['SIZETRACK_TOKEN']}",
        ),
        *(
            "--checks",
            "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance",
        ),
        *("--exclude-path-regex", "preview"),  # these would contact invented addresses
        *("--suppress-health-check", "all", "--generation-database", "none"),
    ]
    for which in ("--exclude-method", "--include-method"):  # deleting comes last
        done = subprocess.run(
            [*command, which, "DELETE"], cwd=server.home, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr

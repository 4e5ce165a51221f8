"""docker-compose.yml's own commands and variables, as local processes; and an installed copy."""

import re
import subprocess
import sys
import sysconfig
import zipfile

import requests
import yaml

from tests.builders.archives import demo_wheel
from tests.builders.names import release
from tests.support.services import eventually, free_port
from tests.support.site import ROOT, Site

COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def test_only_the_web_port_is_published_and_no_secret_has_a_default():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["web"]
    assert set(re.findall(r"\$\{(?:POSTGRES_PASSWORD|SIZETRACK_SECRET_KEY)(..)", COMPOSE)) == {":?"}
    assert re.search(r"^USER (?!root)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)


def test_the_compose_services_measure_an_upload_sharing_only_postgres_and_redis(
    tmp_path, postgres, broker
):
    port = str(free_port())

    def local(text):
        text = re.sub(r"postgres://.*", database, text).replace("redis://redis:6379/0", broker.url)
        text = re.sub(r"\$\{\w+:\?.*?\}", "s3cret-" * 9, re.sub(r"\$\{\w+:-(.*?)\}", r"\1", text))
        return text.replace("8000", port).replace("0.0.0.0", "127.0.0.1")

    def container(name):
        variables = {key: local(value) for key, value in SERVICES[name]["environment"].items()}
        program, *arguments = map(local, SERVICES[name]["command"])
        assert program == "sizetrack"
        return variables | {
            "SIZETRACK_HOME": str(tmp_path / name),
            "SIZETRACK_TICK_SECONDS": "1",
        }, arguments

    database = postgres.new_database()
    with Site(tmp_path) as site:
        variables, arguments = container("migrate")
        site.run(*arguments, **variables)
        for name in ("web", "worker", "measurer", "beat"):
            each, arguments = container(name)
            site.start(*arguments, **each)
        token = site.run("token", "ci", **variables).stdout.strip()
        site.url = f"http://127.0.0.1:{port}"
        eventually(lambda: requests.get(f"{site.url}/healthz", timeout=30).ok, "the server")
        site.token = token
        metrics, as_web = f"{site.url}/metrics", {"Host": "web:8000"}
        assert requests.get(metrics, headers=as_web, timeout=30).status_code == 401
        assert requests.get(metrics, headers=as_web | site.authorization, timeout=30).ok
        upload = requests.post(
            f"{site.url}/api/v1/projects/demo/upload/",
            files={"file": (release("1.0"), demo_wheel())},
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
        )
        assert upload.status_code == 202
        eventually(lambda: site.api("builds/", state="measured")["count"], "the build")

        site.run(*SERVICES["measurer"]["healthcheck"]["test"][2:], **variables)
        probe = [sys.executable, *map(local, SERVICES["web"]["healthcheck"]["test"][2:])]
        assert subprocess.run(probe).returncode == 0
        broker.stop()
        assert requests.get(f"{site.url}/healthz", timeout=30).json() == {
            "status": "down",
            "database": "ok",
            "broker": "down",
        }


def test_djangos_deployment_check_is_clean_behind_tls(site):
    done = site.run(
        "manage",
        "check",
        "--deploy",
        "--fail-level",
        "WARNING",
        SIZETRACK_BASE_URL="https://sizes.example",
    )
    assert "no issues" in done.stdout


def test_a_built_wheel_serves_pages_and_writes_only_in_its_home(tmp_path, index):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"],
        cwd=ROOT,
        check=True,
    )
    installed, elsewhere = tmp_path / "installed", tmp_path / "elsewhere"
    zipfile.ZipFile(next((tmp_path / "dist").iterdir())).extractall(installed)
    elsewhere.mkdir()
    files = set(installed.rglob("*"))
    index.publish(release("1.0"), demo_wheel())
    paths = f"{installed}:{sysconfig.get_path('purelib')}"
    outside = {"HOME": str(elsewhere), "TMPDIR": str(elsewhere), "PYTHONDONTWRITEBYTECODE": "1"}
    with Site(tmp_path / "home", PYTHONPATH=paths, **outside) as site:
        found = site.run("manage", "findstatic", "js/growth.js", "--verbosity", "0").stdout
        assert found.startswith(str(installed))
        site.run("track", "demo", "--index", index.simple, "--package", "demo")
        site.serve()
        eventually(lambda: site.api("builds/", state="measured")["count"], "the build")
        for path in ("/", "/builds/1/", "/static/js/growth.js", "/api/v1/docs/"):
            assert requests.get(site.url + path, timeout=60).status_code == 200
    assert (set(installed.rglob("*")), list(elsewhere.iterdir())) == (files, [])

"""Have uv choose the versions. Nothing is built, run or installed."""

import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterable

from packaging.version import Version

from sizetrack.errors import RetryableError, SizetrackError
from sizetrack.remote.footprint.gateway import NO_PYTHON, Gateway
from sizetrack.remote.net.pip_config import uv_program
from sizetrack.remote.outlines import AT_ONCE
from sizetrack.text import clean, shorten

MOST_SECONDS = 900

_OPTIONS = [
    *("--only-binary", ":all:", "--format", "pylock.toml", "--quiet", "--color", "never"),
    *("--no-config", "--no-cache", "--no-python-downloads", "--python", sys.executable),
]


def resolve(gateway: Gateway, extras: Iterable[str]) -> dict[str, Version]:
    """A failure is tried again for as long as the packages that it names have more to offer."""
    extras = ",".join(sorted(extras))
    requirement = f"{gateway.name}{extras and f'[{extras}]'}=={gateway.version}"
    catalogue, deadline = gateway.catalogue, time.monotonic() + MOST_SECONDS
    while True:
        gateway.failure = None
        done = _compile(gateway, requirement, deadline)
        if done.returncode == 0:
            locked = tomllib.loads(done.stdout)["packages"]
            return {package["name"]: Version(package["version"]) for package in locked}
        if gateway.failure:
            raise gateway.failure
        named = gateway.offered.keys() & set(re.findall(r"[a-z0-9-]+", done.stderr))
        if not catalogue.widen(named):
            when = f" as of {catalogue.as_of}" if catalogue.as_of else ""
            reason = _reason(done.stderr.replace(gateway.url, catalogue.label))
            raise SizetrackError(
                f"{requirement} cannot be resolved for {catalogue.target}{when}: {reason}"
            )


def _compile(
    gateway: Gateway, requirement: str, deadline: float
) -> subprocess.CompletedProcess[str]:
    target = gateway.catalogue.target
    command = [uv_program(), "pip", "compile", "-", *_OPTIONS]
    command += ["--python-version", target.full_version, "--python-platform", target.uv_platform]
    inherited = ("SYSTEMROOT", "LD_LIBRARY_PATH")  # what Python needs to start
    with tempfile.TemporaryDirectory(prefix="sizetrack-") as folder:
        environment = {name: os.environ[name] for name in inherited if name in os.environ} | {
            **dict.fromkeys(("HOME", "TMPDIR", "TEMP"), folder),
            "NO_PROXY": "*",
            "UV_DEFAULT_INDEX": gateway.url,
            "UV_HTTP_TIMEOUT": str(MOST_SECONDS),
            "UV_CONCURRENT_DOWNLOADS": str(AT_ONCE),
        }
        try:
            return subprocess.run(
                command,
                input=requirement,
                env=environment,
                cwd=folder,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=max(deadline - time.monotonic(), 0),
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise RetryableError(
                f"{requirement} was not resolved within {MOST_SECONDS // 60} minutes."
            ) from None


def _reason(errors: str) -> str:
    """uv's own account, without its heading and its hints about flags that we do not have."""
    text = re.sub(r"\s+", " ", re.split(r"\n\s*hint:", errors)[0])
    text = re.sub(r".*No solution found.*?(?=Because)", "", text).strip()
    text = re.sub(f"Python ?{NO_PYTHON}", "its own Requires-Python", text)
    return shorten(clean(text[:1].lower() + text[1:]), 900)

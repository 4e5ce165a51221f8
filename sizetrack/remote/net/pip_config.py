"""The installers at hand, and pip's settings that apply to us too: index, certificates, proxy."""

import configparser
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import platformdirs

from sizetrack.errors import SizetrackError


def pip_setting(name: str) -> str:
    """As pip resolves it: the environment, then its files from the nearest to the most global."""
    if value := os.environ.get(f"PIP_{name.upper().replace('-', '_')}"):
        return value
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read(_files(), encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):
        # The parser's own message quotes the line, which may hold a password.
        raise SizetrackError("pip's configuration cannot be read; try `pip config list`.") from None
    for section in ("download", "install", "global"):
        for key in (name, name.replace("-", "_")):
            if value := parser.get(section, key, fallback=""):
                return value
    return ""


def pip_switch(name: str) -> bool:
    return pip_setting(name).lower() in ("1", "y", "yes", "t", "true", "on")


def pip_index() -> str:
    return pip_setting("index-url") or _default_index()


def is_pips_index(url: str) -> bool:
    """Also true of an empty address, which stands for it, and of PyPI beside a mirror of it."""
    return not url or any(
        url.rstrip("/") == find().rstrip("/") for find in (pip_index, _default_index)
    )


def uv_program() -> str:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError):
        if found := shutil.which("uv"):
            return found
        raise SizetrackError("This needs uv: run `pip install uv`.") from None


@cache
def _default_index() -> str:
    """As the installer at hand has it."""
    with suppress(ImportError, AttributeError):
        return str(import_module("pip._internal.models.index").PyPI.simple_url)
    command = [uv_program(), "pip", "compile", "-", "--emit-index-url", "--python", sys.executable]
    command += ["--offline", "--no-config", "--no-cache"]
    done = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    if match := re.search(r"^--index-url (\S+)", done.stdout, re.MULTILINE):
        return match[1]
    raise SizetrackError("No package index is known: set PIP_INDEX_URL.")


def _files() -> list[Path]:
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return []
    site = platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep)
    user = [Path.home() / ".pip", platformdirs.user_config_path("pip", False, roaming=True)]
    if sys.platform == "darwin" and not user[-1].is_dir():
        user[-1] = Path.home() / ".config/pip"
    folders: list[str | Path] = [
        *site,
        "/etc",
        *([] if named and Path(named).exists() else user),
        sys.prefix,
    ]
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    files = [Path(folder, name) for folder in folders]
    return [*files, Path(named)] if named else files

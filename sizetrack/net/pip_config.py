"""The settings of pip that also apply to sizetrack: index, certificates and proxy."""

import configparser
import os
import sys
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


def _files() -> list[Path]:
    named = os.environ.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return []
    site = platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep)
    user = [Path.home() / ".pip", platformdirs.user_config_path("pip", False, roaming=True)]
    folders: list[str | Path] = [
        *site,
        "/etc",
        *([] if named and Path(named).exists() else user),
        sys.prefix,
    ]
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    files = [Path(folder, name) for folder in folders]
    return [*files, Path(named)] if named else files

"""What the service keeps in its data folder: the secret key and the embedded database."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

import dj_database_url
import platformdirs

from sizetrack.environment import text
from sizetrack.errors import SizetrackError


def folder(name: str, default: Path | None = None) -> Path:
    path = Path(text(name) or default or platformdirs.user_data_dir("sizetrack")).expanduser()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SizetrackError(f"{name} ({path}) cannot be used: {error.strerror}.") from error
    return path.resolve()


def secret_key(home: Path) -> str:
    """Generated on first use. It is linked into place, so racing processes agree on one."""
    path = home / "secret-key"
    if not text("SIZETRACK_SECRET_KEY") and not path.exists():
        draft = home / f"secret-key.{secrets.token_hex(4)}"
        try:
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            os.link(draft, path)
        except FileExistsError:
            pass
        except OSError as error:
            raise SizetrackError(f"{path} cannot be written: {error.strerror}.") from error
        finally:
            draft.unlink(missing_ok=True)
    return text("SIZETRACK_SECRET_KEY") or path.read_text()


def database(home: Path) -> dict[str, Any]:
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": home / "db.sqlite3"}
    if address := text("DATABASE_URL"):
        try:
            config = dict(dj_database_url.parse(address, conn_max_age=60, conn_health_checks=True))
        except ValueError:
            raise SizetrackError(
                "DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME."
            ) from None
    options = config.setdefault("OPTIONS", {})
    if config["ENGINE"].endswith("sqlite3"):
        _keep_private(config["NAME"])
        # In the default mode, a transaction that reads and then writes fails at once if busy.
        options |= {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL",
        }
    else:
        options.setdefault("connect_timeout", 10)
    return config


def _keep_private(database: str | Path) -> None:
    """It holds secrets. SQLite gives the files that it makes beside it the same mode."""
    if str(database) not in ("", ":memory:"):
        with suppress(OSError):  # opening it will say what is wrong
            if not Path(database).exists():
                Path(database).touch(mode=0o600)
            for suffix in ("", "-wal", "-shm"):
                os.chmod(f"{database}{suffix}", 0o600)

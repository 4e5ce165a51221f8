"""Settings read from the environment. A wrong value is refused by name."""

import json
import os
import secrets
from configparser import RawConfigParser
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
import platformdirs

from sizetrack.errors import SizetrackError
from sizetrack.sizes import parse_size, require_unit

_Count = Annotated[int, msgspec.Meta(gt=0, lt=10**8)]


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def flag(name: str) -> bool:
    value = RawConfigParser.BOOLEAN_STATES.get(text(name, "0").lower())
    if value is None:
        raise SizetrackError(f"{name} must be 1 or 0, not {text(name)!r}.")
    return value


def number(name: str, default: int) -> int:
    try:
        value: int = msgspec.convert(text(name) or default, _Count, strict=False)
    except msgspec.ValidationError:
        raise SizetrackError(
            f"{name} must be a whole number above 0, not {text(name)!r}."
        ) from None
    return value


def size(name: str, default: str) -> int:
    try:
        return parse_size(require_unit(text(name, default)))
    except SizetrackError as error:
        raise SizetrackError(f"{name}: {error}") from error


def document(name: str) -> Any:
    try:
        return json.loads(text(name, "null"))
    except ValueError:
        raise SizetrackError(f"{name} must be JSON.") from None


def url(name: str, default: str = "") -> str:
    value = text(name, default)
    if value and not value.startswith(("http://", "https://")):
        raise SizetrackError(f"{name} must start with https:// or http://.")
    return value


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
        import dj_database_url  # it loads Django, which the file commands must not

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

"""Which credentials a request carries. requests alone would send netrc's `default` to any host."""

import netrc
import os
from collections.abc import Callable
from urllib.parse import SplitResult, unquote_to_bytes, urlsplit

from requests import PreparedRequest
from requests.auth import HTTPBasicAuth

Auth = Callable[[PreparedRequest], PreparedRequest]


def only_from_address(request: PreparedRequest) -> PreparedRequest:
    """For a session that must send no credentials but those in the address itself."""
    login = _in_address(urlsplit(request.url or ""))
    return login(request) if login else request


def credentials_for(url: str, origin: str) -> Auth | None:
    """The origin's go to its own host and port, and netrc's to the host that it names.

    Neither goes from https down to http.
    """
    parts, given = urlsplit(url), urlsplit(origin)
    if parts.username is not None or parts.scheme not in (given.scheme, "https"):
        return _in_address(parts)
    is_origin = (parts.hostname, parts.port) == (given.hostname, given.port)
    return (_in_address(given) if is_origin else None) or _in_netrc(parts.hostname or "")


def _in_address(parts: SplitResult) -> Auth | None:
    if parts.username is None:
        return None
    return HTTPBasicAuth(unquote_to_bytes(parts.username), unquote_to_bytes(parts.password or ""))


def _in_netrc(host: str) -> Auth | None:
    try:
        machines = netrc.netrc(os.path.expanduser(os.environ.get("NETRC", "~/.netrc"))).hosts
    except (OSError, netrc.NetrcParseError, UnicodeError):
        return None  # as pip does; a host that needs them answers 401
    if host == "default" or host not in machines:
        return None
    login, account, password = machines[host]
    return HTTPBasicAuth((login or account or "").encode(), (password or "").encode())

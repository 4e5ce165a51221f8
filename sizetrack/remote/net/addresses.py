"""Which addresses may be fetched, and how they may be shown."""

import ipaddress
import re
import socket
from urllib.parse import urlsplit, urlunsplit

from sizetrack.errors import FetchError
from sizetrack.text import clean, shorten

# Some hosted indexes take their token as a folder. Commits and hashes have no capitals.
_TOKEN = re.compile(r"(?=[A-Za-z0-9]{14,200}$)(?:[a-z0-9]*[A-Z]){4}.*")


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def host_of(url: str) -> str:
    """Raises unless this is a well-formed http(s) address."""
    try:
        parts = urlsplit(url)
        if is_url(url) and parts.hostname and parts.port != 0 and "\\" not in parts.netloc:
            parts.hostname.encode("idna")
            return parts.hostname
    except ValueError:
        pass
    raise FetchError(f"{redact(url)} is not an http or https address.", retry=False)


def without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))


def redact(url: str) -> str:
    """For people and logs: no user, password, query or token in the path."""
    scheme, slashes, rest = url.partition("://")
    if not slashes:
        return shorten(clean(url.rpartition("@")[2] if ":" in url.partition("/")[0] else url), 300)
    # A password may hold an unescaped `/`, `?` or `#`, so look for the `@` before splitting.
    if "@" in rest.partition("/")[0] or (":" in rest.partition("@")[0] and "@" in rest):
        rest = rest.rpartition("@")[2]
    parts = rest.partition("#")[0].partition("?")[0].split("/")
    if len(parts) > 2 and parts[1] == "t":
        parts[2] = "***"
    parts[1:] = ["***" if _TOKEN.fullmatch(part) else part for part in parts[1:]]
    return shorten(clean(f"{scheme}://{'/'.join(parts)}"), 300)


def is_loopback(host: str) -> bool:
    """By its spelling alone. Any other name could be reached from elsewhere."""
    try:
        ip = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host == "localhost"
    return (getattr(ip, "ipv4_mapped", None) or ip).is_loopback


def is_private_address(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    return not (getattr(ip, "ipv4_mapped", None) or ip).is_global


def is_private_host(host: str) -> bool:
    """A name that does not resolve here is left to the proxy, or to fail by itself."""
    try:
        return any(is_private_address(address) for address in resolve(host))
    except OSError:
        return False


def resolve(host: str) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]

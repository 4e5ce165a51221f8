"""Requests on behalf of one source: its credentials, pip's settings, and guarded redirects."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from sizetrack.environment import number
from sizetrack.errors import FetchError
from sizetrack.remote.net import addresses
from sizetrack.remote.net.addresses import host_of, redact, without_credentials
from sizetrack.remote.net.credentials import credentials_for, only_from_address
from sizetrack.remote.net.pip_config import pip_setting
from sizetrack.remote.net.trust import TrustingAdapter

_MOST_REDIRECTS = 10
_CONNECT_SECONDS = 15
_REDIRECTS = (301, 302, 303, 307, 308)
_PRIVATE = (
    "leads to a loopback or private address, and its source is not on one; "
    "set SIZETRACK_ALLOW_PRIVATE_LINKS=1 to allow that"
)


class _PrivatePeerError(Exception):
    pass


class _PublicOnly(TrustingAdapter):
    """Checks the connected peer, since a name can resolve differently the second time."""

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, **kwargs)
        self.poolmanager.pool_classes_by_scheme = {
            scheme: type(pool.__name__, (pool,), {"ConnectionCls": _checked(pool.ConnectionCls)})
            for scheme, pool in self.poolmanager.pool_classes_by_scheme.items()
        }


def _checked(connection: Any) -> type:
    def connect(self: Any) -> None:
        connection.connect(self)
        if addresses.is_private_address(self.sock.getpeername()[0]):
            self.close()
            raise _PrivatePeerError

    return type(connection.__name__, (connection,), {"connect": connect})


class _Session(requests.Session):
    def resolve_redirects(self, *args: Any, **kwargs: Any) -> Any:
        return iter(())  # even when told not to follow one, requests reads its whole body


class Client:
    """`origin` is the address that the user gave; what it links to is trusted less."""

    def __init__(self, origin: str, *, allow_private: bool = False, retries: int = 0) -> None:
        self._origin_host = host_of(origin)
        self._origin = origin
        self._allow_private = allow_private
        self._options: dict[str, dict[str, Any]] = {}  # by host and port
        self._session = _Session()
        self._session.auth = only_from_address
        self._session.headers["User-Agent"] = "sizetrack"
        adapter = TrustingAdapter() if self._may_go_private else _PublicOnly()
        if retries:  # as pip does, where no queue will try again later
            adapter.max_retries = urllib3.Retry(
                total=retries,
                connect=0,
                read=False,
                other=0,
                status_forcelist=(500, 502, 503, 504, 520, 527),
                backoff_factor=0.25,
                raise_on_status=False,
                respect_retry_after_header=False,
            )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, adapter)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()

    @contextmanager
    def get(
        self, url: str, headers: Mapping[str, str] | None = None
    ) -> Iterator[requests.Response]:
        """The streamed answer after redirects. Errors name `url` only: targets may be signed."""
        with translated_errors(url), self._follow(url, headers or {}) as response:
            if (status := response.status_code) >= 400:
                hint = {401: " (it needs credentials)", 403: " (missing, or not allowed)"}
                raise FetchError(
                    f"{redact(url)} answered {status}{hint.get(status, '')}.", status=status
                )
            yield response

    @cached_property
    def _may_go_private(self) -> bool:
        return self._allow_private or addresses.is_private_host(self._origin_host)

    def _options_for(self, url: str) -> dict[str, Any]:
        """Reading pip's files costs more than a request for a few bytes."""
        if (place := urlsplit(url).netloc) not in self._options:
            self._options[place] = pip_options(url)
        return copy.deepcopy(self._options[place])  # requests adds to the proxies

    def _follow(self, url: str, headers: Mapping[str, str]) -> requests.Response:
        target = url
        for _ in range(_MOST_REDIRECTS):
            if not addresses.is_url(target):
                raise FetchError(
                    f"{redact(url)} leads to an address that is not http(s).", retry=False
                )
            host = host_of(target)
            if not self._may_go_private and addresses.is_private_host(host):
                raise _PrivatePeerError
            response = self._session.get(
                without_credentials(target),
                headers=headers,
                auth=credentials_for(target, self._origin),
                stream=True,
                allow_redirects=False,
                **self._options_for(target),
            )
            if response.status_code not in _REDIRECTS or "Location" not in response.headers:
                return response
            response.close()
            target = urljoin(target, response.headers["Location"])
        raise FetchError(f"{redact(url)} redirects more than {_MOST_REDIRECTS} times.", retry=False)


def pip_options(url: str) -> dict[str, Any]:
    """Keyword arguments that make requests reach an index as pip is configured to."""
    parts = urlsplit(url)
    trusted = {parts.hostname, f"{parts.hostname}:{parts.port}"} & {
        *pip_setting("trusted-host").split()
    }
    proxy = pip_setting("proxy")
    stall = number("SIZETRACK_STALL_SECONDS", 60)
    return {
        "verify": not trusted,
        "cert": pip_setting("client-cert") or None,
        "proxies": {"http": proxy, "https": proxy} if proxy else {},
        "timeout": (min(_CONNECT_SECONDS, stall), stall),
    }


@contextmanager
def translated_errors(url: str) -> Iterator[None]:
    """The libraries' own messages quote whole addresses, so none of their text is passed on."""
    try:
        yield
    except _PrivatePeerError:
        raise FetchError(f"{redact(url)} {_PRIVATE}.", retry=False) from None
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        raise FetchError(f"Cannot reach {redact(url)}: {failure_reason(error)}.") from None


def failure_reason(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate is not trusted, or TLS failed"
    if isinstance(error, requests.exceptions.ProxyError):
        return "the proxy refused or cannot be reached"
    if isinstance(error, requests.Timeout | urllib3.exceptions.TimeoutError) or "timed out" in str(
        error
    ):
        return "it stopped answering"
    if "NameResolutionError" in str(error):
        return "its host name does not resolve (is the network down?)"
    if "NewConnectionError" in str(error):
        return "the connection was refused, or the network is down"
    return "the address is not valid" if isinstance(error, ValueError) else "the connection broke"

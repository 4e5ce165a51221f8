"""Certificates as pip trusts them: the system's, certifi's, and those named to pip, together."""

import logging
import ssl
from functools import cached_property
from pathlib import Path
from typing import Any

import certifi
import requests
import truststore
from requests.adapters import HTTPAdapter

from sizetrack.remote.net.credentials import only_from_address
from sizetrack.remote.net.pip_config import pip_setting

log = logging.getLogger(__name__)


class TrustingAdapter(HTTPAdapter):
    def build_connection_pool_key_attributes(
        self, request: requests.PreparedRequest, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        if verify is not False and host["scheme"] == "https":
            pool["ssl_context"] = self._context
        return host, pool

    @cached_property
    def _context(self) -> ssl.SSLContext:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(certifi.where())
        if named := pip_setting("cert"):
            path = Path(named).expanduser()
            try:
                context.load_verify_locations(*((None, path) if path.is_dir() else (path,)))
            except OSError:
                log.warning("pip's cert, %s, holds no certificate that can be read.", path)
        return context


def trusting_session() -> requests.Session:
    session = requests.Session()
    session.auth = only_from_address
    session.mount("https://", TrustingAdapter())
    return session

"""Who may ask: whoever has the key, or without one, this machine's own programs and desk."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import Headers
from starlette.types import Scope

from hran.server.errors import RefusalError

OPEN_WITH_A_KEY = ("/", "/health")  # which hold nothing of the model
_HOST = re.compile(r"\[?(.*?)\]?(?::\d*)?")


def is_loopback(host: str) -> bool:
    """Names are not looked up: a web page's own name can be made to lead here."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _digest(key: bytes) -> bytes:
    """So that the time of a comparison does not tell even the length."""
    return hashlib.sha256(key).digest()


class Guard:
    def __init__(self, api_key: str | None) -> None:
        if api_key is not None and not re.fullmatch(r"[!-~]+", api_key):
            raise ValueError("an API key must be printable ASCII, without spaces, and not empty")
        self._key = None if api_key is None else _digest(api_key.encode())

    def check(self, scope: Scope, route: str | None) -> None:
        headers = Headers(scope=scope)
        if self._key is None:
            self._check_local(headers, scope.get("client"))
        elif route not in OPEN_WITH_A_KEY:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            fits = hmac.compare_digest(_digest(key.strip().encode("latin-1")), self._key)
            if not (fits and scheme.lower() == "bearer"):
                raise RefusalError(401, "send the right key, as Authorization: Bearer KEY")

    @staticmethod
    def _check_local(headers: Headers, client: tuple[str, int] | None) -> None:
        host, needs = headers.get("host", ""), "a server without an API key answers only"
        name = _HOST.fullmatch(host)
        if not (name and is_loopback(name[1])):
            raise RefusalError(403, f"{needs} as localhost, and not to this Host")
        if headers.get("origin") not in (None, f"http://{host}"):
            raise RefusalError(403, f"{needs} its own page, and not this Origin")
        if client is not None and not is_loopback(client[0]):
            raise RefusalError(403, f"{needs} its own machine")

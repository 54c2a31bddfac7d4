"""Which hosts a job was granted, and connecting to no others."""

import ipaddress
import re
import socket
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

_CONNECT_TIMEOUT = 30
_NUMERIC_GLOB = re.compile(r"[\d.*?]*\d[\d.*?]*|.*:.*")

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class Endpoint(NamedTuple):
    host: str
    port: int | None

    @classmethod
    def parse(cls, text: str) -> Endpoint:
        if match := re.fullmatch(r"(?:\[(.*)\]|([^:]*)):(\d{1,5})", text):
            return cls(match[1] or match[2], int(match[3]))
        return cls(text.strip("[]"), None)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return self.host if self.port is None else f"{host}:{self.port}"

    @property
    def address(self) -> Address | None:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return None
        return getattr(address, "ipv4_mapped", None) or address

    @property
    def is_loopback(self) -> bool:
        return self.host == "localhost" or bool(self.address and self.address.is_loopback)


class NotGrantedError(OSError):
    def __init__(self, wanted: Endpoint) -> None:
        super().__init__(f"{wanted} is not granted")
        self.wanted = wanted


class Hosts:
    def __init__(self, granted: Iterable[str]) -> None:
        self.granted = [Endpoint.parse(text) for text in granted]

    def connect(self, wanted: Endpoint) -> socket.socket:
        """To the very address that was checked, so that no second lookup can answer otherwise."""
        wanted = Endpoint(wanted.host.lower().rstrip("."), wanted.port)
        if not self._is_granted(wanted):
            raise NotGrantedError(wanted)  # before the lookup, which could carry data out
        found = socket.getaddrinfo(wanted.host.encode(), wanted.port, type=socket.SOCK_STREAM)
        places = [Endpoint(str(info[4][0]), wanted.port) for info in found]
        # Whoever runs a granted name's DNS must not steer us to this machine or its network.
        allowed = [place for place in places if _is_public(place) or self._is_granted(place)]
        failure: OSError = NotGrantedError(places[0])
        for place in allowed:
            try:
                connection = socket.create_connection((place.host, place.port), _CONNECT_TIMEOUT)
            except OSError as error:
                failure = error
            else:
                connection.settimeout(None)
                return connection
        raise failure

    def _is_granted(self, wanted: Endpoint) -> bool:
        return any(_covers(each, wanted) for each in self.granted)


def _covers(granted: Endpoint, wanted: Endpoint) -> bool:
    if granted.port not in (None, wanted.port):
        return False
    if granted.host == "localhost":
        return wanted.is_loopback
    if granted.address:
        return wanted.address == granted.address or (
            wanted.host == "localhost" and granted.is_loopback
        )
    if granted.host == "*":
        return wanted.address is None or _is_public(wanted)
    # `10.*` is about addresses, not about 10.example.com.
    is_numeric = bool(_NUMERIC_GLOB.fullmatch(granted.host))
    return is_numeric == bool(wanted.address) and fnmatchcase(wanted.host, granted.host)


def _is_public(place: Endpoint) -> bool:
    return bool(place.address and place.address.is_global and not place.address.is_multicast)

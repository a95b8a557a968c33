"""Receivers' network addresses, and the names of labels in OSC addresses."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from ....core.errors import DepthactError

ADDRESS_PREFIX = "/depthact"
MAX_RECEIVER_COUNT = 16

Labels = tuple[str, ...]


@lru_cache(maxsize=8)
def make_address_names(labels: Labels) -> Labels:
    """Return a unique name per label, in ASCII letters and digits, which all receivers accept."""
    names: list[str] = []
    for index, label in enumerate(labels):
        letters = unicodedata.normalize("NFKD", label.casefold()).encode("ascii", "ignore").decode()
        name = "_".join(re.findall("[a-z0-9]+", letters)) or f"action_{index}"
        while name in names:
            name += f"_{index}"
        names.append(name)
    return tuple(names)


def parse_address(address: str) -> tuple[str, int]:
    host, _, port = (part.strip() for part in address.rpartition(":"))
    host = host.strip("[]")
    is_valid_port = re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 2**16
    if not (re.fullmatch(r"[\w.:%-]+", host) and is_valid_port):
        raise DepthactError(
            "The OSC address must be HOST:PORT with a port from 1 to 65535, such as "
            f"127.0.0.1:9000, but is {address!r}."
        )
    return host, int(port)


def parse_receivers(receivers: str | Iterable[str]) -> list[str]:
    """Return the distinct, validated HOST:PORT addresses. Commas also separate addresses."""
    texts = [receivers] if isinstance(receivers, str) else receivers
    addresses = list(dict.fromkeys(part.strip() for text in texts for part in text.split(",")))
    if len(addresses) > MAX_RECEIVER_COUNT:
        raise DepthactError(
            f"There are {len(addresses)} OSC receivers. Give at most {MAX_RECEIVER_COUNT}, or a "
            "broadcast address."
        )
    for address in addresses:
        parse_address(address)
    return addresses

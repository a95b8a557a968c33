"""The UDP sockets through which packets reach each receiver."""

import socket
import threading
from collections.abc import Iterable

from ....core.errors import DepthactError
from .addresses import parse_address

LOOKUP_INTERVAL_SECONDS = 5.0


class Receiver:
    """`error_message` is None unless the host is unresolved or the last packet was not sent."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.error_message: str | None = None
        self.socket: socket.socket | None = None
        self._destination: tuple[object, ...] = ()

    def open_socket(self) -> None:
        """Resolve the host name, which may block. A failure sets `error_message`."""
        host, port = parse_address(self.address)
        try:
            candidates = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
            # Prefer IPv4: localhost may resolve to IPv6 first, where few OSC programs listen.
            family, socket_type, _, _, self._destination = min(
                candidates, key=lambda info: info[0] != socket.AF_INET
            )
            udp_socket = socket.socket(family, socket_type)
        except (OSError, UnicodeError):
            self.error_message = (
                f"The OSC host {host!r} cannot be found. Check its name, or give its IP address."
            )
            return
        # Only the netmask says whether an address is a broadcast address, so always permit it.
        udp_socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        udp_socket.setblocking(False)
        self.socket, self.error_message = udp_socket, None

    def send_packet(self, packet: bytes) -> None:
        if self.socket is None:
            return
        try:
            self.socket.sendto(packet, self._destination)
        except OSError as error:
            self.error_message = (
                f"OSC cannot reach {self.address}: {error.strerror}. Check the network."
            )
        else:
            self.error_message = None

    def close(self) -> None:
        if self.socket is not None:
            self.socket.close()


class ReceiverGroup:
    """Sends each packet to every receiver. One that fails does not affect the others.

    An unresolved host raises `DepthactError`. With `retry_lookup` it is instead looked up
    periodically on another thread, because the network may start later than this program.
    """

    def __init__(self, addresses: Iterable[str], *, retry_lookup: bool = False) -> None:
        self.receivers = [Receiver(address) for address in addresses]
        self._closed = threading.Event()
        self._open_sockets()
        if error_message := self.error_message:
            if not retry_lookup:
                self.close()
                raise DepthactError(error_message)
            threading.Thread(target=self._retry_lookups, name="osc-lookup", daemon=True).start()

    @property
    def error_message(self) -> str | None:
        return next(filter(None, (receiver.error_message for receiver in self.receivers)), None)

    def send_packet(self, packet: bytes) -> None:
        for receiver in self.receivers:
            receiver.send_packet(packet)

    def close(self) -> None:
        self._closed.set()
        for receiver in self.receivers:
            receiver.close()

    def _open_sockets(self) -> None:
        for receiver in self.receivers:
            if receiver.socket is None:
                receiver.open_socket()

    def _retry_lookups(self) -> None:
        while not self._closed.wait(LOOKUP_INTERVAL_SECONDS):
            self._open_sockets()
            if self._closed.is_set():
                self.close()  # closes a socket that was opened during `close`
            if all(receiver.socket for receiver in self.receivers):
                return

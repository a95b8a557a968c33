"""An OSC receiver on a loopback port that the operating system assigns."""

import socket

import pytest
from pythonosc.osc_message import OscMessage


class OscReceiver:
    def __init__(self):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.settimeout(120)
        self.address = "{}:{}".format(*self.socket.getsockname())

    def receive_until(self, address, predicate=lambda values: True):
        """Return the latest arguments by address, up to a matching message at `address`."""
        latest = {}
        while True:
            message = OscMessage(self.socket.recv(65536))
            name = message.address.removeprefix("/depthact/")
            latest[name] = message.params
            if name == address and predicate(message.params):
                return latest


@pytest.fixture
def receiver():
    receiver = OscReceiver()
    yield receiver
    receiver.socket.close()

"""Prints who arrives, what they do and where. Usage: python python_receiver.py [PORT]

It needs only `pip install python-osc`.
"""

import sys

from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer

HOST = "127.0.0.1"  # "0.0.0.0" also receives from other computers, and broadcasts

positions: dict[int, tuple[float, float]] = {}  # x and z in metres, by slot


def get_slot(address: str) -> int:
    return int(address.split("/")[3])


def handle_position(address: str, x_m: float, z_m: float, height_m: float) -> None:
    if get_slot(address) not in positions:
        print(f"Person {get_slot(address)} arrived", flush=True)
    positions[get_slot(address)] = x_m, z_m


def handle_presence(address: str, is_present: int) -> None:
    if not is_present and positions.pop(get_slot(address), None):
        print(f"Person {get_slot(address)} left", flush=True)


def handle_start(address: str, label: str) -> None:
    x_m, z_m = positions.get(get_slot(address), (0.0, 0.0))
    print(f"Person {get_slot(address)} started {label} at x={x_m:.1f} z={z_m:.1f}", flush=True)


def handle_end(address: str, label: str) -> None:
    print(f"Person {get_slot(address)} ended {label}", flush=True)


def main() -> None:
    dispatcher = Dispatcher()
    dispatcher.map("/depthact/person/*/position", handle_position)
    dispatcher.map("/depthact/person/*/present", handle_presence)
    dispatcher.map("/depthact/person/*/start", handle_start)
    dispatcher.map("/depthact/person/*/end", handle_end)
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 9000
    with BlockingOSCUDPServer((HOST, port), dispatcher) as server:
        print(f"Listening on {HOST}:{server.socket.getsockname()[1]}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()

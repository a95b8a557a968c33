import os
from pathlib import Path

import pytest

from depthact.devices.cameras import live, process, usb


@pytest.fixture
def plug(tmp_path, monkeypatch):
    """Return a function that attaches a `vendor:product` ID to an otherwise empty fake USB bus."""
    monkeypatch.setattr(usb, "SYSFS_DIRECTORY", tmp_path / "devices")
    monkeypatch.setattr(usb, "NODE_DIRECTORY", tmp_path / "nodes")

    def attach_device(usb_id, *, is_accessible=True):
        vendor_id, product_id = usb_id.split(":")
        number = int(product_id, 16) % 1000
        directory = tmp_path / "devices" / product_id
        directory.mkdir(parents=True)
        attributes = {"idVendor": vendor_id, "idProduct": product_id, "busnum": 1, "devnum": number}
        for name, value in attributes.items():
            (directory / name).write_text(f"{value}\n")
        if is_accessible:
            (tmp_path / "nodes/001").mkdir(parents=True, exist_ok=True)
            (tmp_path / f"nodes/001/{number:03}").touch()

    return attach_device


@pytest.fixture
def bindings(tmp_path, monkeypatch, plug):
    """Install the fake bindings, and return a function that sets one fault per connection.

    That function returns a reader of the calls that the bindings have received.
    """
    directory = str(Path(__file__).with_name("fake_bindings"))
    monkeypatch.setenv("PYTHONPATH", directory, prepend=os.pathsep)
    monkeypatch.setenv("FAKE_BINDING_DIRECTORY", str(tmp_path))
    monkeypatch.setattr(live, "RETRY_INTERVAL_SECONDS", 0.2)
    monkeypatch.setattr(live, "STALL_TIMEOUT_SECONDS", 1.0)
    monkeypatch.setattr(process, "_EXIT_TIMEOUT_SECONDS", 1.0)

    def set_faults(*faults):
        (tmp_path / "faults").write_text(" ".join(faults))
        return lambda: (tmp_path / "calls").read_text().splitlines()

    return set_faults

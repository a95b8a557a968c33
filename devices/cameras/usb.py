"""The USB devices that Linux lists in sysfs. Listing needs no driver and opens no camera."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SYSFS_DIRECTORY, NODE_DIRECTORY = Path("/sys/bus/usb/devices"), Path("/dev/bus/usb")


@dataclass(frozen=True)
class UsbDevice:
    usb_id: str
    is_accessible: bool


def list_usb_devices(*usb_ids: str) -> list[UsbDevice]:
    """Return the attached devices among `usb_ids`. On other systems than Linux, return none."""
    devices = []
    for vendor_path in SYSFS_DIRECTORY.glob("*/idVendor"):
        with suppress(OSError, ValueError):  # it was unplugged during the scan
            vendor_id, product_id, bus_number, device_number = (
                vendor_path.with_name(name).read_text().strip()
                for name in ("idVendor", "idProduct", "busnum", "devnum")
            )
            if (usb_id := f"{vendor_id}:{product_id}") in usb_ids:
                node_path = NODE_DIRECTORY / f"{int(bus_number):03}" / f"{int(device_number):03}"
                devices.append(UsbDevice(usb_id, os.access(node_path, os.R_OK | os.W_OK)))
    return devices

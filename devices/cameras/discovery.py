"""Detection of attached cameras, without opening them."""

import os
import sys
import time
from functools import lru_cache
from importlib.util import find_spec

from ..options import SourceOptions
from .device_types import DEVICE_TYPES, KINECT, DeviceType
from .live import START_TIMEOUT_SECONDS
from .messages import CameraError
from .process import DriverProcess
from .usb import list_usb_devices

_QUERY_INTERVAL_SECONDS = 10  # each query of a driver starts a process


def list_attached_cameras() -> list[str]:
    """Return the source names of the attached camera types. Cheap enough to call every second."""
    return [key for key, device_type in DEVICE_TYPES.items() if _is_attached(device_type)]


def _is_attached(device_type: DeviceType) -> bool:
    if device_type == KINECT and "FAKENECT_PATH" in os.environ:
        return True
    if sys.platform == "linux":
        return bool(list_usb_devices(*device_type.depth_usb_ids))
    return _query_driver(device_type, int(time.monotonic() / _QUERY_INTERVAL_SECONDS))


@lru_cache(len(DEVICE_TYPES))
def _query_driver(device_type: DeviceType, _cache_period: int) -> bool:
    """Return whether the driver finds a camera. A new `_cache_period` expires the cached result."""
    if not find_spec(device_type.binding):
        return False
    with DriverProcess(device_type, SourceOptions(), count_only=True) as driver:
        try:
            return driver.receive_message(START_TIMEOUT_SECONDS) > 0
        except CameraError:
            return False

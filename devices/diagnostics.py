"""Checks of the cameras' drivers, devices and permissions."""

from .cameras.device_types import DEVICE_TYPES, DeviceType
from .cameras.faults import DiagnosticResult, diagnose_error, diagnose_usb
from .cameras.live import START_TIMEOUT_SECONDS
from .cameras.messages import CameraError, FailureCause
from .cameras.process import DriverProcess
from .options import SourceOptions

__all__ = ["DiagnosticResult", "diagnose_cameras"]


def diagnose_cameras(*keys: str) -> list[DiagnosticResult]:
    """Return a driver result and a camera result for each source name in `keys` (default: all).

    An attached camera is opened for one frame, which takes a second or more.
    """
    device_types = [DEVICE_TYPES[key] for key in keys or DEVICE_TYPES]
    return [result for device_type in device_types for result in _diagnose_camera(device_type)]


def _diagnose_camera(device_type: DeviceType) -> list[DiagnosticResult]:
    driver_result = DiagnosticResult(
        f"{device_type.name} driver", True, f"{device_type.binding} and its native library load."
    )
    try:
        with DriverProcess(device_type, SourceOptions()) as driver:
            message = driver.receive_message(START_TIMEOUT_SECONDS)
    except CameraError as error:
        failure = diagnose_error(device_type, error, driver.log)
        if error.cause in (FailureCause.NO_BINDING, FailureCause.NO_LIBRARY):
            return [failure, diagnose_usb(device_type)]
        return [driver_result, failure]
    size = f"{message.camera.width}x{message.camera.height}"
    text = f"It delivers {size} depth, {'but no' if message.colour is None else 'with'} colour."
    return [driver_result, DiagnosticResult(device_type.name, True, text)]

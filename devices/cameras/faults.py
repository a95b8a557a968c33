"""Diagnosis of a driver failure: its cause and its remedy."""

import re
import sys
from dataclasses import dataclass
from typing import NamedTuple

from . import setup_commands
from .device_types import FEMTO_USB_IDS, KINECT, KINECT_V2_USB_IDS, REALSENSE, DeviceType
from .messages import CameraError, FailureCause
from .usb import list_usb_devices


@dataclass(frozen=True)
class DiagnosticResult:
    """The result of one check. `remedy` is empty if `ok`. The fields are `doctor --json` keys."""

    topic: str
    ok: bool
    message: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.topic}: {self.message} {self.remedy}".rstrip()


class _Fault(NamedTuple):
    message: str
    remedy: str


_CABLE_REMEDY = "Check its power and USB cables, and plug it in again without a hub."
_NO_PERMISSION = "You have no permission to open it."
# The output of libusb, libfreenect and the SDKs. libfreenect 0.5 prints bare libusb error codes.
_ACCESS_DENIED = re.compile(r"LIBUSB_ERROR_ACCESS|Permission denied|camera: -3\b")
_BUSY = re.compile(
    r"LIBUSB_ERROR_BUSY|(interface|camera):? -6\b|used by another application|resource busy"
)
# On Kinects 1473 and 1517, libfreenect fails to claim the audio device to keep the LED lit.
_NONFATAL_LINE = re.compile(r"keep_alive_led|\bLED\b|1473|K4W|\b(motor|audio)\b")
# These can occur at any time, and the SDK then logs their consequences as USB errors.
_FAULTS_BY_LOG_PATTERN = {
    r"E_ACCESSDENIED|0x80070005": _Fault(
        "Windows denies access to its colour camera.", setup_commands.WINDOWS_PRIVACY_SETUP
    ),
    r"Failed to Load Depth Engine": _Fault(
        "Its depth engine is not installed.",
        "Copy libdepthengine (depthengine_2_0.dll on Windows) from the SDK package to the "
        "directory of the k4a library.",
    ),
    r"Depth engine (create|thread failed)": _Fault(
        "Its depth engine cannot start.",
        "It needs OpenGL 4.4 (DirectX 11 on Windows): install the graphics card's driver, and run "
        "on the machine's own display, not over SSH or a remote desktop.",
    ),
    r"dewrapper\.c.*(timeout|timed out|GPU|process frame failed)": _Fault(
        "Its depth engine timed out on the graphics card.",
        "Close other programs that load the GPU, update its driver, or use "
        "--depth-mode nfov-binned.",
    ),
    r"LIBUSB_ERROR_NO_MEM|submiturb failed.*errno=12": _Fault(
        "The kernel's USB buffer memory is exhausted.",
        "Run `echo 128 | sudo tee /sys/module/usbcore/parameters/usbfs_memory_mb`, or add "
        "usbcore.usbfs_memory_mb=128 to the kernel's command line.",
    ),
}


def diagnose_error(device_type: DeviceType, error: CameraError, log: str) -> DiagnosticResult:
    """`log` is the output of the driver process."""
    if error.cause in (FailureCause.NO_BINDING, FailureCause.NO_LIBRARY):
        fault = _diagnose_installation(device_type, error)
        return DiagnosticResult(f"{device_type.name} driver", False, *fault)
    if error.cause == FailureCause.NO_DEVICE:
        fault = _diagnose_absence(device_type, error.detail)
    else:
        lines = [line for line in f"{error.detail}\n{log}".splitlines() if line.strip()]
        lines = [line for line in lines if device_type != KINECT or not _NONFATAL_LINE.search(line)]
        fault = _diagnose_log(device_type, error.cause, lines)
    return DiagnosticResult(device_type.name, False, *fault)


def diagnose_usb(device_type: DeviceType) -> DiagnosticResult:
    """Diagnose from the USB bus alone, for when the driver cannot be loaded."""
    if not list_usb_devices(*device_type.depth_usb_ids):
        return DiagnosticResult(device_type.name, False, *_diagnose_absence(device_type, ""))
    if fault := _check_usb_permissions(device_type):
        return DiagnosticResult(device_type.name, False, *fault)
    return DiagnosticResult(device_type.name, True, "It is on USB, and you may use it.")


def _diagnose_installation(device_type: DeviceType, error: CameraError) -> _Fault:
    library_step = setup_commands.format_library_installation(device_type)
    if error.cause == FailureCause.NO_BINDING:
        command = setup_commands.format_binding_installation(device_type)
        remedy = f"{library_step}, then run {command}." if library_step else f"Run {command}."
        if device_type == KINECT and sys.platform == "win32":
            remedy = f"{library_step}."
        elif device_type == REALSENSE and sys.platform == "darwin":
            remedy = "It has no wheel for Apple silicon. RealSense recordings open without it."
        return _Fault(f"The Python binding {device_type.binding} is not installed.", remedy)
    command = setup_commands.format_binding_installation(
        device_type, "--force-reinstall", "--no-deps", "--no-cache-dir"
    )
    return _Fault(
        f"{device_type.binding} is installed, but its native library does not load "
        f"({_shorten_message(error.detail)}).",
        f"{library_step}. If it is already installed, run {command}."
        if library_step
        else f"Install the system library named in the message, or run {command}.",
    )


def _diagnose_absence(device_type: DeviceType, attached_count: str) -> _Fault:
    if attached_count:
        return _Fault(
            f"There is no such device: {attached_count} attached.", "Count --device from 0."
        )
    if usb_devices := list_usb_devices(*device_type.depth_usb_ids):
        fault = _Fault("It is on USB, but its driver does not detect it.", _CABLE_REMEDY)
        if any(device.usb_id in FEMTO_USB_IDS for device in usb_devices):
            fault = _Fault(
                "An Orbbec Femto is on USB, but the installed libk4a does not detect it.",
                f"{setup_commands.FEMTO_INSTALLATION}, and reinstall pyk4a.",
            )
        return _check_usb_permissions(device_type) or fault
    if list_usb_devices(*device_type.other_usb_ids):
        return _Fault(
            "Only part of it is on USB, without its depth camera.", "Connect its power supply."
        )
    if device_type == KINECT and list_usb_devices(*KINECT_V2_USB_IDS):
        return _Fault(
            "A Kinect v2 (Xbox One) is attached, which is not supported.",
            "Use a Kinect v1 (Xbox 360), an Azure Kinect, an Orbbec Femto or a RealSense.",
        )
    port = "a USB port" if device_type == KINECT else "a USB 3 port"
    power = "" if device_type == REALSENSE else " and to its power supply"
    return _Fault("No device was found on USB.", f"Connect it to {port}{power}.")


def _check_usb_permissions(device_type: DeviceType) -> _Fault | None:
    if all(device.is_accessible for device in list_usb_devices(*device_type.accessed_usb_ids)):
        return None
    return _Fault(_NO_PERMISSION, setup_commands.format_permission_setup())


def _diagnose_log(device_type: DeviceType, cause: FailureCause, lines: list[str]) -> _Fault:
    log = "\n".join(lines)
    for pattern, fault in _FAULTS_BY_LOG_PATTERN.items():
        if re.search(pattern, log, re.IGNORECASE):
            return fault
    if cause == FailureCause.START_FAILED:
        return _diagnose_failed_start(device_type, lines)
    if cause == FailureCause.CRASHED:
        detail = f" ({_shorten_message(lines[-1])})" if lines else ""
        return _Fault(f"Its driver crashed{detail}.", _CABLE_REMEDY)
    if cause == FailureCause.STALLED:
        return _Fault("It has stalled: no frames arrive.", _CABLE_REMEDY)
    return _Fault("It was unplugged, or ended its stream.", _CABLE_REMEDY)


def _diagnose_failed_start(device_type: DeviceType, lines: list[str]) -> _Fault:
    """Access and busy errors count only here: a camera that has streamed had neither problem."""
    # The Azure SDK reports a missing permission as use by another application, so check this first.
    if fault := _check_usb_permissions(device_type):
        return fault
    if any(map(_ACCESS_DENIED.search, lines)):
        return _Fault(_NO_PERMISSION, setup_commands.format_permission_setup())
    if any(map(_BUSY.search, lines)):
        return _Fault("It is busy.", "Close the other program that uses it, or plug it in again.")
    # The libraries log the cause first, and its consequences after it.
    causes = [line for line in lines if not re.search(r"\[\s*(warning|info|trace)", line)] or lines
    detail = f" ({_shorten_message(causes[0].rpartition('(). ')[2])})" if causes else ""
    return _Fault(f"It would not start{detail}.", _CABLE_REMEDY)


def _shorten_message(text: str) -> str:
    return " ".join(text.split())[:200].rstrip(".")

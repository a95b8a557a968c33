"""The commands that install a camera's software and grant access to it on this system."""

import platform
import shlex
import subprocess
import sys
from contextlib import suppress

from ...assets import ASSETS
from .device_types import AZURE, FEMTO_USB_IDS, REALSENSE, DeviceType
from .usb import list_usb_devices

UDEV_RULES = ASSETS / "udev" / "60-depthact-kinect.rules"
FEMTO_INSTALLATION = (
    "Install Orbbec's K4A wrapper (OrbbecSDK-K4A-Wrapper) in place of Microsoft's libk4a"
)
WINDOWS_PRIVACY_SETUP = (
    "Allow desktop apps to access the camera, under Settings > Privacy > Camera."
)
_LIBFREENECT_COMMANDS = {
    "debian": "sudo apt install libfreenect-dev gcc python3-dev",
    "fedora": "sudo dnf install libfreenect-devel gcc python3-devel",
    "darwin": "brew install libfreenect",
}


def format_library_installation(device_type: DeviceType) -> str | None:
    """Return the instruction to install the native library, or None if the binding includes it."""
    if device_type == REALSENSE:
        return None
    if device_type == AZURE:
        if list_usb_devices(*FEMTO_USB_IDS):
            return FEMTO_INSTALLATION
        return (
            "Install Microsoft's Azure Kinect Sensor SDK 1.4 (libk4a and its headers), or Orbbec's "
            "K4A wrapper for a Femto"
        )
    if sys.platform == "win32":
        return (
            "The freenect package does not build with MSVC. Build libfreenect with its Python "
            "wrapper, and assign the camera the libusbK driver with Zadig"
        )
    commands = list(filter(None, map(_LIBFREENECT_COMMANDS.get, _list_system_names())))
    return f"Run `{commands[0]}`" if commands else "Install libfreenect and its headers"


def format_binding_installation(device_type: DeviceType, *pip_options: str) -> str:
    """Return the pip command, in backquotes."""
    command = [sys.executable, "-m", "pip", "install", *pip_options, device_type.binding]
    line = subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
    return f"`{line}`"


def format_permission_setup() -> str:
    if sys.platform != "linux":
        return "Close other programs that use it, and allow cameras in the privacy settings."
    return (
        f"Run `sudo cp {shlex.quote(str(UDEV_RULES))} /etc/udev/rules.d/ && sudo udevadm control "
        "--reload`, and plug the camera in again. Over SSH, also join the group video."
    )


def _list_system_names() -> list[str]:
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        return [release["ID"], *release.get("ID_LIKE", "").split()]
    return [sys.platform]

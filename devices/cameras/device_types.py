"""The camera types that have a driver, and their USB IDs in the form `vendor:product`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DeviceType:
    """`key` is the source name, and `binding` is the Python module that drives the camera.

    A camera can consist of several USB devices. `depth_usb_ids` identify its depth camera, and
    `other_usb_ids` its other parts. The driver needs write access to `accessed_usb_ids`.
    `leaks_memory` is true if the driver process must be restarted periodically.
    """

    key: str
    name: str
    binding: str
    depth_usb_ids: tuple[str, ...]
    other_usb_ids: tuple[str, ...] = ()
    accessed_usb_ids: tuple[str, ...] = ()
    leaks_memory: bool = False


def _make_usb_ids(vendor_id: str, product_ids: str) -> tuple[str, ...]:
    return tuple(f"{vendor_id}:{product_id}" for product_id in product_ids.split())


KINECT_V2_USB_IDS = _make_usb_ids("045e", "02c4 02d8")
FEMTO_USB_IDS = _make_usb_ids("2bc5", "066b 0669")  # Bolt and Mega
_KINECT_CAMERA_USB_IDS = _make_usb_ids("045e", "02ae 02bf")

KINECT = DeviceType(
    "kinect",
    "Kinect v1",
    "freenect",
    depth_usb_ids=_KINECT_CAMERA_USB_IDS,
    other_usb_ids=_make_usb_ids("045e", "02b0 02c2 02ad 02be 02c3 02bb"),  # motor, hub and audio
    accessed_usb_ids=_KINECT_CAMERA_USB_IDS,
)
# Orbbec's K4A wrapper replaces libk4a, so the same driver serves the Femto cameras.
AZURE = DeviceType(
    "azure",
    "Azure Kinect",
    "pyk4a",
    depth_usb_ids=("045e:097c", *FEMTO_USB_IDS),
    other_usb_ids=("045e:097d",),
    accessed_usb_ids=("045e:097c", "045e:097d", *FEMTO_USB_IDS),
    leaks_memory=True,  # pyk4a 1.5 leaks a capture handle per frame: 112 bytes, or 290 MB a day
)
# The D400 series and the D555. On Linux the SDK opens /dev/video*, not the USB device nodes.
REALSENSE = DeviceType(
    "realsense",
    "RealSense",
    "pyrealsense2",
    depth_usb_ids=_make_usb_ids(
        "8086",
        "0ad1 0ad2 0ad3 0ad4 0ad5 0ad6 0af6 0afe 0aff 0b00 0b01 0b03 0b07 0b0c 0b3a 0b49 0b4b 0b52 "
        "0b56 0b5b 0b5c 1155 1156",
    ),
)
DEVICE_TYPES = {device_type.key: device_type for device_type in (KINECT, AZURE, REALSENSE)}

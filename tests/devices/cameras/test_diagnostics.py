import re
import sys

import pytest

from depthact.devices.cameras import DEVICE_TYPES, list_attached_cameras
from depthact.devices.cameras.faults import diagnose_error, diagnose_usb
from depthact.devices.cameras.messages import CameraError, FailureCause
from depthact.devices.cameras.setup_commands import UDEV_RULES
from depthact.devices.diagnostics import diagnose_cameras
from depthact.devices.factory import get_default_source

requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads USB devices from sysfs")


@pytest.mark.parametrize(
    ("key", "fault", "expected_oks", "pattern"),
    [
        ("kinect", "none", [True, True], "640x480 depth, with colour"),
        ("kinect", "no-binding", [False, False], "binding freenect is not installed.*pip install"),
        ("kinect", "no-library", [False, False], "native library does not load.*libfreenect.so"),
        ("kinect", "absent", [True, False], "No device was found on USB"),
        ("kinect", "denied", [True, False], "no permission"),
        ("kinect", "busy", [True, False], "busy"),
        ("azure", "busy", [True, False], "busy"),
        ("azure", "engine", [True, False], "depth engine cannot start.*OpenGL"),
        ("azure", "no-engine", [True, False], "depth engine is not installed"),
        ("azure", "no-windows-sdk", [False, False], "native library does not load.*Sensor SDK"),
    ],
)
def test_diagnose_cameras_distinguishes_causes(bindings, key, fault, expected_oks, pattern):
    bindings(fault)
    results = diagnose_cameras(key)
    assert [result.ok for result in results] == expected_oks
    assert all(result.ok != bool(result.remedy) for result in results)
    assert re.search(pattern, "\n".join(map(str, results)))


@pytest.mark.parametrize(
    ("key", "cause", "log", "pattern"),
    [
        ("kinect", "ENDED", "Failed to claim interface: LIBUSB_ERROR_BUSY", "unplugged"),
        ("kinect", "STALLED", "libusb_open failed: LIBUSB_ERROR_ACCESS", "stalled"),
        (
            "kinect",
            "START_FAILED",
            "Failed to set the LED of K4W or 1473 device: LIBUSB_ERROR_ACCESS\nsend_cmd: timeout",
            r"would not start \(send_cmd: timeout\)",
        ),
        (
            "azure",
            "START_FAILED",
            "[warning] slow\n[error] a.c (1): open(). Firmware is too old\n[error] open() failed",
            r"would not start \(Firmware is too old\)",
        ),
        ("azure", "START_FAILED", "[error] ReadSample: E_ACCESSDENIED", "Privacy"),
        ("azure", "ENDED", "dewrapper.c (9): Timeout during depth engine process frame", "GPU"),
        ("azure", "STALLED", "dewrapper.c (9): depth_engine_thread(). It is too slow", "stalled"),
        ("azure", "ENDED", "usbstreaming.c (2): error:LIBUSB_ERROR_NO_MEM", "usbfs_memory_mb"),
        ("realsense", "START_FAILED", "xioctl failed. Last Error: Device or resource busy", "busy"),
        ("realsense", "START_FAILED", "Cannot open '/dev/video0': Permission denied", "permission"),
    ],
)
def test_diagnose_error_interprets_logs(plug, key, cause, log, pattern):
    result = diagnose_error(DEVICE_TYPES[key], CameraError(FailureCause[cause]), log)
    assert re.search(pattern, str(result))


@requires_linux
def test_missing_permission_takes_precedence_over_azure_busy_message(bindings, plug):
    bindings("busy")
    plug("045e:097c", is_accessible=False)
    result = diagnose_cameras("azure")[1]
    assert "no permission" in result.message and str(UDEV_RULES) in result.remedy


def test_kinect_needs_access_to_its_camera_only(plug):
    plug("045e:02ae")
    plug("045e:02c3", is_accessible=False)
    assert diagnose_usb(DEVICE_TYPES["kinect"]).ok


def test_undetected_femto_needs_orbbec_wrapper(plug):
    plug("2bc5:066b")
    result = diagnose_error(DEVICE_TYPES["azure"], CameraError(FailureCause.NO_DEVICE), "")
    assert "Femto" in result.message and "K4A wrapper" in result.remedy


@pytest.mark.parametrize(
    ("usb_id", "expected"), [("045e:02b0", "power supply"), ("045e:02c4", "Kinect v2")]
)
def test_diagnose_usb_reports_unpowered_and_unsupported_cameras(plug, usb_id, expected):
    plug(usb_id)
    text = str(diagnose_usb(DEVICE_TYPES["kinect"]))
    assert expected in text and "No device" not in text


@requires_linux
def test_discovery_detects_hot_plugged_cameras(plug):
    assert (list_attached_cameras(), get_default_source()) == ([], "sim")
    plug("8086:0b3a")
    assert get_default_source() == "realsense"
    plug("2bc5:0669")
    assert (list_attached_cameras(), get_default_source()) == (["azure", "realsense"], "azure")
    plug("045e:02bf")
    assert list_attached_cameras() == ["kinect", "azure", "realsense"]


def test_udev_rules_cover_every_usb_id():
    rules = re.findall(r'idVendor}=="(\w+)", ATTR{idProduct}=="([\w|]+)"', UDEV_RULES.read_text())
    covered = {
        f"{vendor}:{product}" for vendor, products in rules for product in products.split("|")
    }
    for device_type in DEVICE_TYPES.values():
        assert {*device_type.depth_usb_ids, *device_type.other_usb_ids} <= covered

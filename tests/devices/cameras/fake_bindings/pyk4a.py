"""A fake of pyk4a, modelled on its source code."""

import time
from enum import Enum
from types import SimpleNamespace

import cv2
import fault_plan
import numpy as np

FAULT = fault_plan.pop_fault()
if FAULT == "no-windows-sdk":
    raise UnboundLocalError("cannot access local variable 'dll_path'")
START_ERRORS = {
    "busy": "libusb device(s) are all unavalable. Is the device being used by another application?",
    "engine": "Depth engine create and initialize failed with error code: 204.",
    "no-engine": "deloader_init_once(). Failed to Load Depth Engine Plugin (depthengine).",
}
FPS = Enum("FPS", "FPS_5 FPS_15 FPS_30")
ImageFormat = Enum("ImageFormat", "COLOR_MJPG COLOR_BGRA32")
ColorResolution = Enum("ColorResolution", "OFF RES_720P")
DepthMode = Enum("DepthMode", "NFOV_2X2BINNED NFOV_UNBINNED WFOV_2X2BINNED WFOV_UNBINNED")
SHAPES = dict(zip(DepthMode, [(288, 320), (576, 640), (512, 512), (1024, 1024)], strict=True))
CalibrationType = Enum("CalibrationType", "DEPTH COLOR")
Config = SimpleNamespace
JPEG = cv2.imencode(".jpg", np.full((720, 1280, 3), (10, 90, 200), np.uint8))[1].ravel()


class K4AException(Exception):
    pass


class K4ATimeoutException(K4AException):
    pass


def connected_device_count():
    return 0 if FAULT == "absent" else 1


class Calibration:
    def __init__(self, depth_shape):
        self.shapes = {CalibrationType.DEPTH: depth_shape, CalibrationType.COLOR: (720, 1280)}

    def get_camera_matrix(self, camera):
        height, width = self.shapes[camera]
        return np.array([[width / 2, 0, width / 2], [0, width / 2, height / 2], [0, 0, 1]])

    def get_distortion_coefficients(self, camera):
        return np.array([0.01, *[0] * 7])

    def get_extrinsic_parameters(self, source_camera, target_camera):
        return np.eye(3), np.array([[-0.032, 0, 0]])


class PyK4A:
    @property
    def calibration_raw(self):
        """Orbbec's wrapper sometimes fails like this."""
        return b"{}\xff".decode()

    def __init__(self, config, device_id=0, thread_safe=True):
        self.config, self.opened, self.number = config, False, 0
        self.colour = config.color_resolution != ColorResolution.OFF
        self.calibration = Calibration(SHAPES[config.depth_mode])

    def start(self):
        config, self.opened = self.config, FAULT != "busy"
        is_too_fast = (config.depth_mode, config.camera_fps) == (
            DepthMode.WFOV_UNBINNED,
            FPS.FPS_30,
        )
        if (
            FAULT in START_ERRORS
            or is_too_fast
            or (config.synchronized_images_only and not self.colour)
        ):
            fault_plan.print_log(
                START_ERRORS.get(FAULT, "validate_configuration() returned failure")
            )
            raise K4AException()
        fault_plan.record_call("open 0")

    def get_capture(self, timeout=-1):
        self.number += 1
        time.sleep(1 / 30)
        if self.number == 2 or (self.number > 8 and FAULT == "stall"):
            raise K4ATimeoutException()
        if self.number > 8 and FAULT == "unplug":
            raise K4AException()
        microseconds = 7_000_000 + 33_333 * self.number
        depth = np.full(SHAPES[self.config.depth_mode], 2000, np.uint16)
        assert self.config.color_format == ImageFormat.COLOR_MJPG
        jpeg = JPEG[100:] if FAULT == "broken-jpeg" and self.number == 5 else JPEG
        return SimpleNamespace(
            depth=None if self.number == 3 else depth,
            color=jpeg if self.colour else None,
            depth_timestamp_usec=microseconds,
            color_timestamp_usec=microseconds,
        )

    def stop(self):
        self.close()

    def close(self):
        fault_plan.record_call("close")

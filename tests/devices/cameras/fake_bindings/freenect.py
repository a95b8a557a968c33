"""A fake of the freenect binding, modelled on its source code."""

import time
from itertools import count

import fault_plan
import numpy as np

FAULT = fault_plan.pop_fault()
if FAULT == "no-binding":
    raise ModuleNotFoundError("No module named 'freenect'", name="freenect")
if FAULT == "no-library":
    raise ImportError("libfreenect.so.0.5: cannot open shared object file")
START_ERRORS = {
    "denied": "Could not open camera: -3",
    "busy": "Failed to claim camera interface: LIBUSB_ERROR_BUSY",
}


class Kill(Exception):
    pass


def init():
    return "context"


def num_devices(context):
    return 0 if FAULT == "absent" else 2


def open_device(context, index):
    if FAULT in START_ERRORS:
        return fault_plan.print_log(START_ERRORS[FAULT])
    fault_plan.record_call(f"open {index}")
    return "device"


def runloop(depth=None, video=None, body=None, dev=None):
    disparity, image = np.empty((480, 640), np.uint16), np.empty((480, 640, 3), np.uint8)
    try:
        for number in count():
            ticks = (2_000_000 * (number - 2)) % 2**32  # wraps at once
            disparity[:], image[:] = 900 + number % 100, (200, 90, 10)
            if video and (FAULT != "late-colour" or number > 20):
                video(dev, image, ticks)
            depth(dev, disparity, ticks)
            disparity[:] = image[:] = 0  # the buffers are reused
            time.sleep(1 / 30)
            if number == 5:
                fault_plan.inject_native_failure(FAULT)
                if FAULT == "unplug":
                    return
            body(dev, "context")
    except Kill:
        pass


def close_device(device):
    fault_plan.record_call("close")


def shutdown(context):
    pass

import numpy as np
import pytest

from depthact.core.errors import DepthactError
from depthact.devices.sim import Pose
from depthact.devices.sim.motion import MotionInstance, parse_motion

NOD_MOTION = """
version = 1
seconds = 2
loop = [0.5, 1.5]
repeats = [3, 3]
keys.head = [[0.5, 30, 0, 0], [1.0], [1.5, 30, 0, 0]]
"""


def test_loop_repeats_without_overshooting_keyframes():
    instance = MotionInstance(parse_motion("nod", NOD_MOTION), np.random.default_rng(0))
    pitch = np.array([Pose(*instance(t)).head[0] for t in np.linspace(0, instance.seconds, 400)])
    assert instance.seconds == pytest.approx(4, rel=0.15)
    assert np.count_nonzero(np.diff(pitch > 15)) == 8
    assert (pitch[0], pitch[-1], pitch.min()) == pytest.approx((0, 0, 0), abs=1e-9)
    assert pitch.max() == pytest.approx(30, rel=0.08)


def test_newer_format_version_is_rejected():
    with pytest.raises(DepthactError, match="nod has version 2"):
        parse_motion("nod", NOD_MOTION.replace("version = 1", "version = 2"))

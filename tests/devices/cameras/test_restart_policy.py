import numpy as np

from depthact.devices.cameras.restart_policy import RestartPolicy

HOUR_SECONDS = 3600


def find_restart_seconds(visitor_until_seconds):
    """Feed one noisy frame every 30 s, in which a visitor changes position until they leave."""
    policy, generator = RestartPolicy(), np.random.default_rng(0)
    for seconds in range(0, 50 * HOUR_SECONDS, 30):
        depth_mm = np.full((48, 64), 3000, np.uint16)
        depth_mm[generator.random(depth_mm.shape) < 0.05] = 0
        if seconds < visitor_until_seconds:
            column = 30 * (seconds // 30 % 2)
            depth_mm[8:40, column : column + 16] = 2000
        if policy.should_restart(depth_mm, 1000.0 + seconds):
            return seconds
    return None


def test_empty_room_restarts_two_minutes_after_six_hours():
    assert find_restart_seconds(0) == 6 * HOUR_SECONDS + 120


def test_restart_waits_until_the_visitor_has_left():
    assert find_restart_seconds(9 * HOUR_SECONDS) == 9 * HOUR_SECONDS + 120


def test_continuous_motion_restarts_after_two_days():
    assert find_restart_seconds(50 * HOUR_SECONDS) == 48 * HOUR_SECONDS

import cv2
import numpy as np

from depthact.app.session.mask_propagation import propagate_mask
from depthact.devices.sim import Mount, Simulator, room_depth


def test_propagated_mask_matches_next_frame_better_than_stale_mask():
    simulator = Simulator(colour=False, script=["two-hand-wave"])
    span, max_person_mm = simulator.truth(60)[0], 0.8 * room_depth(Mount(), 0)
    stale_error_count = propagated_error_count = 0
    for index in range(round(span.start * 30), round(span.end * 30), 6):
        previous_mm, current_mm = (simulator.frame(i).depth_mm for i in (index, index + 1))
        stale, expected = (
            (depth_mm > 0) & (depth_mm < max_person_mm) for depth_mm in (previous_mm, current_mm)
        )
        dilated = cv2.dilate(stale.view(np.uint8), np.ones((2, 2), np.uint8)).view(bool)
        propagated = propagate_mask(dilated, previous_mm, current_mm)
        stale_error_count += (stale != expected).sum()
        propagated_error_count += ((propagated != expected) & (dilated == stale)).sum()
    assert propagated_error_count < 0.1 * stale_error_count

from dataclasses import replace

import numpy as np
import pytest

from depthact.app.library.capture.recent_clip import save_recent_clip
from depthact.app.library.library import Library
from depthact.app.library.proposals import generate_proposals
from depthact.core.errors import DepthactError
from depthact.core.events import Event
from depthact.devices.factory import open_source
from tests.app.library.capture.streams import simulate_kick


def test_recent_frames_become_a_positive_or_a_negative_example(tmp_path):
    frames, truth = simulate_kick()[0][75:], simulate_kick()[1]
    library, event = Library(tmp_path), Event("wave", 0.8, truth.start, truth.end, truth.end)
    positive = save_recent_clip(library, frames, None, "", is_false_event=False).annotation
    negative = save_recent_clip(library, frames, event, "", is_false_event=True).annotation
    assert (positive.suggested, negative.suggested, negative.label) == (True, False, "none")
    assert positive.compute_overlap_ms(negative) > 800 * (truth.end - truth.start)
    expired_event = replace(event, start=1.0, end=2.0)
    with pytest.raises(DepthactError, match="no event"):
        save_recent_clip(library, frames, expired_event, "", is_false_event=True)


@pytest.mark.parametrize(("missing_count", "expects_colour"), [(1, True), (60, False)])
def test_colour_is_kept_unless_many_frames_lack_it(tmp_path, missing_count, expects_colour):
    frames, library = simulate_kick()[0][75:], Library(tmp_path)
    grey = np.full((*frames[0].depth_mm.shape, 3), 128, np.uint8)
    frames = [
        replace(frame, colour=None if index < missing_count else grey)
        for index, frame in enumerate(frames)
    ]
    clip = save_recent_clip(library, frames, None, "", is_false_event=False)
    with open_source(library.get_recording_path(clip.file)) as source:
        assert source.has_colour == expects_colour


@pytest.mark.parametrize("action", [3, 19, 26])
def test_real_action_is_proposed_without_a_model(data, action):
    with open_source(data / f"UTD-MHAD/Depth/a{action}_s2_t1_depth.mat") as source:
        (suggestion,) = generate_proposals(source.frames()).suggestions
        assert suggestion.duration_ms > source.times_ms[-1] / 2

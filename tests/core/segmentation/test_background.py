import numpy as np
import pytest

from depthact.core.segmentation.background import BACKGROUND, NEARER, UNEXPLAINED, BackgroundModel
from depthact.core.segmentation.noise import estimate_spatial_noise, estimate_temporal_noise
from depthact.core.segmentation.noise_filter import NoiseFilter

SHAPE = (120, 160)
BOX = np.s_[20:50, 30:60]
NO_FLOOR, NO_PEOPLE = np.full(SHAPE, 65535, np.uint16), np.zeros(SHAPE, np.uint8)
WALL = np.full(SHAPE, 3000, np.uint16)


def render_box(depth_mm):
    image = WALL.copy()
    image[BOX] = depth_mm
    return image


def add_inverse_noise(depth_mm, deviation, rng):
    return (1e6 / (1e6 / depth_mm + deviation * rng.normal(size=SHAPE))).astype(np.uint16)


def feed_frames(model, frames, start_ms=0, slots=NO_PEOPLE):
    for index, depth_mm in enumerate(frames):
        model.update(depth_mm, frames[max(index - 1, 0)], slots, start_ms + 67 * (index + 1))


def classify_frame(model, depth_mm):
    return model.classify_pixels(depth_mm, NO_FLOOR, NO_PEOPLE)


@pytest.mark.parametrize("deviation", [2, 6])
def test_noise_estimates_recover_the_deviation(deviation):
    first, second = (add_inverse_noise(WALL, deviation, np.random.default_rng(s)) for s in (0, 1))
    assert estimate_spatial_noise(first) == pytest.approx(deviation, rel=0.15)
    assert estimate_temporal_noise(first, second) == pytest.approx(deviation, rel=0.15)


def test_threshold_adapts_to_per_pixel_noise():
    rng, deviations = np.random.default_rng(0), np.full(SHAPE, 0.5)
    deviations[BOX] = 6
    model = BackgroundModel(WALL, 0, 0.5)
    feed_frames(model, [add_inverse_noise(WALL, deviations, rng) for _ in range(200)])
    assert classify_frame(model, add_inverse_noise(WALL, deviations, rng))[0][BOX].mean() < 0.01
    states, _ = classify_frame(model, WALL - 100)
    assert (states[BOX] == BACKGROUND).all()
    assert (states[60:] == NEARER).all()


@pytest.mark.parametrize(
    ("box_mm", "state", "seconds"), [(2000, NEARER, 2), (4000, UNEXPLAINED, 0.2)]
)
def test_stable_change_becomes_background(box_mm, state, seconds):
    model, frame_count = BackgroundModel(WALL, 0, 0), round(15 * seconds)
    feed_frames(model, [render_box(box_mm)] * (frame_count - 1))
    assert (classify_frame(model, render_box(box_mm))[0][BOX] == state).all()
    feed_frames(model, [render_box(box_mm)] * 8, 67 * frame_count)
    assert not classify_frame(model, render_box(box_mm))[0].any()


def test_person_is_never_learnt_and_the_wall_behind_them_is():
    person_mm, slots = render_box(2000), (render_box(2000) == 2000).view(np.uint8)
    model = BackgroundModel(person_mm, 0, 0)
    model.mark_unknown(person_mm, slots.view(bool))
    feed_frames(model, [person_mm] * 100, slots=slots)
    assert np.array_equal(classify_frame(model, person_mm)[0], UNEXPLAINED * slots)
    feed_frames(model, [WALL] * 12, 6700)
    assert np.array_equal(classify_frame(model, person_mm)[0], NEARER * slots)


def test_camera_motion_fraction_ignores_near_objects_and_local_changes():
    model, occluded_mm = BackgroundModel(WALL, 0, 0), WALL.copy()
    occluded_mm[:, :100] = 1000
    assert classify_frame(model, occluded_mm)[1] == 0
    occluded_mm[:, :80], occluded_mm[:, 80:] = 5000, 3000
    assert classify_frame(model, occluded_mm)[1] == 0
    assert classify_frame(model, WALL + 150)[1] == 1


def test_noise_filter_reduces_noise_and_keeps_motion():
    rng, noise_filter, slots = np.random.default_rng(0), NoiseFilter(), np.zeros(SHAPE, np.uint8)
    slots[100:, 100:] = 1
    for _ in range(20):
        smoothed_mm, _ = noise_filter.filter_frame(add_inverse_noise(WALL, 5, rng), slots, 5)
    assert smoothed_mm.std() < 0.5 * add_inverse_noise(WALL, 5, rng).std()
    for box_mm in (2500, 0, 2500):
        smoothed_mm, _ = noise_filter.filter_frame(render_box(box_mm), slots, 5)
        assert (smoothed_mm[BOX] == box_mm).all()


def test_noise_filter_restores_a_blurred_outline_only_for_a_noisy_sensor():
    depth_mm, expected = WALL.copy(), np.zeros(SHAPE, np.uint8)
    depth_mm[:, 28:62] = [2800, 2550, 2250, 2100, *[2000] * 26, 2100, 2250, 2550, 2800]
    slots, expected[:, 30:60] = 2 * (depth_mm < 3000).astype(np.uint8), 2
    filtered_mm, filtered_slots = NoiseFilter().filter_frame(depth_mm, slots, 5)
    assert np.array_equal(filtered_slots, expected)
    assert (filtered_mm[:, 30:60] == 2000).all()
    assert np.count_nonzero(slots[0]) == 34 and depth_mm[0, 30] == 2250
    assert np.array_equal(NoiseFilter().filter_frame(depth_mm, slots, 1)[0], depth_mm)

import tarfile
from itertools import islice

import cv2
import numpy as np
import pytest

from depthact.devices.sim import Stereo, StructuredLight, TimeOfFlight, add_noise

SENSORS = [StructuredLight(), TimeOfFlight(), Stereo()]


def make_wall(depth_mm):
    return np.full((480, 640), depth_mm, np.float32)


def convert_raw_to_mm(raw):
    return np.floor(9000 / (7.5 - (raw / 4 - 200.375) * 0.1042))


def measure_flicker(frames_mm):
    """Return the fraction of always-valid pixels beyond 2.5 m that change between frames."""
    is_valid = (frames_mm > 2500).all(0)
    return np.mean(frames_mm[1:, is_valid] != frames_mm[:-1, is_valid])


def test_depth_values_are_kinect_disparity_steps_and_unbiased():
    ramp = make_wall(1) * np.linspace(800, 5000, 480, dtype=np.float32)[:, None]
    noisy = add_noise(ramp, 0)
    assert np.isin(noisy[noisy > 0], convert_raw_to_mm(np.arange(1055))).all()
    assert np.mean((noisy - ramp)[noisy > 0]) == pytest.approx(0, abs=3)


def test_noise_grows_with_the_square_of_distance():
    near, far = (add_noise(make_wall(z), 0) for z in (2000, 4000))
    assert far[far > 0].std() / near[near > 0].std() == pytest.approx(4, rel=0.2)


def test_near_object_casts_projector_shadow_to_its_left():
    scene = make_wall(4000)
    scene[:, 300:400] = 2000
    holes = (add_noise(scene, 0) == 0).mean(0)
    assert holes[270:305].sum() == pytest.approx(575.8 * 75 * (1 / 2000 - 1 / 4000), abs=2)
    assert holes[395:430].sum() < 1
    assert holes[-8:].all()


@pytest.mark.parametrize("depth_mm", [0, 300, 9000, np.nan, np.inf, -5])
@pytest.mark.parametrize("sensor", SENSORS)
def test_out_of_range_depth_is_invalid(sensor, depth_mm):
    assert not add_noise(make_wall(depth_mm), 0, sensor=sensor).any()


@pytest.mark.parametrize("shape", [(640,), (0, 640), (2, 240, 320)])
def test_non_image_shape_is_rejected(shape):
    with pytest.raises(ValueError, match=f"got shape .{shape[0]},"):
        add_noise(np.ones(shape), 0)


@pytest.mark.parametrize("shape", [(1, 1), (121, 57), (424, 512), (576, 640)])
@pytest.mark.parametrize("sensor", SENSORS)
def test_any_size_gives_reproducible_frames_near_exact_depth(sensor, shape):
    exact_mm = np.full(shape, 1500, np.float32)
    first, repeated, second = (
        add_noise(exact_mm, i, sensor=sensor, focal_px=500) for i in (3, 3, 4)
    )
    assert (first.shape, first.dtype) == (shape, np.uint16)
    assert np.array_equal(first, repeated) and (exact_mm == 1500).all()
    if exact_mm.size > 1:
        assert not np.array_equal(first, second)
        assert np.mean(first > 0) > 0.85
        assert np.median(first) == pytest.approx(1500, abs=10)


def test_projector_shadow_scales_with_focal_length():
    scene = np.full((240, 320), 4000, np.float32)
    scene[:, 150:200] = 2000
    holes = (add_noise(scene, 0, focal_px=400) == 0).mean(0)
    assert holes[130:155].sum() == pytest.approx(400 * 75 * (1 / 2000 - 1 / 4000), abs=1.5)


def test_time_of_flight_has_flying_pixels_only_on_contours():
    scene = make_wall(4000)
    scene[:, 300:400] = 2000
    depth_mm = add_noise(scene, 0, sensor=TimeOfFlight())
    is_flying = (depth_mm > 2100) & (depth_mm < 3900)
    assert np.flatnonzero(is_flying.any(0)).tolist() == [299, 300, 399, 400]
    assert is_flying[:, [299, 300, 399, 400]].mean() > 0.5


def test_time_of_flight_noise_has_requested_deviation_on_axis():
    centre = add_noise(make_wall(2900), 0, sensor=TimeOfFlight(noise_mm=12))[200:280, 280:360]
    assert centre[centre > 0].std() == pytest.approx(12, rel=0.05)


def measure_stereo_noise(frames_mm, lag_px=8):
    """Return the median temporal deviation / depth^2, and the correlation at a column lag."""
    is_valid = (frames_mm > 0).all(0)
    residuals = frames_mm - frames_mm.mean(0)
    deviation = frames_mm.std(0)
    scores = residuals / np.maximum(deviation, 1e-6)
    products = (scores[..., lag_px:] * scores[..., :-lag_px]).mean(0)
    correlation = products[is_valid[:, lag_px:] & is_valid[:, :-lag_px]].mean()
    return np.median(deviation[is_valid] / frames_mm.mean(0)[is_valid] ** 2), correlation


def simulate_stereo_frames(exact_mm, frame_count):
    frames = [add_noise(exact_mm, i, sensor=Stereo(), focal_px=306) for i in range(frame_count)]
    return np.array(frames, float)


@pytest.mark.parametrize("depth_mm", [1500, 2900, 4500])
def test_stereo_noise_grows_with_the_square_of_distance(depth_mm):
    coefficient, _ = measure_stereo_noise(simulate_stereo_frames(np.full((240, 424), depth_mm), 25))
    assert coefficient == pytest.approx(40 / 2900**2, rel=0.12)


def test_stereo_noise_matches_real_stereo_recording(data):
    paths = sorted((data / "rooms/sequences/iit-stereo").glob("*.png"))[:15]
    real = np.array([cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in paths], float)
    simulated = simulate_stereo_frames(np.median(real, 0), len(real))
    assert measure_stereo_noise(simulated) == pytest.approx(measure_stereo_noise(real), rel=0.25)


def test_flicker_matches_real_kinect_recording(data):
    (archive,) = (data / "fakenect").glob("openiss_depth_walk*")
    with tarfile.open(archive) as tar:
        members = (member for member in tar if member.name.endswith(".pgm"))
        dumps = [tar.extractfile(member).read()[-480 * 640 * 2 :] for member in islice(members, 6)]
    raw = np.frombuffer(b"".join(dumps), "<u2").reshape(-1, 480, 640)
    real = np.where(raw <= 1054, convert_raw_to_mm(raw), 0)
    simulated = np.array([add_noise(real.mean(0) * real.all(0), index) for index in range(6)])
    assert measure_flicker(simulated) == pytest.approx(measure_flicker(real), rel=0.5)

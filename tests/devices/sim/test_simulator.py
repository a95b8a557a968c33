from itertools import islice

import numpy as np
import pytest
from scipy.spatial import KDTree

from depthact.core.errors import DepthactError
from depthact.devices.sim import (
    CAMERA,
    Actor,
    DarkClothing,
    Mount,
    Person,
    Prop,
    Simulator,
    Step,
    Stereo,
    WalkTo,
    Waypoint,
    figure_depth,
    room_depth,
)


def unproject_to_room_m(depth_mm, mount):
    """Return the valid pixels as (x, height above the floor, horizontal distance)."""
    rows, columns = np.nonzero(depth_mm)
    z = depth_mm[rows, columns] / 1000
    x, down = (columns - CAMERA.cx) * z / CAMERA.fx, (rows - CAMERA.cy) * z / CAMERA.fy
    sin, cos = np.sin(np.radians(mount.tilt_degrees)), np.cos(np.radians(mount.tilt_degrees))
    return x, mount.height_m - down * cos - z * sin, z * cos - down * sin


def test_frames_have_kinect_format_and_rate():
    frames = list(islice(Simulator().frames(), 4))
    assert [frame.time_ms for frame in frames] == [0, 33, 67, 100]
    depth_mm, colour = frames[0].depth_mm, frames[0].colour
    assert (depth_mm.shape, depth_mm.dtype) == ((480, 640), np.uint16)
    assert (colour.shape, colour.dtype) == ((480, 640, 3), np.uint8)
    assert depth_mm.flags.c_contiguous and colour.flags.c_contiguous


def test_frame_depends_only_on_seed_and_index():
    sequential = list(islice(Simulator(3).frames(75), 5))[-1]
    random_access = Simulator(3).frame(79)
    assert np.array_equal(sequential.depth_mm, random_access.depth_mm)
    assert np.array_equal(sequential.colour, random_access.colour)
    depth_only = Simulator(3, colour=False).frame(79)
    assert depth_only.colour is None and np.array_equal(depth_only.depth_mm, random_access.depth_mm)
    assert not np.array_equal(Simulator(4).person_mask(79), Simulator(3).person_mask(79))


def test_close_ends_frame_iterator():
    with Simulator(colour=False) as simulator:
        frames = simulator.frames()
        next(frames)
    assert next(frames, None) is None


def test_mask_depth_and_colour_show_the_same_person():
    simulator = Simulator()
    frame, empty = simulator.frame(85), Simulator(script=["empty"]).frame(85)
    mask = simulator.person_mask(85)
    nearer = (frame.depth_mm > 0) & (frame.depth_mm < room_depth() - 250)
    above_floor = slice(0, 330)
    recoloured = np.abs(frame.colour.astype(int) - empty.colour).max(2) > 20
    for mask_estimate in (nearer, recoloured):
        assert (mask_estimate & mask)[above_floor].sum() > 0.85 * (mask_estimate | mask)[
            above_floor
        ].sum()
    error_mm = (frame.depth_mm - simulator.person_depth(85))[mask]
    assert np.median(np.abs(error_mm)) < 15


@pytest.mark.parametrize(
    ("person", "mount"),
    [
        (Person(), Mount()),
        (Person(stature_m=1.2, x_m=-0.7, distance_m=3.2), Mount(0.5, -10)),
        (Person(stature_m=2.0, x_m=0.5, distance_m=4.0), Mount(2.0, 20)),
    ],
)
def test_scene_geometry_matches_options(person, mount):
    x, height, distance = unproject_to_room_m(
        Simulator(person=person, mount=mount).person_depth(0), mount
    )
    assert height.max() == pytest.approx(person.stature_m, abs=0.025)
    assert height.min() == pytest.approx(0, abs=0.02)
    assert np.median(x) == pytest.approx(person.x_m, abs=0.05)
    assert np.median(distance) == pytest.approx(person.distance_m - 0.06, abs=0.05)
    room_mm = room_depth(mount)
    assert room_mm.all()
    assert unproject_to_room_m(room_mm, mount)[1][-640:] == pytest.approx(0, abs=0.002)


def test_right_turn_moves_right_shoulder_away_from_camera():
    x, height, distance = unproject_to_room_m(
        Simulator(person=Person(turn_degrees=25)).person_depth(0), Mount()
    )
    chest = (height > 1.15) & (height < 1.4)
    assert np.degrees(np.arctan(np.polyfit(x[chest], distance[chest], 1)[0])) == pytest.approx(
        -25, abs=7
    )


@pytest.mark.parametrize(("hand", "side"), [("right", -1), ("left", 1)])
def test_image_is_not_mirrored(hand, side):
    simulator = Simulator(script=[0, "side-kick"], person=Person(hand=hand))
    x, _, _ = unproject_to_room_m(simulator.person_depth(22), Mount())
    assert (side * x).max() > 0.7 > (-side * x).max()


def test_rooms_differ_by_seed():
    assert np.mean(np.abs(room_depth(seed=0) - room_depth(seed=1)) > 100) > 0.1


def test_walk_enters_and_leaves_at_image_edges():
    simulator = Simulator(script=[Step("empty", 1), "walk-in", 1, "walk-out"])
    columns = [np.nonzero(simulator.person_mask(i))[1] for i in range(0, 360, 4)]
    assert not columns[0].size and not columns[-1].size
    centres = np.array([indices.mean() for indices in columns if indices.size])
    assert centres[0] < 30 and centres[-1] > 610
    assert np.diff(centres).min() > -8 and np.diff(centres).max() < 45
    assert simulator.truth(60) == []


@pytest.mark.parametrize(
    ("construct", "message_pattern"),
    [
        (lambda: Simulator(script=["moonwalk"]), "'moonwalk'.*wave"),
        (lambda: Simulator(script=[-1]), "seconds is -1"),
        (lambda: Simulator(-1), "seed is -1"),
        (lambda: Simulator().truth(float("inf")), "seconds is inf"),
        (lambda: Person(stature_m=175), "stature_m is 175.*0.8 to 2.3"),
        (lambda: Person(hand="both"), "'left' or 'right'"),
        (lambda: Mount(height_m=float("nan")), "height_m is nan"),
        (lambda: Simulator(sensor="stereo"), r"sensor is 'stereo'.*Stereo\(\)"),
        (lambda: Simulator().truth(10, person_index=1), "person_index is 1.*0 to 0"),
        (lambda: Simulator(script=[Step("t-pose", 0)]), "seconds of 't-pose' is 0"),
        (lambda: Simulator(script=[Step("idle", repetitions=2)]), "'idle' is not an action"),
        (lambda: Step("jump", repetitions=2.5), "repetitions is 2.5"),
        (lambda: DarkClothing(torso=50), "torso is 50.*0 to 1"),
        (lambda: Stereo(noise_mm=-1), "noise_mm is -1"),
        (lambda: Prop("piano", [Waypoint(0, 0, 2)]), "kind is 'piano'.*'box'"),
        (lambda: Prop("box", [Waypoint(2, 0, 2), Waypoint(1, 0, 2)]), "increasing times"),
    ],
)
def test_invalid_option_is_named_in_error(construct, message_pattern):
    with pytest.raises(DepthactError, match=message_pattern):
        construct()


def test_figures_have_separate_ground_truth():
    other = Actor(Person(x_m=1), [1, "squat", "clap"])
    simulator = Simulator(script=["wave"], others=[other])
    assert simulator.truth(60) == Simulator(script=["wave"]).truth(60)
    assert [span.label for span in simulator.truth(60, person_index=1)] == ["squat", "clap"]


def test_nearer_figure_occludes_farther_figure_while_crossing():
    far = Person(x_m=0, distance_m=3.4)
    near = Actor(Person(x_m=1, distance_m=2.6), [0, WalkTo(-1, 2.6)])
    simulator, alone = (
        Simulator(script=[], person=far, others=[near]),
        Simulator(script=[], person=far),
    )
    for index, is_occluded in ((0, False), (51, True), (110, False)):
        far_mask, near_mask = (simulator.person_mask(index, person) for person in (0, 1))
        assert np.array_equal(far_mask, alone.person_mask(index) & ~near_mask)
        assert (far_mask.sum() < 0.7 * alone.person_mask(index).sum()) == is_occluded
        assert np.array_equal(simulator.render_person_indices(index), far_mask + 2 * near_mask - 1)
        assert np.median(simulator.frame(index).depth_mm[near_mask]) == pytest.approx(2500, abs=120)


def test_handshake_joins_two_figures():
    partner = Actor(Person(x_m=0.45, turn_degrees=90), ["handshake"])
    person = Person(x_m=-0.45, turn_degrees=-90)
    simulator = Simulator(script=["handshake"], person=person, others=[partner])

    def measure_gap_m(index):
        left, right = (
            unproject_to_room_m(simulator.person_depth(index, i), Mount()) for i in (0, 1)
        )
        return KDTree(np.transpose(left)).query(np.transpose(right)[::5])[0].min()

    assert measure_gap_m(0) > 0.4 and measure_gap_m(105) < 0.02
    assert simulator.truth(60) == simulator.truth(60, 1) == []


@pytest.mark.parametrize(
    ("clothing", "torso_fraction", "leg_fraction"),
    [(DarkClothing(torso=0.5), 0.5, 0), (DarkClothing(legs=1), 0, 1)],
)
def test_dark_clothing_removes_depth_from_its_region(clothing, torso_fraction, leg_fraction):
    simulator = Simulator(colour=False, person=Person(dark_clothing=clothing))
    exact_mm, control_mm = simulator.person_depth(0), Simulator(colour=False).frame(0).depth_mm
    is_removed = simulator.frame(0).depth_mm != control_mm
    assert not is_removed[exact_mm == 0].any()
    x, height, _ = unproject_to_room_m(exact_mm, Mount())
    is_torso = (abs(x) < 0.16) & (height > 0.94) & (height < 1.46)
    is_legs = (height > 0.15) & (height < 0.65)
    assert is_removed[exact_mm > 0][is_torso].mean() == pytest.approx(torso_fraction, abs=0.1)
    assert is_removed[exact_mm > 0][is_legs].mean() == pytest.approx(leg_fraction, abs=0.1)


def test_prop_appears_moves_occludes_and_is_removed():
    waypoints = [Waypoint(1, -1, 2.4), Waypoint(3, 0, 2.4)]
    box = Prop("box", waypoints, size_m=(0.6, 0.8, 0.4), removal_seconds=5)
    simulator, control = Simulator(script=[], props=[box]), Simulator(script=[])
    for index, expected_x_m in ((29, None), (60, -0.5), (120, 0), (150, None)):
        depth_mm, control_mm = simulator.frame(index).depth_mm, control.frame(index).depth_mm
        if expected_x_m is None:
            assert np.array_equal(depth_mm, control_mm)
            continue
        x, height, distance = unproject_to_room_m(depth_mm * (depth_mm != control_mm), Mount())
        assert np.median(x) == pytest.approx(expected_x_m, abs=0.06)
        assert np.percentile(height, 99) == pytest.approx(0.8, abs=0.03)
        assert np.median(distance) == pytest.approx(2.2, abs=0.03)
    assert simulator.person_mask(120).sum() < 0.7 * np.count_nonzero(figure_depth())

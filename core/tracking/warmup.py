"""Compiles the tracker's kernels ahead of time, so that no live frame waits for the compiler."""

from itertools import count

import numpy as np

from ..frame import Camera
from ..segmentation.background import BackgroundModel
from ..segmentation.features import SceneImages
from ..segmentation.instances import extract_person, find_slot_boxes, measure_body, split_component
from ..segmentation.noise_filter import NoiseFilter
from .coverage import DepthCoverage, repair_body
from .refinement import release_body
from .scene import Scene
from .tracks import Track


def compile_tracker_kernels() -> None:
    """Call every kernel once, including those that only touching people or dark clothes need."""
    camera, anchor = Camera.pinhole(64, 48), (0.0, -400.0, 2000.0)
    wall_mm = np.full((camera.height, camera.width), 3000, np.uint16)
    depth_mm = wall_mm.copy()
    depth_mm[12:, 26:38] = 2000
    scene = Scene(wall_mm, camera, 0, count(1))
    scene.update(wall_mm, 0)
    scene.update(depth_mm, 100)
    geometry, slots = scene.geometry, np.zeros(depth_mm.shape, np.uint8)
    split_component(depth_mm, scene.components.render_mask(1), {1: anchor}, geometry, slots)
    box = find_slot_boxes(slots)[1]
    measure_body(*extract_person(depth_mm, slots, 1, box, 2000.0, geometry), geometry)
    NoiseFilter().filter_frame(depth_mm, slots, 5.0)
    DepthCoverage().update(depth_mm, anchor, geometry, 0)
    repair_body(depth_mm, 0, 0, depth_mm, anchor, geometry)
    images = SceneImages(depth_mm, np.zeros_like(slots), wall_mm)
    release_body(BackgroundModel(depth_mm, 0, 0.0), images, geometry, Track.start(1, 1, anchor, 0))

"""Slow work that precedes the first frame: opening a source and compiling a model's kernels.

The engine's modules are imported here, on a background thread, so that the window appears first.
"""

import threading
from typing import TYPE_CHECKING

import numpy as np

from ... import devices
from ...core.frame import Frame
from ...devices.source import Source
from ...models.store import load_model
from .allocator import trim_heap
from .state import SourceRequest

if TYPE_CHECKING:
    from ...core.pipeline import Pipeline
    from ...models.model import Model

_WARMUP_TICKS = 24  # enough to track the synthetic person and to classify their movement
_warmup_lock = threading.Lock()  # two concurrent compilations only slow each other down


def open_requested_source(request: SourceRequest) -> Source:
    source = devices.factory.open_source(request.spec, request.options)
    if source.simulated and not source.live:
        next(source.frames())  # compiles the simulator's renderer
    return source


def load_and_warm_up_model(name: str) -> "Model":
    """Load a bundled model or a model file, and compile the kernels that it uses."""
    from ...core.precompilation import compile_tracker_concurrently

    trim_heap()
    with _warmup_lock:
        with compile_tracker_concurrently():
            model = load_model(name)  # its validation compiles the kernels of the features
        _warm_up_model(model)
    trim_heap()
    return model


def create_display_pipeline() -> "Pipeline":
    """Return a pipeline without engines, which keeps the colour history image for display."""
    from ...core.pipeline import Pipeline

    return Pipeline(colour=True)


def _warm_up_model(model: "Model") -> None:
    """Run the tracker and the model on a synthetic person who waves in an empty room."""
    from ...core.tracking.warmup import compile_tracker_kernels
    from ...models.checks import create_synthetic_clip

    compile_tracker_kernels()
    engine = model.create_engine()
    pipeline = create_display_pipeline()
    pipeline.set_engines(engine)
    for timed_observation in create_synthetic_clip(_WARMUP_TICKS):
        person = timed_observation.observation
        camera = person.camera
        row_offsets = np.arange(camera.height) - camera.cy
        floor_mm = 1000 * camera.fy / np.maximum(row_offsets, 1)
        depth_mm = np.tile(np.minimum(floor_mm, 4000)[:, None], camera.width).astype(np.uint16)
        height, width = person.depth_mm.shape
        region_mm = depth_mm[person.top :, person.left :][:height, :width]
        np.copyto(region_mm, person.depth_mm, where=person.depth_mm > 0)
        colour = np.full((*depth_mm.shape, 3), 128, np.uint8)
        pipeline.push(Frame(depth_mm, timed_observation.time_ms, camera, colour))
    pipeline.finish()
    engine.render_maps()

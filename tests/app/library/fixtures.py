"""A small library, and a low-resolution simulator that renders quickly."""

from itertools import count

import numpy as np

from depthact.app.library.annotation_editor import AnnotationEditor
from depthact.app.library.io.importer import import_paths
from depthact.app.library.library import Library
from depthact.core.frame import Camera, Frame
from depthact.devices.factory import open_source
from depthact.devices.sim import Simulator
from tests.app.fakes import save_clip


class SmallSimulator(Simulator):
    """Delivers every second frame, row and column, without colour."""

    camera = Camera.pinhole(320, 240)

    def __init__(self, seed=0, script=None):
        super().__init__(seed, colour=False, script=script)

    def frames(self, start=0):
        for index in count(0, 2):
            if self._is_closed:
                return
            frame = self.frame(index)
            yield Frame(np.ascontiguousarray(frame.depth_mm[::2, ::2]), frame.time_ms, self.camera)


def create_two_recording_library(directory):
    """Import a.mkv (Ann: a wave and a clap) and b.mkv (Bob: a wave), both at 30 fps."""
    save_clip(directory / "in" / "a.npy", 90)
    save_clip(directory / "in" / "b.npy", 60)
    manifest = directory / "in" / "manifest.csv"
    manifest.write_text(
        "path,label,subject,start,end\na.npy,wave,Ann,0.2,0.6\na.npy,clap,Ann,1,1.5\nb.npy,wave,Bob,,"
    )
    import_paths(Library(directory / "library"), [manifest])
    return Library(directory / "library")


def create_editor(library, file="a.mkv"):
    with open_source(library.get_recording_path(file)) as source:
        return AnnotationEditor(library, file, source.times_ms)


def read_accepted_clips(library):
    """Return the accepted clips as they are stored on disk."""
    clips = Library(library.directory).contents.accepted_clips
    return [(c.file, c.subject, c.label, c.annotation.start_ms, c.annotation.end_ms) for c in clips]


INITIAL_CLIPS = [
    ("a.mkv", "Ann", "wave", 200, 600),
    ("a.mkv", "Ann", "clap", 1000, 1500),
    ("b.mkv", "Bob", "wave", 0, 1967),
]

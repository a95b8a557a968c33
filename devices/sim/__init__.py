"""A simulated depth camera that observes figures in a furnished room, and its components."""

from .body_mesh import figure_depth
from .options import Actor, DarkClothing, Mount, Person, Step, WalkTo
from .props import Prop, Waypoint
from .raster import CAMERA
from .room import room_depth
from .script import ACTIONS, ALL_ACTIONS, HELD_POSES, WHOLE_BODY_ACTIONS
from .sensor import Sensor, Stereo, StructuredLight, TimeOfFlight, add_noise
from .simulator import Simulator
from .skeleton import Pose

__all__ = [
    "ACTIONS",
    "ALL_ACTIONS",
    "CAMERA",
    "HELD_POSES",
    "WHOLE_BODY_ACTIONS",
    "Actor",
    "DarkClothing",
    "Mount",
    "Person",
    "Pose",
    "Prop",
    "Sensor",
    "Simulator",
    "Step",
    "Stereo",
    "StructuredLight",
    "TimeOfFlight",
    "WalkTo",
    "Waypoint",
    "add_noise",
    "figure_depth",
    "room_depth",
]

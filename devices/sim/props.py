"""Objects that are put down, moved or removed while the simulator runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import inf

import numpy as np

from ...core.errors import DepthactError
from . import furniture
from .mesh import Mesh, build_box, build_rotation
from .options import check_choice, check_range

CARDBOARD = (188, 150, 104)
FURNITURE_BUILDERS: dict[str, Callable[[], Mesh]] = {
    "chair": furniture.build_chair,
    "table": furniture.build_table,
    "lamp": furniture.build_lamp,
    "sofa": lambda: furniture.build_sofa(np.random.default_rng(0)),
    "shelf": lambda: furniture.build_shelf(np.random.default_rng(0)),
}


@dataclass(frozen=True)
class Waypoint:
    """The position of the centre of a prop's base at the time `seconds`."""

    seconds: float
    x_m: float
    distance_m: float
    height_m: float = 0.0

    def __post_init__(self) -> None:
        check_range("seconds", self.seconds, 0, inf)
        check_range("x_m", self.x_m, -20, 20)
        check_range("distance_m", self.distance_m, 0, 6)
        check_range("height_m", self.height_m, 0, 2.7)


@dataclass(frozen=True)
class Prop:
    """A "box", "chair", "table", "lamp", "sofa" or "shelf".

    It appears at the first of `waypoints`, moves linearly between them, and stays at the last until
    `removal_seconds`. `size_m` is the (width, height, depth) of a box. `scale` resizes any kind.
    """

    kind: str
    waypoints: Sequence[Waypoint]
    size_m: tuple[float, float, float] = (0.6, 0.6, 0.4)
    turn_degrees: float = 0.0
    scale: float = 1.0
    removal_seconds: float = inf

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, ("box", *FURNITURE_BUILDERS))
        for length_m in self.size_m:
            check_range("size_m", length_m, 0.02, 6)
        check_range("turn_degrees", self.turn_degrees, -180, 180)
        check_range("scale", self.scale, 0.1, 3)
        times = [waypoint.seconds for waypoint in self.waypoints]
        if not times or any(later <= earlier for earlier, later in pairwise(times)):
            raise DepthactError(
                f"Simulator: waypoints has the times {times}. Use one or more increasing times."
            )
        check_range("removal_seconds", self.removal_seconds, times[0], inf)

    def build_mesh(self, seconds: float) -> Mesh | None:
        """Return the mesh in room coordinates, or None if the prop is absent at `seconds`."""
        if not self.waypoints[0].seconds <= seconds < self.removal_seconds:
            return None
        times = [waypoint.seconds for waypoint in self.waypoints]
        path = np.array([(point.x_m, point.height_m, point.distance_m) for point in self.waypoints])
        position = [np.interp(seconds, times, coordinates) for coordinates in path.T]
        mesh = _build_local_mesh(self.kind, tuple(self.size_m))
        scaled = mesh._replace(points=mesh.points * self.scale)
        return scaled.apply_transform(position, build_rotation(yaw=self.turn_degrees))


@lru_cache(maxsize=32)
def _build_local_mesh(kind: str, size_m: tuple[float, ...]) -> Mesh:
    return build_box((0, 0, 0), size_m, CARDBOARD) if kind == "box" else FURNITURE_BUILDERS[kind]()

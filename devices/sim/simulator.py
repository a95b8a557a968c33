"""The simulated camera."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ...core.clock import select_first_per_tick
from ...core.errors import DepthactError
from ...core.events import Span
from ...core.frame import Camera, Frame, Image
from ..source import Source
from .body_mesh import SHIRT, build_body_mesh
from .clothing import render_hole_mask
from .mesh import Mesh
from .options import (
    DEFAULT_MOUNT,
    DEFAULT_PERSON,
    MAX_STEP_SECONDS,
    Actor,
    Mount,
    Person,
    Script,
    check_range,
)
from .props import Prop
from .raster import CAMERA, ExactDepth, Patch, render_mesh
from .room import render_room_colour, room_depth
from .schedule import MotionSchedule
from .sensor import DEFAULT_SENSOR, Sensor, add_noise

NO_PERSON = -1
MAX_OTHERS = 15
SHADOW_SCALE = 4  # a soft shadow can be rendered at a quarter of the resolution
SHADOW_CAMERA = Camera.pinhole(CAMERA.width // SHADOW_SCALE, CAMERA.height // SHADOW_SCALE)
FLOOR_PROJECTION = np.array([[1, 0, 0], [0.2, 0, 0.25], [0, 0, 1]])  # along an overhead light
OTHER_SHIRTS = [(66, 132, 168), (96, 150, 92), (222, 184, 76), (138, 98, 160), (220, 220, 214)]


class _Layer(NamedTuple):
    """A rendered figure or prop. `is_visible` marks the pixels of `patch` that are not occluded."""

    person_index: int
    mesh: Mesh
    patch: Patch
    is_visible: NDArray[np.bool_]


class Simulator(Source):
    """An endless, unpaced source that renders figures in a furnished room through a sensor model.

    A frame depends only on the arguments and its index. `seed` varies the performance and the
    noise, and `room_seed` varies the room. `person` follows `script`, whose last state continues
    indefinitely, or performs every action in endless rounds if it is None. `person` has the person
    index 0, and `others` have the indices from 1. docs/simulator.md lists the script steps.
    """

    name = "Simulator"
    camera = CAMERA
    fps = 30.0
    simulated = True

    def __init__(
        self,
        seed: int = 0,
        *,
        colour: bool = True,
        script: Script | None = None,
        person: Person = DEFAULT_PERSON,
        mount: Mount = DEFAULT_MOUNT,
        room_seed: int = 0,
        sensor: Sensor = DEFAULT_SENSOR,
        others: Sequence[Actor] = (),
        props: Sequence[Prop] = (),
    ) -> None:
        check_range("seed", seed, 0, 2**64)
        check_range("room_seed", room_seed, 0, 2**64)
        check_range("the length of others", len(others), 0, MAX_OTHERS)
        if not isinstance(sensor, Sensor):
            raise DepthactError(
                f"Simulator: sensor is {sensor!r}. "
                "Use StructuredLight(), TimeOfFlight() or Stereo()."
            )
        self.seed, self.room_seed, self.mount, self.has_colour = seed, room_seed, mount, colour
        self.sensor, self.props = sensor, tuple(props)
        self.people = (person, *(actor.person for actor in others))
        other_seeds = np.random.SeedSequence(seed).generate_state(len(others)).tolist()
        self._person_seeds = [seed, *other_seeds]
        scripts = [script, *(actor.script for actor in others)]
        self._schedules = list(map(MotionSchedule, self._person_seeds, self.people, scripts))
        self._initial_schedule = self._schedules[0]
        self._is_closed = False

    def frames(self, start: int = 0) -> Iterator[Frame]:
        return self._iter_frames(count(start))

    def read_analysis_frames(self, start: int = 0) -> Iterator[Frame]:
        return self._iter_frames(select_first_per_tick(count(start), self._get_time_ms))

    def frame(self, index: int) -> Frame:
        """Render the frame `index`."""
        exact_mm, layers = self._render_layers(index, colour=self.has_colour)
        depth_mm = add_noise(exact_mm, index, seed=self.seed, sensor=self.sensor)
        for person_index, mesh, patch, is_visible in layers:
            if person_index != NO_PERSON and (clothing := self.people[person_index].dark_clothing):
                seed = self._person_seeds[person_index]
                is_hole = render_hole_mask(mesh, clothing, self.mount, index=index, seed=seed)
                depth_mm[patch.box][is_hole[patch.box] & is_visible] = 0
        image = self._composite_colour(layers) if self.has_colour else None
        return Frame(depth_mm, self._get_time_ms(index), CAMERA, image)

    def person_depth(self, index: int, person_index: int = 0) -> ExactDepth:
        """Return one person's exact depth in a frame: 480x640 mm, 0 where they are not visible."""
        self._check_person_index(person_index)
        depth_mm = np.zeros((CAMERA.height, CAMERA.width), np.float32)
        for layer in self._render_layers(index)[1]:
            if layer.person_index == person_index:
                depth_mm[layer.patch.box] = layer.patch.depth_mm * layer.is_visible
        return depth_mm

    def person_mask(self, index: int, person_index: int = 0) -> NDArray[np.bool_]:
        """Return the pixels that show one person in a frame, before sensor noise and holes."""
        return self.person_depth(index, person_index) > 0

    def render_person_indices(self, index: int) -> NDArray[np.int8]:
        """Return the index of the person that each pixel of a frame shows, or -1 for no person."""
        person_indices = np.full((CAMERA.height, CAMERA.width), NO_PERSON, np.int8)
        for layer in self._render_layers(index)[1]:
            person_indices[layer.patch.box][layer.is_visible] = layer.person_index
        return person_indices

    def truth(self, seconds: float, person_index: int = 0) -> list[Span]:
        """Return one person's actions that start before `seconds`, without rendering."""
        self._check_person_index(person_index)
        return self._schedules[person_index].get_ground_truth(seconds)

    def switch_script(self, seconds: float, script: Script | None) -> None:
        """Make person 0 rest until `seconds` and then follow `script`; None undoes this."""
        if script is None:
            self._schedules[0] = self._initial_schedule
            return
        full_step_count, remainder = divmod(seconds, MAX_STEP_SECONDS)
        steps = [*[MAX_STEP_SECONDS] * int(full_step_count), remainder, *script]
        seed = self.seed + round(1000 * seconds)
        self._schedules[0] = MotionSchedule(seed, self.people[0], steps)

    def close(self) -> None:
        self._is_closed = True

    def _check_person_index(self, person_index: int) -> None:
        check_range("person_index", person_index, 0, len(self.people) - 1)

    def _iter_frames(self, indices: Iterable[int]) -> Iterator[Frame]:
        for index in indices:
            if self._is_closed:
                return
            yield self.frame(index)

    def _get_time_ms(self, index: int) -> int:
        return round(1000 * index / self.fps)

    @cached_property
    def _room_colour(self) -> Image:
        return render_room_colour(self.mount, self.room_seed)

    def _iter_meshes(self, seconds: float) -> Iterator[tuple[int, Mesh]]:
        """Yield (person index or NO_PERSON, mesh) for each prop and figure that is present."""
        schedules = list(self._schedules)  # another thread may call switch_script
        for prop in (*self.props, *(chair for schedule in schedules for chair in schedule.chairs)):
            if mesh := prop.build_mesh(seconds):
                yield NO_PERSON, mesh
        for person_index, schedule in enumerate(schedules):
            if sample := schedule.sample_pose(seconds):
                yield person_index, _recolour_shirt(build_body_mesh(*sample), person_index)

    def _render_layers(
        self, index: int, *, colour: bool = False
    ) -> tuple[ExactDepth, list[_Layer]]:
        """Return the exact depth of the whole scene, and its figures and props."""
        depth_mm, layers = room_depth(self.mount, self.room_seed).copy(), []
        for person_index, mesh in self._iter_meshes(index / self.fps):
            patch = render_mesh(mesh, self.mount, colour=colour)
            is_nearer = (patch.depth_mm > 0) & (patch.depth_mm < depth_mm[patch.box])
            np.copyto(depth_mm[patch.box], patch.depth_mm, where=is_nearer)
            layers.append(_Layer(person_index, mesh, patch, is_nearer))
        for _, _, patch, is_visible in layers[:-1]:  # later layers may occlude these
            is_visible &= patch.depth_mm == depth_mm[patch.box]
        return depth_mm, layers

    def _composite_colour(self, layers: Sequence[_Layer]) -> Image:
        image = self._room_colour.copy()
        for layer in layers:
            _draw_shadow(image, layer.mesh, self.mount)
        for layer in layers:
            _paste_antialiased(image[layer.patch.box], layer.patch.colour, layer.is_visible)
        return image


def _recolour_shirt(body: Mesh, person_index: int) -> Mesh:
    if person_index == 0:
        return body
    shirt = OTHER_SHIRTS[(person_index - 1) % len(OTHER_SHIRTS)]
    is_shirt = (body.colours == SHIRT).all(1, keepdims=True)
    return body._replace(colours=np.where(is_shirt, shirt, body.colours))


def _draw_shadow(image: Image, mesh: Mesh, mount: Mount) -> None:
    """Darken `image` in place where `mesh` casts a shadow on the floor."""
    projected = mesh._replace(points=mesh.points @ FLOOR_PROJECTION)
    patch = render_mesh(projected, mount, SHADOW_CAMERA)
    brightness = cv2.blur(np.where(patch.depth_mm > 0, 185, 255).astype(np.uint8), (3, 3))
    brightness = cv2.resize(brightness, None, fx=SHADOW_SCALE, fy=SHADOW_SCALE)
    box = tuple(slice(SHADOW_SCALE * axis.start, SHADOW_SCALE * axis.stop) for axis in patch.box)
    image[box] = cv2.multiply(image[box], cv2.merge([brightness] * 3), scale=1 / 255)


def _paste_antialiased(image: Image, foreground: Image, is_visible: NDArray[np.bool_]) -> None:
    """Copy the visible pixels of `foreground` into `image`, with a slight lens blur."""
    mask = is_visible.view(np.uint8)
    pasted = cv2.copyTo(foreground, mask, image.copy())
    dilated_mask = cv2.dilate(mask, np.ones((3, 3), np.uint8))
    image[:] = cv2.copyTo(cv2.GaussianBlur(pasted, (3, 3), 0.6), dilated_mask, pasted)

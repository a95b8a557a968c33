"""Random furniture, curtains, coats, plants and pets: the negative examples."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from .canvas import Array, Canvas, create_capsule, create_rotation, transform_spheres


class ObjectBuilder:
    """Draws random objects that stand on `position`, turned by `yaw` degrees, with `label`."""

    def __init__(
        self, canvas: Canvas, rng: Generator, position: Array, yaw: float, label: int
    ) -> None:
        self._canvas, self._rng, self._position, self._label = canvas, rng, position, label
        self._rotation = create_rotation(yaw)
        self._uniform = rng.uniform

    def draw_random(self) -> None:
        choices = [
            *[self.draw_chair, self._draw_crate, self._draw_coat_stand, self._draw_heap] * 2,
            *[self.draw_sofa, self.draw_table, self._draw_shelf, self._draw_lamp],
            *[self._draw_plant, self._draw_curtain, self._draw_pet, self._draw_door],
        ]
        choices[self._rng.integers(len(choices))]()

    def draw_chair(self) -> None:
        width, seat_mm, top = self._uniform((380, 380, 750), (600, 480, 1200))
        self._draw_box((0, seat_mm - 60, 0), (width, 60, width))
        self._draw_legs(width, width, seat_mm)
        bottom = self._uniform(seat_mm, seat_mm + 250)
        if self._rng.random() < 0.5:
            self._draw_box((0, bottom, width / 2), (width, top - bottom, self._uniform(30, 120)))
        else:  # a rounded back, or a jacket over it
            for x in np.linspace(-0.4, 0.4, 7) * width:
                end = (x, top - 60 - self._uniform(1, 2) * x * x / 400, width / 2)
                self._draw_capsule((x, bottom, width / 2 - abs(x) / 4), end, 60, 60)
        if self._rng.random() < 0.25:  # a headrest
            self._draw_capsule((-70, top + 70, width / 2), (70, top + 70, width / 2), 70, 70)

    def draw_sofa(self) -> None:
        width, seat_mm, top = self._uniform((800, 340, 700), (2200, 450, 1000))
        x = self._uniform(-1, 1) * (width / 2 - 400)
        self._draw_box((x, 50, self._uniform(-50, 120)), (width, seat_mm - 50, 750))
        self._draw_box((x, 50, 300), (width, top - 50, 250))
        for side in (-1, 1):
            self._draw_box((x + side * width / 2, 50, 0), (180, seat_mm + 150, 800))
            centre = np.array([x + side * self._uniform(0, width / 2), seat_mm + 200, 150])
            self._draw_capsule(centre, centre + self._rng.normal(0, 80, 3), 150, 130)

    def draw_table(self) -> None:
        width, length, height = self._uniform((600, 500, 420), (1800, 900, 800))
        self._draw_box((0, height, 0), (width, 40, length))
        self._draw_legs(width, length, height)
        for _ in range(self._rng.integers(4)):
            base = (self._uniform(-0.4, 0.4) * width, height + self._uniform(0, 150), 0)
            self._draw_box(base, self._uniform((100, 100, 40), (550, 450, 300)))

    def _draw_crate(self) -> None:
        height = 0.0
        for level in range(self._rng.integers(1, 4)):
            size = self._uniform((250, 200, 200), (900, 950, 600)) * 0.7**level
            self._draw_box((self._uniform(-80, 80), height, 0), size)
            height += size[1]

    def _draw_door(self) -> None:
        self._draw_box((0, 0, 0), self._uniform((300, 1200, 30), (1000, 2300, 400)))

    def _draw_shelf(self) -> None:
        width, height = self._uniform((400, 900), (1300, 2100))
        for side in (-1, 1):
            self._draw_box((side * width / 2, 0, 0), (30, height, 320))
        for y in np.linspace(50, height, 5):
            self._draw_box((0, y, 0), (width, 30, 320))
            self._draw_box((self._uniform(-0.3, 0.3) * width, y, 0), self._uniform(100, 330, 3))

    def _draw_lamp(self) -> None:
        height, radius = self._uniform((900, 70), (1900, 220))
        self._draw_capsule((0, 0, 0), (0, height, 0), 20, 20)
        top = (0, height + self._uniform(0, 200), 0)
        self._draw_capsule((0, height, 0), top, radius, radius * self._uniform(0.5, 1))

    def _draw_coat_stand(self) -> None:
        height = self._uniform(1300, 1900)
        self._draw_capsule((0, 0, 0), (0, height + self._uniform(0, 150), 0), 22, 22)
        for _ in range(self._rng.integers(2, 7)):
            top = self._rng.normal((0, height - 120, 0), 55)
            bottom = top * (2.5, 1, 2) - (0, self._uniform(500, 1100), 0)
            self._draw_capsule(top, bottom, self._uniform(35, 80), self._uniform(70, 150))

    def _draw_heap(self) -> None:
        size = self._uniform((80, 200, 80), (400, 1300, 300))
        for _ in range(self._rng.integers(2, 8)):
            start, end = self._uniform((-1, 0, -1), 1, (2, 3)) * size
            self._draw_capsule(start * (1, 0.3, 1), end, *self._uniform(70, 260, 2))

    def _draw_plant(self) -> None:
        height = self._uniform(300, 1400)
        self._draw_capsule((0, 150, 0), (0, 300, 0), 130, 160)
        for _ in range(self._rng.integers(8, 25)):
            tip = self._rng.normal((0, height + 250, 0), 220)
            self._draw_capsule((0, self._uniform(300, height), 0), tip, 20, self._uniform(20, 70))

    def _draw_curtain(self) -> None:
        width, height, bottom, gather = self._uniform((250, 1700, 0, 0.4), (1200, 2600, 800, 1.2))
        for x in np.arange(-width / 2, width / 2, 80):
            end = (x * gather, bottom, self._rng.normal(0, 90))
            self._draw_capsule((x, height, self._rng.normal(0, 25)), end, 55, 65)

    def _draw_pet(self) -> None:
        height, length = self._uniform((200, 150), (550, 350))
        radius = 0.28 * height
        self._draw_capsule((-length, height, 0), (length, height, 0), radius, radius)
        self._draw_capsule((length, height, 0), (1.4 * length, 1.4 * height, 0), 70, 60)
        self._draw_legs(2 * length, radius, height)

    def _draw_legs(self, width: float, length: float, height: float) -> None:
        for x in (-0.45 * width, 0.45 * width):
            for z in (-0.45 * length, 0.45 * length):
                self._draw_capsule((x, 0, z), (x, height - 20, z), 24, 24)

    def _draw_box(self, base: ArrayLike, size: ArrayLike) -> None:
        centre = self._rotation @ (base + np.multiply(size, (0, 0.5, 0))) + self._position
        self._canvas.draw_box(centre, size, self._rotation, self._label)

    def _draw_capsule(self, start: ArrayLike, end: ArrayLike, *radii: float) -> None:
        spheres = transform_spheres(
            create_capsule(start, end, *radii), self._rotation, self._position
        )
        self._canvas.draw_spheres(spheres, self._label)

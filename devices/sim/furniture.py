"""Furniture meshes, in metres. Each has its base at the origin and faces the camera."""

from itertools import product

import numpy as np
from numpy.random import Generator

from .mesh import Mesh, Rgb, build_box, build_ellipsoid, build_loft, build_rotation, join_meshes

WALNUT, BIRCH, STEEL, PAPER = (112, 78, 54), (214, 188, 148), (52, 54, 58), (244, 240, 230)
LAMPSHADE = (290, 268, 212)  # above 255, so that it appears lit after shading
FABRICS = [(104, 122, 132), (128, 134, 112), (142, 132, 126)]
ACCENTS = [(214, 164, 72), (176, 88, 70), (62, 104, 126), (226, 218, 200), (92, 128, 102)]


def build_sofa(rng: Generator) -> Mesh:
    fabric = FABRICS[rng.integers(len(FABRICS))]
    parts = [
        *_build_legs(0.85, 0.34, 0.13, WALNUT),
        build_box((0, 0.12, 0), (1.8, 0.18, 0.82), fabric, 0.03),
        build_box((0, 0.2, 0.34), (1.8, 0.6, 0.16), fabric, 0.05),
    ]
    for side in (-1, 1):
        cushion = build_box((0, 0, 0), (0.38, 0.36, 0.13), _sample_accent_colour(rng), 0.06)
        parts += [
            build_box((side * 0.88, 0.12, 0), (0.18, 0.5, 0.86), fabric, 0.06),
            build_box((side * 0.395, 0.3, -0.06), (0.78, 0.16, 0.74), fabric, 0.06),
            build_box((side * 0.395, 0.45, 0.22), (0.78, 0.44, 0.2), fabric, 0.08),
            cushion.apply_transform(
                (side * 0.56, 0.45, -0.04), build_rotation(20, side * 6, side * 20)
            ),
        ]
    return join_meshes(parts)


def build_lamp() -> Mesh:
    stand = [(0, 0.14, 0.14, 0), (0.02, 0.14, 0.14, 0), (0.04, 0.013, 0.013, 0)]
    stand += [(0.1, 0.013, 0.013, 0), (1.5, 0.013, 0.013, 0)]
    shade = [(1.42, 0.21, 0.21, 0), (1.72, 0.13, 0.13, 0)]
    return join_meshes([build_loft(stand, STEEL), build_loft(shade, LAMPSHADE, 20)])


def build_shelf(rng: Generator) -> Mesh:
    parts = [build_box((x, 0, 0), (0.03, 1.85, 0.32), BIRCH) for x in (-0.42, 0.42)]
    parts.append(build_box((0, 0, 0.15), (0.84, 1.85, 0.02), (150, 128, 98)))
    heights = np.linspace(0.05, 1.82, 6)
    parts += [build_box((0, y, 0), (0.84, 0.03, 0.32), BIRCH) for y in heights]
    for y in heights[:-1]:
        widths = rng.uniform(0.035, 0.07, rng.integers(5, 11))
        side = rng.choice([-1, 1])
        for width, x in zip(widths, widths.cumsum() - widths / 2 - 0.4, strict=True):
            size = (width, rng.uniform(0.19, 0.28), 0.2)
            parts.append(build_box((side * x, y + 0.03, -0.02), size, _sample_accent_colour(rng)))
    return join_meshes(parts)


def build_table() -> Mesh:
    """Return a table with a potted plant on it."""
    pot = build_loft([(0.74, 0.07, 0.07, 0), (0.9, 0.1, 0.1, 0)], PAPER)
    parts = [
        *_build_legs(0.37, 0.28, 0.71, WALNUT),
        build_box((0, 0.7, 0), (0.88, 0.04, 0.7), WALNUT),
        pot,
    ]
    for i in range(14):
        leaf = build_ellipsoid((0, 0.25 - 0.006 * i, 0), (0.04, 0.22, 0.008), (66, 112 + 3 * i, 70))
        parts.append(
            leaf.apply_transform((0, 0.86, 0), build_rotation(pitch=6 + 3.5 * i, yaw=137.5 * i))
        )
    return join_meshes(parts)


def build_chair() -> Mesh:
    posts = [build_box((x, 0.45, 0.18), (0.04, 0.43, 0.04), BIRCH) for x in (-0.18, 0.18)]
    rails = [build_box((0, y, 0.18), (0.38, 0.09, 0.025), BIRCH) for y in (0.62, 0.78)]
    seat = build_box((0, 0.43, 0), (0.44, 0.045, 0.44), BIRCH, 0.02)
    return join_meshes([*_build_legs(0.18, 0.18, 0.44, BIRCH), seat, *posts, *rails])


def build_wall_art(rng: Generator) -> Mesh:
    """Return a framed print at eye level above the origin."""
    first, second = (ACCENTS[i] for i in rng.permutation([0, 1, 2, 4])[:2])
    frame = build_box((0, 1.25, 0), (0.52, 0.68, 0.03), STEEL)
    paper = build_box((0, 1.27, -0.008), (0.48, 0.64, 0.02), PAPER)
    land = build_box((0, 1.34, -0.011), (0.36, rng.uniform(0.14, 0.26), 0.02), first)
    sun = build_ellipsoid((rng.uniform(-0.08, 0.08), 1.72, -0.02), (0.08, 0.08, 0.002), second, 18)
    return join_meshes([frame, paper, land, sun])


def _build_legs(x: float, z: float, height: float, colour: Rgb) -> list[Mesh]:
    return [
        build_box((i, 0, k), (0.04, height, 0.04), colour) for i, k in product((-x, x), (-z, z))
    ]


def _sample_accent_colour(rng: Generator) -> Rgb:
    return ACCENTS[rng.integers(len(ACCENTS))]

"""Coloured triangle meshes, and the primitives that the room and the body are built from."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Rgb = tuple[int, int, int]

TILE_SIZE_M = 0.09  # small enough for per-vertex colours to show soft shadows


class Mesh(NamedTuple):
    """`points`, `normals` and `colours` are (vertices, 3); `triangles` holds vertex indices."""

    points: Floats
    normals: Floats
    colours: Floats
    triangles: NDArray[np.int64]

    def apply_transform(self, offset: ArrayLike, matrix: Floats | None = None) -> "Mesh":
        """Return a copy rotated or reflected about the origin by `matrix`, then translated."""
        transposed = np.eye(3) if matrix is None else matrix.T
        points = self.points @ transposed + np.asarray(offset)
        return self._replace(points=points, normals=self.normals @ transposed)


def build_rotation(pitch: float = 0, roll: float = 0, yaw: float = 0) -> Floats:
    """Return a 3x3 rotation matrix from angles in degrees.

    `pitch` rotates y towards z, then `roll` rotates y towards x, then `yaw` rotates z towards x.
    """
    angles = np.radians([pitch, roll, yaw])
    cos_pitch, cos_roll, cos_yaw = np.cos(angles).tolist()
    sin_pitch, sin_roll, sin_yaw = np.sin(angles).tolist()
    about_x = np.array([[1, 0, 0], [0, cos_pitch, -sin_pitch], [0, sin_pitch, cos_pitch]])
    about_z = np.array([[cos_roll, sin_roll, 0], [-sin_roll, cos_roll, 0], [0, 0, 1]])
    about_y = np.array([[cos_yaw, 0, sin_yaw], [0, 1, 0], [-sin_yaw, 0, cos_yaw]])
    return about_y @ about_z @ about_x


def normalize_vectors(vectors: Floats) -> Floats:
    """Scale the last axis to unit length. A zero vector stays zero."""
    return vectors / (np.sqrt((vectors * vectors).sum(-1, keepdims=True)) + 1e-12)


def join_meshes(meshes: Iterable[Mesh]) -> Mesh:
    """Concatenate `meshes`, preserving their vertex order."""
    points, normals, colours, triangles = zip(*meshes, strict=True)
    offsets = np.cumsum([0, *map(len, points[:-1])])
    reindexed = [indices + offset for indices, offset in zip(triangles, offsets, strict=True)]
    return Mesh(np.vstack(points), np.vstack(normals), np.vstack(colours), np.vstack(reindexed))


def build_grid_mesh(points: Floats, normals: ArrayLike, colour: ArrayLike) -> Mesh:
    """Triangulate a (rows, columns, 3) grid of `points`."""
    index = np.arange(points.size // 3).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    triangles = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    normals, colours = (np.full(points.shape, x, float).reshape(-1, 3) for x in (normals, colour))
    return Mesh(points.reshape(-1, 3), normals, colours, triangles)


def build_rectangle(
    corner: ArrayLike, first_edge: ArrayLike, second_edge: ArrayLike, colour: ArrayLike
) -> Mesh:
    """Return a tiled rectangle whose normal is the cross product of its two edge vectors."""
    edges = np.array([first_edge, second_edge], float)
    u, v = (np.linspace(0, edge, 2 + int(np.linalg.norm(edge) / TILE_SIZE_M)) for edge in edges)
    normal = normalize_vectors(np.cross(*edges))
    return build_grid_mesh(u[:, None] + v + np.asarray(corner), normal, colour)


def build_loft(rings: Sequence[Sequence[float]] | Floats, colour: Rgb, sides: int = 12) -> Mesh:
    """Return a smooth tube through elliptical `rings` of increasing y.

    Each ring is (y, x radius, z radius, z of the centre). `sides` is the segment count of a ring.
    """
    y, radius_x, radius_z, z = np.array(rings, float).T[..., None]
    angle = np.linspace(0, 2 * np.pi, sides + 1)
    sin, cos = np.sin(angle), np.cos(angle)
    points = np.stack([radius_x * sin, y + 0 * sin, z + radius_z * cos], -1)
    tangents = np.stack([(radius_x + 1e-6) * cos, 0 * y * sin, -(radius_z + 1e-6) * sin], -1)
    normals = normalize_vectors(np.cross(tangents, np.gradient(points, axis=0)))
    return build_grid_mesh(points, normals, colour)


def build_ellipsoid(centre: ArrayLike, radii: Sequence[float], colour: Rgb, sides: int = 8) -> Mesh:
    angle = np.linspace(0, np.pi, sides * 2 // 3 + 1)
    x, y, z = radii
    rings = np.stack([-y * np.cos(angle), x * np.sin(angle), z * np.sin(angle), 0 * angle], -1)
    return build_loft(rings, colour, sides).apply_transform(centre)


def build_box(
    base: Sequence[float], size: Sequence[float], colour: Rgb, radius: float = 0.008
) -> Mesh:
    """Return a box whose bottom face is centred on `base`, with edges rounded by `radius`."""
    half_size = np.maximum(np.array(size) / 2 - radius, 1e-4)
    coordinates = [np.array([-half - radius, -half, half, half + radius]) for half in half_size]
    faces = []
    for axis in range(3):
        for end in (0, -1):
            face = [values[[end]] if i == axis else values for i, values in enumerate(coordinates)]
            grid = np.stack(np.meshgrid(*face, indexing="ij"), -1).squeeze(axis)
            inner = grid.clip(-half_size, half_size)
            normals = normalize_vectors(grid - inner)
            faces.append(build_grid_mesh(inner + radius * normals, normals, colour))
    return join_meshes(faces).apply_transform((base[0], base[1] + size[1] / 2, base[2]))

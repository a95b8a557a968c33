"""A z-buffer rasteriser, which renders meshes to depth and colour images."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.frame import Camera, Image
from ...core.jit import jit_kernel
from .mesh import Floats, Mesh, build_rotation
from .options import Mount

ExactDepth = NDArray[np.float32]
"""Noise-free millimetres along the optical axis, (rows, columns); 0 where there is no surface."""

CAMERA = Camera.pinhole(640, 480)
NEAR_PLANE_M = 0.2  # triangles that cross it are culled, which is simpler than clipping them
LIGHT_DIRECTION = np.array([-0.48, 0.6, -0.64])  # towards a window behind the camera, on its left


class Patch(NamedTuple):
    """The image region that a mesh covers: `image[patch.box]` has the shape of the arrays."""

    box: tuple[slice, slice]
    depth_mm: ExactDepth
    colour: Image


def shade_vertices(mesh: Mesh) -> Floats:
    """Return the vertex colours under ambient and directional light."""
    diffuse = np.maximum(mesh.normals @ LIGHT_DIRECTION + 0.15, 0)
    return mesh.colours * (0.56 + 0.08 * mesh.normals[:, 1] + 0.46 * diffuse)[:, None]


def render_mesh(
    mesh: Mesh, mount: Mount, camera: Camera = CAMERA, *, colour: bool = False
) -> Patch:
    """Render a mesh in room coordinates. If `colour` is false, `Patch.colour` is black."""
    colours = np.minimum(shade_vertices(mesh), 255) if colour else np.empty((0, 3))
    return render_attributes(mesh, colours, mount, camera)


def render_attributes(mesh: Mesh, attributes: Floats, mount: Mount, camera: Camera) -> Patch:
    """Render `mesh`, and interpolate the (vertices, 3) `attributes`, 0-255, into `Patch.colour`."""
    camera_position = np.array([0, mount.height_m, 0])
    x, y, z = build_rotation(pitch=-mount.tilt_degrees) @ (mesh.points - camera_position).T
    inverse_z = np.where(z > NEAR_PLANE_M, 1 / np.maximum(z, NEAR_PLANE_M), 0)
    u, v = camera.cx + camera.fx * x * inverse_z, camera.cy - camera.fy * y * inverse_z
    rows, columns = _compute_extent(v, camera.height), _compute_extent(u, camera.width)
    shape = (rows.stop - rows.start, columns.stop - columns.start)
    z_buffer, image = np.zeros(shape, np.float32), np.zeros((*shape, 3), np.uint8)
    _rasterize_triangles(
        u - columns.start, v - rows.start, inverse_z, attributes, mesh.triangles, z_buffer, image
    )
    depth_mm = np.divide(1000, z_buffer, out=z_buffer, where=z_buffer > 0)
    return Patch((rows, columns), depth_mm, image)


def to_full_depth(patch: Patch, camera: Camera = CAMERA) -> ExactDepth:
    """Return the patch's depth as a full image of the `camera` that rendered it."""
    depth_mm = np.zeros((camera.height, camera.width), np.float32)
    depth_mm[patch.box] = patch.depth_mm
    return depth_mm


def _compute_extent(coordinates: Floats, size: int) -> slice:
    """Return a non-empty slice that covers `coordinates`, with a margin for antialiasing."""
    start = min(max(int(coordinates.min()) - 2, 0), size - 1)
    return slice(start, max(min(int(coordinates.max()) + 3, size), start + 1))


@jit_kernel
def _rasterize_triangles(
    u: Floats,
    v: Floats,
    inverse_z: Floats,
    attributes: Floats,
    triangles: NDArray[np.int64],
    z_buffer: NDArray[np.float32],
    image: Image,
) -> None:
    """`z_buffer` holds 1 / z, which unlike z is linear across a projected triangle."""
    row_count, column_count = z_buffer.shape
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        bu, bv, cu, cv = u[b] - u[a], v[b] - v[a], u[c] - u[a], v[c] - v[a]
        area = bu * cv - bv * cu
        if abs(area) < 1e-9 or inverse_z[a] * inverse_z[b] * inverse_z[c] == 0:
            continue
        left, right = int(min(u[a], u[b], u[c]) + 1), int(max(u[a], u[b], u[c]) + 1)
        top, bottom = int(min(v[a], v[b], v[c]) + 1), int(max(v[a], v[b], v[c]) + 1)
        for row in range(max(top, 0), min(bottom, row_count)):
            for column in range(max(left, 0), min(right, column_count)):
                du, dv = column - u[a], row - v[a]
                # The barycentric weights of the vertices a, b and c.
                wb, wc = (du * cv - dv * cu) / area, (bu * dv - bv * du) / area
                wa = 1 - wb - wc
                if wa < -1e-9 or wb < -1e-9 or wc < -1e-9:
                    continue
                pixel_inverse_z = wa * inverse_z[a] + wb * inverse_z[b] + wc * inverse_z[c]
                if pixel_inverse_z > z_buffer[row, column]:
                    z_buffer[row, column] = pixel_inverse_z
                    for k in range(3 if len(attributes) else 0):
                        value = (
                            wa * attributes[a, k] + wb * attributes[b, k] + wc * attributes[c, k]
                        )
                        image[row, column, k] = int(value)

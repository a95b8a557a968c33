"""The mesh of a clothed adult, posed by linear blend skinning."""

from functools import cache

import numpy as np

from . import skeleton
from .mesh import Floats, Mesh, Rgb, build_ellipsoid, build_loft, build_rotation, join_meshes
from .options import DEFAULT_MOUNT, DEFAULT_PERSON, Mount, Person
from .raster import ExactDepth, render_mesh, to_full_depth
from .skeleton import (
    BONE_COUNT,
    CHEST,
    HEAD,
    LIMB_BONES,
    PELVIS,
    PELVIS_Y,
    REST_POSE,
    WAIST_Y,
    Pose,
)

SKIN, HAIR, LIPS = (214, 164, 132), (62, 44, 36), (172, 108, 96)
SHIRT, JEANS, SHOES = (206, 92, 62), (56, 74, 108), (232, 230, 224)

# Loft rings from the bottom up, in metres: (height, half width, half depth, forward offset).
HIP_RINGS = [
    (0.8, 0.02, 0.03, 0),
    (0.84, 0.13, 0.085, -0.005),
    (0.9, 0.172, 0.112, -0.012),
    (0.96, 0.168, 0.11, -0.008),
    (1.02, 0.15, 0.098, 0),
]
TORSO_RINGS = [
    (0.92, 0.19, 0.128, -0.005),
    (1.0, 0.184, 0.126, 0),
    (1.06, 0.176, 0.123, 0.005),
    (1.13, 0.172, 0.122, 0.008),
    (1.21, 0.175, 0.124, 0.01),
    (1.29, 0.181, 0.126, 0.01),
    (1.36, 0.185, 0.116, 0.004),
    (1.42, 0.196, 0.09, -0.004),
    (1.455, 0.178, 0.07, -0.01),
    (1.48, 0.115, 0.062, -0.012),
    (1.505, 0.055, 0.05, -0.012),
]
SKULL_RINGS = [
    (0.0, 0.005, 0.005, 0.06),
    (0.01, 0.034, 0.034, 0.054),
    (0.04, 0.059, 0.07, 0.028),
    (0.08, 0.071, 0.088, 0.014),
    (0.125, 0.076, 0.094, 0.008),
    (0.17, 0.072, 0.09, 0.006),
    (0.2, 0.054, 0.07, 0.004),
    (0.218, 0.001, 0.001, 0),
]
_COARSE_CELL_M = 0.04  # a larger cell would collapse the forearms


def figure_depth(
    pose: Pose = REST_POSE, person: Person = DEFAULT_PERSON, mount: Mount = DEFAULT_MOUNT
) -> ExactDepth:
    """Return the exact depth of a figure without the room: 480x640 mm, 0 outside the figure."""
    return to_full_depth(render_mesh(build_body_mesh(pose, person), mount))


def build_body_mesh(pose: Pose, person: Person) -> Mesh:
    """Return the mesh of `person` in `pose`, in room coordinates."""
    return skin_body_mesh(skeleton.compute_bone_transforms(pose), person)


def skin_body_mesh(bone_transforms: Floats, person: Person) -> Mesh:
    """Return the mesh in room coordinates, given (BONE_COUNT, 3, 4) bone transforms."""
    mesh, weighted_points, weighted_normals = _build_skinned_body()
    matrix = _build_skinning_matrix(bone_transforms, person)
    # A quarter of the product is too small to start BLAS threads, which spin between frames.
    points, normals = (
        np.vstack([quarter @ matrix for quarter in np.array_split(weighted, 4)])
        for weighted in (weighted_points, weighted_normals)
    )
    return mesh._replace(points=_place_points(points, person), normals=normals)


def skin_coarse_mesh(bone_transforms: Floats, person: Person) -> Mesh:
    """Return a mesh with fewer vertices, for rendering depth quickly. Its normals are unposed."""
    mesh, weighted_points = _build_coarse_body()
    points = weighted_points @ _build_skinning_matrix(bone_transforms, person)
    return mesh._replace(points=_place_points(points, person))


def _build_skinning_matrix(bone_transforms: Floats, person: Person) -> Floats:
    room_transforms = build_rotation(yaw=180 + person.turn_degrees) @ bone_transforms
    return room_transforms.transpose(0, 2, 1).reshape(-1, 3).astype(np.float32)


def _place_points(points: Floats, person: Person) -> Floats:
    scale = np.float64(person.stature_m / skeleton.STATURE_M)
    return points * scale + (person.x_m, 0, person.distance_m)


@cache
def _build_coarse_body() -> tuple[Mesh, Floats]:
    """Simplify by vertex clustering: each bone keeps its outermost vertex in each grid cell."""
    mesh, weighted_points, _ = _build_skinned_body()
    bones = weighted_points[:, 3::4].argmax(axis=1)
    order = np.argsort(-np.hypot(mesh.points[:, 0], mesh.points[:, 2]), kind="stable")
    cells = np.column_stack([bones, np.rint(mesh.points / _COARSE_CELL_M)])[order]
    _, firsts, clusters = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    kept = order[firsts]
    triangles = np.sort(clusters.ravel()[np.argsort(order)][mesh.triangles], axis=1)
    triangles = np.unique(triangles[(np.diff(triangles, axis=1) > 0).all(axis=1)], axis=0)
    coarse = Mesh(mesh.points[kept], mesh.normals[kept], mesh.colours[kept], triangles)
    return coarse, weighted_points[kept]


@cache
def build_trunk_mesh() -> Mesh:
    """Return the unposed hips, torso and neck, which are the first vertices of a body mesh."""
    neck = build_loft(
        [(1.47, 0.058, 0.058, 0), (1.52, 0.05, 0.052, 0), (1.58, 0.05, 0.05, 0)], SKIN
    )
    return join_meshes([build_loft(HIP_RINGS, JEANS, 20), build_loft(TORSO_RINGS, SHIRT, 20), neck])


@cache
def _build_skinned_body() -> tuple[Mesh, Floats, Floats]:
    """Return the mesh, and its points and normals arranged so that skinning is a matrix product."""
    trunk, limbs = build_trunk_mesh(), _build_limbs()
    rigid_parts = [_build_head(), *(limbs[name] for name in 2 * LIMB_BONES)]
    mesh = join_meshes([trunk, *rigid_parts])

    weights = np.zeros((len(mesh.points), BONE_COUNT))
    trunk_vertex_count = len(trunk.points)
    weights[:trunk_vertex_count, CHEST] = np.interp(trunk.points[:, 1], (0.98, 1.25), (0, 1))
    weights[:trunk_vertex_count, PELVIS] = 1 - weights[:trunk_vertex_count, CHEST]
    bone_indices = np.repeat(range(HEAD, BONE_COUNT), [len(part.points) for part in rigid_parts])
    weights[range(trunk_vertex_count, len(weights)), bone_indices] = 1
    origins = np.zeros((BONE_COUNT, 3))
    origins[[PELVIS, CHEST], 1] = PELVIS_Y, WAIST_Y

    def expand_by_bone(vectors: Floats, homogeneous_w: float) -> Floats:
        padded = np.pad(vectors, [(0, 0), (0, 0), (0, 1)], constant_values=homogeneous_w)
        return (weights[..., None] * padded).reshape(len(weights), -1).astype(np.float32)

    return (
        mesh,
        expand_by_bone(mesh.points[:, None] - origins, 1),
        expand_by_bone(mesh.normals[:, None], 0),
    )


def _build_head() -> Mesh:
    hair = build_ellipsoid((0, 0, 0), (0.083, 0.074, 0.103), HAIR, 14)
    parts = [
        build_loft(SKULL_RINGS, SKIN, 16),
        hair.apply_transform((0, 0.154, -0.004), build_rotation(pitch=-32)),
        build_ellipsoid((0, 0.088, 0.099), (0.013, 0.024, 0.018), SKIN, 6),
        build_ellipsoid((0, 0.048, 0.096), (0.022, 0.005, 0.006), LIPS, 6),
    ]
    for side in (-1, 1):
        parts += [
            build_ellipsoid((side * 0.076, 0.1, 0.004), (0.008, 0.027, 0.016), SKIN, 6),
            build_ellipsoid((side * 0.03, 0.115, 0.092), (0.01, 0.006, 0.006), HAIR, 6),
            build_ellipsoid((side * 0.031, 0.135, 0.091), (0.017, 0.003, 0.007), HAIR, 6),
        ]
    return join_meshes(parts)


def _build_limbs() -> dict[str, Mesh]:
    """Return the mesh of each of LIMB_BONES, in that bone's coordinates."""
    palm = [(-0.106, 0.001, 0.03, 0), (-0.092, 0.017, 0.046, 0), (-0.045, 0.022, 0.045, 0)]
    fingers = [(-0.057, 0.001, 0.03, 0), (-0.046, 0.013, 0.042, 0), (0, 0.016, 0.045, 0)]
    tips = [(-0.046, 0.001, 0.016, 0.003), (-0.034, 0.011, 0.034, 0.002), (0, 0.013, 0.042, 0)]
    shoe = [(-0.08, 0.046, 0.132, 0.06), (-0.058, 0.05, 0.137, 0.06), (-0.035, 0.046, 0.118, 0.047)]
    shoe += [(-0.01, 0.04, 0.07, 0.008), (0.03, 0.035, 0.045, 0)]
    sleeve = _build_capsule(skeleton.FOREARM - 0.05, [0.053, 0.053, 0.047, 0.037], SHIRT)
    return {
        "upper_arm": _build_capsule(skeleton.UPPER_ARM, [0.06, 0.062, 0.059, 0.053], SHIRT),
        "forearm": join_meshes(
            [sleeve, _build_capsule(skeleton.FOREARM, [0.03, 0.03, 0.03, 0.026], SKIN)]
        ),
        "palm": build_loft([*palm, (0, 0.026, 0.028, 0)], SKIN, 8),
        "fingers": build_loft(fingers, SKIN, 8),
        "tips": build_loft(tips, SKIN, 8),
        "thumb": build_ellipsoid((-0.006, -0.068, 0.004), (0.014, 0.048, 0.014), SKIN, 6),
        "thigh": _build_capsule(skeleton.THIGH, [0.094, 0.094, 0.084, 0.072], JEANS),
        "shin": _build_capsule(skeleton.SHIN - 0.04, [0.072, 0.071, 0.064, 0.055], JEANS),
        "foot": build_loft([(-0.08, 0, 0, 0.06), *shoe], SHOES),
    }


def _build_capsule(length: float, radii: list[float], colour: Rgb) -> Mesh:
    """Return a limb segment that extends down from the origin. Round ends keep joints closed."""
    cap = [(np.sin(angle), np.cos(angle)) for angle in np.radians([35, 65, 90])]
    rings = [(radii[0] * sin, radii[0] * cos) for sin, cos in reversed(cap)]
    rings += zip(np.linspace(0, -length, len(radii)), radii, strict=True)
    rings += [(-length - radii[-1] * sin, radii[-1] * cos) for sin, cos in cap]
    return build_loft([(y, radius, radius, 0) for y, radius in reversed(rings)], colour)

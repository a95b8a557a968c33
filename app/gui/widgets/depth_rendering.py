"""Rendering a snapshot's depth image."""

from ....core.tracking.zone import Zone
from ...outputs.colours import Pixels, colourise_depth, tint_person
from ...session import Snapshot
from .person_captions import get_display_colour


def render_depth(snapshot: Snapshot, zone: Zone | None) -> Pixels | None:
    """Render each person in their colour, and dim the background outside `zone`."""
    if snapshot.frame is None:
        return None
    depth_mm, camera = snapshot.frame.depth_mm, snapshot.frame.camera
    outside_mask = zone.render_outside_mask(depth_mm, camera, snapshot.floor_mm) if zone else None
    pixels = colourise_depth(depth_mm, None, outside_mask)
    for person_id, mask in snapshot.masks.items():
        if mask.shape == depth_mm.shape:
            tint_person(pixels, depth_mm, mask, get_display_colour(snapshot, person_id))
    return pixels

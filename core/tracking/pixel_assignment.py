"""Gives each foreground pixel to a track, or to none."""

import numpy as np

from ..frame import Image
from ..segmentation.body import REACH_MM, score_pixels
from ..segmentation.components import SAMPLE_COUNT, Components
from ..segmentation.features import SceneImages
from ..segmentation.geometry import Floats, Geometry, compute_ground_distance, unproject_pixel
from ..segmentation.instances import split_component
from .association import Match
from .tracks import Track

# Priors on a detached component, which are added to the pixel classifier's logit.
_OVERLAP_LOGIT = 5.0  # if it moves, and was this person's in the last frame
_STATIC_OVERLAP_LOGIT = 2.0  # lower, so that furniture is released when it stops
_NEW_OBJECT_LOGIT = -2.5  # if more than the area of a limb was not theirs
_MAX_LIMB_AREA_M2 = 0.1
_FULL_OVERLAP_FRACTION = 0.5
_STATIC_DELAY_MS = 300
_MAX_SPECKLE_AREA_M2 = 0.002  # a quarter of a hand


def render_slots(
    matches: dict[Track, Match],
    components: Components,
    images: SceneImages,
    stable_ms: Floats,
    geometry: Geometry,
    time_ms: int,
    *,
    is_detection_frame: bool,
) -> Image:
    """Each pixel's track slot, or 0. Detached components go to whoever they score highest for.

    Between detection frames, a detached component keeps its slot and new speckle is ignored.
    """
    values = np.zeros(len(components.pixel_counts), np.uint8)
    tracks_by_label: dict[int, list[Track]] = {}
    for track, match in matches.items():
        values[match.label] = track.slot
        tracks_by_label.setdefault(match.label, []).append(track)
    tracks_by_slot, labels = {track.slot: track for track in matches}, []
    for label, slot in enumerate(components.previous_slots if matches else ()):
        if not label or label in tracks_by_label:
            continue
        if slot in tracks_by_slot and not is_detection_frame:
            values[label] = slot
        elif is_detection_frame or components.areas_m2[label] > _MAX_SPECKLE_AREA_M2:
            labels.append(label)
    if pairs := _pair_in_reach(labels, tracks_by_slot, components, images, geometry):
        _attach_components(pairs, components, images, stable_ms, geometry, values)
    slots = components.render_values(values)
    for label, tracks in tracks_by_label.items():
        if len(tracks) > 1:
            axes = {
                track.slot: track.anchor
                if matches[track].is_head
                else track.predict_position(track.centre, time_ms)
                for track in tracks
            }
            split_component(images.depth_mm, components.render_mask(label), axes, geometry, slots)
    return slots


def _pair_in_reach(
    labels: list[int],
    tracks_by_slot: dict[int, Track],
    components: Components,
    images: SceneImages,
    geometry: Geometry,
) -> list[tuple[int, Track]]:
    """Pair each component with the tracks within reach, or only with its previous track."""
    pairs = []
    for label in labels:
        pixel = components.samples.item(label, SAMPLE_COUNT // 2)
        row, column = divmod(pixel, images.depth_mm.shape[1])
        point = unproject_pixel(row, column, images.depth_mm.item(pixel), geometry)
        previous = tracks_by_slot.get(components.previous_slots[label])
        for track in [previous] if previous else tracks_by_slot.values():
            if compute_ground_distance(point, track.anchor, geometry) < REACH_MM:
                pairs.append((label, track))
    return pairs


def _attach_components(
    pairs: list[tuple[int, Track]],
    components: Components,
    images: SceneImages,
    stable_ms: Floats,
    geometry: Geometry,
    values: Image,
) -> None:
    """Set `values[label]` to the slot of the paired track with the highest positive logit."""
    samples = components.samples.take([label for label, _ in pairs], axis=0).astype(np.intp)
    anchors = np.array([track.anchor for _, track in pairs]).repeat(SAMPLE_COUNT, axis=0)
    logits = score_pixels(images, geometry, anchors, samples.ravel()).reshape(-1, SAMPLE_COUNT)
    best_logits: dict[int, float] = {}
    for (label, track), sample_logits, durations_ms in zip(
        pairs, logits.tolist(), stable_ms.take(samples).tolist(), strict=True
    ):
        logit = sum(sample_logits) / SAMPLE_COUNT
        logit += _compute_prior(track, components, label, durations_ms)
        if logit > best_logits.get(label, 0):
            values[label], best_logits[label] = track.slot, logit


def _compute_prior(
    track: Track, components: Components, label: int, stable_ms: list[float]
) -> float:
    """The prior logit that a component, whose samples have `stable_ms`, is on `track`."""
    overlap = components.overlaps.item(label, track.slot) / components.pixel_counts.item(label)
    overlap = min(overlap / _FULL_OVERLAP_FRACTION, 1)
    logit = _NEW_OBJECT_LOGIT * (
        components.areas_m2.item(label) * (1 - overlap) > _MAX_LIMB_AREA_M2
    )
    for duration_ms in stable_ms if overlap else ():
        is_trusted = duration_ms < _STATIC_DELAY_MS or track.coverage.needs_repair
        logit += (_OVERLAP_LOGIT if is_trusted else _STATIC_OVERLAP_LOGIT) * overlap / SAMPLE_COUNT
    return logit

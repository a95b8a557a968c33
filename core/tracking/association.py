"""Data association: which detections and components continue each track."""

from math import hypot
from typing import NamedTuple

from ..frame import Image
from ..segmentation.components import Components
from ..segmentation.geometry import Geometry, compute_ground_distance, compute_height
from .detections import MOTIONLESS_HEAD_LOGIT, Detection
from .tracks import Track, are_two_heads, compute_gate

MIN_BODY_AREA_M2 = 0.05

_MIN_REACQUISITION_LOGIT = 1.1  # for a head that is not on the track's previous mask
_HEIGHT_COST_WEIGHT = 0.4
_HEADLESS_DELAY_MS = 100
_MAX_LEAN_MM = 750.0
_UNCHANGED_FRACTION = 0.7
_MIN_OVERLAP_FRACTION = 0.15
_MIN_CLOSE_PIXEL_COUNT = 1000  # very near the camera, less of a body is in view


class Match(NamedTuple):
    """A track's main component, and its best detection on that component if it has one."""

    label: int
    detection: Detection | None
    is_head: bool


def match_unchanged(tracks: list[Track], components: Components) -> dict[Track, Match] | None:
    """Match by overlap alone, unless a track has lost its component or something has joined it.

    Detection is the largest cost of a frame, and it can be skipped for a short time in this case.
    """
    matches, labels = {}, components.overlaps.argmax(axis=0).tolist()
    for track in tracks:
        label = labels[track.slot]
        kept_fraction = components.overlaps.item(label, track.slot) / track.pixel_count
        if min(kept_fraction, components.compute_tracked_fraction(label)) <= _UNCHANGED_FRACTION:
            return None
        matches[track] = Match(label, None, track.head_ms == track.seen_ms)
    return matches


def measure_untracked_area(components: Components) -> float:
    """The square metres of the components that have moved and mostly belong to no track."""
    areas_m2: list[float] = components.areas_m2.tolist()
    rows = zip(areas_m2, components.nearer_counts.tolist(), components.previous_slots, strict=True)
    return sum(area_m2 for area_m2, nearer_count, slot in rows if nearer_count and not slot)


def match_heads(
    tracks: list[Track],
    detections: list[Detection],
    previous_slots: Image,
    geometry: Geometry,
    time_ms: int,
) -> dict[Track, Detection]:
    """Greedily pair tracks with the heads nearest to their predicted positions."""
    pairs = []
    for detection in detections:
        if detection.head_logit < 0:
            continue
        x, _, z = detection.point
        for track in tracks:
            gate_mm = compute_gate(time_ms - track.seen_ms)
            if hypot(x - track.anchor[0], z - track.anchor[2]) > 2 * gate_mm:
                continue  # a cheap bound on the cost
            if previous_slots.flat[detection.pixel] == track.slot or _is_confident_head(detection):
                cost = compute_cost(track, detection, geometry, time_ms)
                if cost < gate_mm:
                    pairs.append((cost - 20 * min(detection.head_logit, 5), track, detection))
    heads: dict[Track, Detection] = {}
    for _, track, detection in sorted(pairs, key=lambda pair: pair[0]):
        if track not in heads and _is_unclaimed(detection, heads, geometry):
            heads[track] = detection
    # The head of someone who rises from a bend is far from their last anchor.
    for track in tracks:
        if track not in heads and track.seen_ms - (track.head_ms or 0) > _HEADLESS_DELAY_MS:
            nearby = [
                detection
                for detection in detections
                if _is_confident_head(detection)
                and previous_slots.flat[detection.pixel] in (0, track.slot)
                and _is_unclaimed(detection, heads, geometry)
                and compute_cost(track, detection, geometry, time_ms) < _MAX_LEAN_MM
            ]
            if nearby:
                heads[track] = max(nearby, key=lambda detection: detection.head_logit)
    return heads


def _is_confident_head(detection: Detection) -> bool:
    min_logit = _MIN_REACQUISITION_LOGIT if detection.has_moved else MOTIONLESS_HEAD_LOGIT
    return detection.head_logit > min_logit


def _is_unclaimed(detection: Detection, heads: dict[Track, Detection], geometry: Geometry) -> bool:
    return all(are_two_heads(detection.point, head.point, geometry) for head in heads.values())


def compute_cost(track: Track, detection: Detection, geometry: Geometry, time_ms: int) -> float:
    """The distance in millimetres from a detection to the track's predicted head or trunk."""
    point = detection.point
    distance_mm = min(
        compute_ground_distance(point, track.predict_position(track.anchor, time_ms), geometry),
        compute_ground_distance(point, track.predict_position(track.centre, time_ms), geometry),
    )
    rise_mm = compute_height(point, geometry) - compute_height(track.anchor, geometry)
    return distance_mm + _HEIGHT_COST_WEIGHT * abs(rise_mm) * (track.head_ms == track.seen_ms)


def match_components(
    tracks: list[Track],
    heads: dict[Track, Detection],
    detections: list[Detection],
    components: Components,
    geometry: Geometry,
    time_ms: int,
) -> dict[Track, Match]:
    """Find each track's main component: under its head, on its last mask, or else nearby."""
    labels = {detection: components.find_label(detection.pixel) for detection in detections}
    matches = {
        track: Match(labels[head], head, True) for track, head in heads.items() if labels[head]
    }
    for track in tracks:
        if track in matches:
            continue
        overlaps = components.overlaps[:, track.slot]
        label = int(overlaps.argmax())
        min_overlap = _MIN_OVERLAP_FRACTION * min(track.pixel_count, components.pixel_counts[label])
        is_large = components.areas_m2[label] > MIN_BODY_AREA_M2
        if overlaps[label] > min_overlap and (is_large or overlaps[label] > _MIN_CLOSE_PIXEL_COUNT):
            own = [d for d in detections if labels[d] == label and d not in heads.values()]
            best = max(own, key=lambda d: d.person_logit + d.head_logit, default=None)
            matches[track] = Match(label, best, False)
    for track in tracks:
        if track in matches:
            continue
        claimed = {0, *(match.label for match in matches.values())}
        costs = {
            detection: compute_cost(track, detection, geometry, time_ms)
            for detection, label in labels.items()
            if label not in claimed
            and detection.has_moved
            and detection.person_logit > 0
            and components.areas_m2[label] > MIN_BODY_AREA_M2
            and not components.previous_slots[label]
        }
        if costs and min(costs.values()) < compute_gate(time_ms - track.seen_ms):
            best = min(costs, key=costs.__getitem__)
            matches[track] = Match(labels[best], best, False)
    return matches

"""Where and when the evidence for a label lies, measured by occlusion.

The motion is partitioned into regions of space and time. A region's evidence is the fall in the
label's score when that region's motion is removed, so the method suits every classifier.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.analysis import VIEW_NAMES
from ...core.errors import DepthactError
from ...core.features.descriptors.motion_patches import MotionPatches
from ...core.progress import check_cancelled
from .explainer import Explanation

MASKED_FRACTION = 0.25  # of the motion, which each trial of the masking test removes
_MIN_REGION_COUNT, _MAX_REGION_COUNT = 8, 48
_TICK_BUDGET = 3000  # over all regions, since each one encodes the whole clip again
_CELLS_PER_TICK = 0.4  # the distance that counts as much as one tick when a region is split
_RANDOM_TRIAL_COUNT = 3

Region = tuple[slice, ...]  # of the axes (ticks, view, cell rows, cell columns)


@dataclass(frozen=True, eq=False)
class Evidence:
    """`values` is (ticks, view, cell rows, cell columns), and is negative against `label`.

    `masked_scores` holds the label's score with `nothing` removed, and without `MASKED_FRACTION` of
    the motion: that with the `most` evidence, `random` motion, and that with the `least` evidence.
    """

    label: str
    values: NDArray[np.float32]
    masked_scores: dict[str, float]

    @property
    def values_by_tick(self) -> NDArray[np.float32]:
        return np.asarray(self.values.sum(axis=(1, 2, 3)))

    def describe_masking_test(self) -> str:
        scores = self.masked_scores
        return (
            f"Removing the {MASKED_FRACTION:.0%} of the motion with the most evidence changes the "
            f"score from {scores['nothing']:.2f} to {scores['most']:.2f}. Removing as much at "
            f"random gives {scores['random']:.2f}, and removing that with the least evidence "
            f"gives {scores['least']:.2f}."
        )

    def get_fields(self) -> dict[str, Any]:
        maps = self.values.sum(axis=0, dtype=float).round(5).tolist()
        return {
            "label": self.label,
            "masked_scores": {name: round(x, 4) for name, x in self.masked_scores.items()},
            "by_frame": self.values_by_tick.astype(float).round(5).tolist(),
            "maps": dict(zip(VIEW_NAMES, maps, strict=True)),
        }


class OcclusionAnalysis:
    """Scores every label without each region in turn. That takes about a second."""

    def __init__(self, explanation: Explanation) -> None:
        self._explanation = explanation
        self._motion = motion = explanation.clip.cell_motion.copy()
        descriptor = explanation.model.card.recipe.descriptor
        if isinstance(descriptor, MotionPatches) and not descriptor.top_view:
            motion[:, VIEW_NAMES.index("top")] = 0
        count = np.clip(_TICK_BUDGET // len(motion), _MIN_REGION_COUNT, _MAX_REGION_COUNT)
        self._regions = partition_motion(motion, int(count))
        self._masses = np.array([motion[region].sum() for region in self._regions])
        self._region_scores = [self._score_without([region]) for region in self._regions]

    def compute_evidence(self, label: str) -> Evidence:
        """Spread each region's evidence over its motion, and run the masking test."""
        labels = self._explanation.model.labels
        if label not in labels:
            raise DepthactError(f"The model has no action {label!r}. It has {', '.join(labels)}.")
        if not self._explanation.has_score(label):
            raise DepthactError(
                f"{label!r} is detected from posture, so it has no evidence in the motion. Choose "
                "an action's label."
            )
        index = labels.index(label)
        score = float(self._explanation.scores[index])
        densities = np.array([score - scores[index] for scores in self._region_scores])
        densities /= self._masses
        values = np.zeros_like(self._motion)
        for region, density in zip(self._regions, densities, strict=True):
            values[region] = density * self._motion[region]

        def score_without_first(order: NDArray[np.integer]) -> float:
            preceding_masses = np.cumsum(self._masses[order]) - self._masses[order] / 2
            removed = order[preceding_masses < MASKED_FRACTION * self._masses.sum()]
            return float(self._score_without([self._regions[i] for i in removed])[index])

        rng = np.random.default_rng(0)
        orders = [rng.permutation(len(densities)) for _ in range(_RANDOM_TRIAL_COUNT)]
        masked_scores = {
            "nothing": score,
            "most": score_without_first(np.argsort(-densities)),
            "random": float(np.mean([score_without_first(order) for order in orders])),
            "least": score_without_first(np.argsort(densities)),
        }
        return Evidence(label, values, masked_scores)

    def _score_without(self, regions: list[Region]) -> NDArray[np.float64]:
        check_cancelled()
        mask = np.zeros(self._motion.shape, bool)
        for region in regions:
            mask[region] = True
        return self._explanation.compute_scores(self._explanation.clip.compute_masked_vector(mask))


def partition_motion(motion: NDArray[np.float32], count: int) -> list[Region]:
    """Return up to `count` disjoint boxes that cover `motion` and hold similar amounts of it.

    As in a k-d tree, the box with the most motion is split at the median of its longest axis.
    """
    ticks, _, rows, columns = (slice(0, size) for size in motion.shape)
    views = [(ticks, slice(view, view + 1), rows, columns) for view in range(motion.shape[1])]
    regions: list[Region] = [region for region in views if motion[region].any()]
    indivisible: list[Region] = []
    while regions and len(regions) + len(indivisible) < count:
        region = max(regions, key=lambda candidate: motion[candidate].sum())
        regions.remove(region)
        if halves := _split_region(motion[region], region):
            regions += halves
        else:
            indivisible.append(region)
    return regions + indivisible


def _split_region(motion: NDArray[np.float32], region: Region) -> list[Region]:
    """Return two halves that both hold motion, or an empty list if only one cell moves."""
    candidates = []
    for axis, scale in ((0, _CELLS_PER_TICK), (2, 1.0), (3, 1.0)):
        profile = motion.sum(axis=tuple({0, 1, 2, 3} - {axis}), dtype=float)
        if len(occupied := np.flatnonzero(profile)) > 1:
            weights = profile[occupied] / profile.sum()
            spread = scale * np.sqrt(weights @ (occupied - weights @ occupied) ** 2)
            cut = occupied[np.abs(np.cumsum(weights)[:-1] - 0.5).argmin()] + 1
            candidates.append((spread, axis, region[axis].start + int(cut)))
    if not candidates:
        return []
    _, axis, cut = max(candidates)
    halves = slice(region[axis].start, cut), slice(cut, region[axis].stop)
    return [(*region[:axis], half, *region[axis + 1 :]) for half in halves]

"""One tracker, and the models that share its results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.analysis import Analysis, DisplayMaps
from ...core.events import Span
from ...core.frame import Frame
from ...core.tracking.person_slots import assign_person_slots
from .mask_propagation import propagate_mask
from .model_runner import ModelRunner
from .model_state import PRIMARY_SLOT, ModelState
from .state import Mask

if TYPE_CHECKING:
    from ...core.pipeline import Pipeline
    from ...core.tracking.result import TrackingResult
    from ...core.tracking.tracker import Tracker
    from ...core.tracking.zone import Zone


@dataclass(frozen=True, eq=False)
class DisplayImages:
    """Every visible person's mask by person ID, and the selected person's motion maps."""

    masks: dict[int, Mask] = field(default_factory=dict)
    selected_person_id: int | None = None
    maps: DisplayMaps | None = None


class ModelGroup:
    """Tracks each frame once and passes the result to every model.

    The tracker is created with the first model and is kept when models change. `on_analysis`
    receives the primary model's labels and analyses. Only the analysis thread uses this class.
    """

    def __init__(
        self,
        create_pipeline: Callable[[], "Pipeline"],
        on_analysis: Callable[[tuple[str, ...], Analysis], None],
    ) -> None:
        self.runners: dict[int, ModelRunner] = {}
        self.person_slots: dict[int, int] = {}
        self._create_pipeline, self._on_analysis = create_pipeline, on_analysis
        self._pipeline: Pipeline | None = None
        self._zone: Zone | None = None
        self._needs_finish = False
        self._tracker_failed = False
        self._newest_frame: Frame | None = None
        self._tracked: tuple[Frame, TrackingResult] | None = None
        self._clicked_person_id: int | None = None
        self._tracked_images: DisplayImages | None = None
        self._newest_images: DisplayImages | None = None

    def __iter__(self) -> Iterator[ModelRunner]:
        return (self.runners[slot] for slot in sorted(self.runners))

    @property
    def tracker(self) -> "Tracker | None":
        return self._pipeline.tracker if self._pipeline else None

    @property
    def tracking(self) -> "TrackingResult | None":
        """The tracking result of the last analysed frame."""
        return self._tracked[1] if self._tracked else None

    def set_runner(self, slot: int, runner: ModelRunner | None) -> None:
        """Put `runner` in `slot`, or empty the slot if it is None."""
        if runner is None:
            self.runners.pop(slot, None)
        else:
            self.runners[slot] = runner
        if self._pipeline is None and runner is not None:
            self._pipeline = self._create_pipeline()
            self._pipeline.tracker.zone = self._zone
        if self._pipeline:
            self._pipeline.set_engines(*(runner.engine for runner in self))
        if self._tracker_failed:
            self._reset_tracker()
        self._invalidate_images()

    def set_zone(self, zone: "Zone | None") -> None:
        self._zone = zone
        if self.tracker:
            self.tracker.zone = zone

    def select_person_at(self, column: int, row: int) -> None:
        """Make the person at this pixel the primary one, and show their maps even when paused."""
        if self.tracker:
            self.tracker.select_person_at(column, row)
        for person_id, mask in self.get_display_images().masks.items():
            if row < mask.shape[0] and column < mask.shape[1] and mask[row, column]:
                self._clicked_person_id = person_id
                self._invalidate_images()

    def push_frame(self, frame: Frame, *, is_pre_roll: bool = False) -> "TrackingResult | None":
        """Analyse `frame`, and return its tracking unless the frame is skipped.

        Analyses of pre-roll frames are neither logged nor emitted.
        """
        self._needs_finish, self._newest_frame, self._newest_images = True, frame, None
        if (tracking := self._track_frame(frame)) is None:
            return None
        self._tracked, self._clicked_person_id = (frame, tracking), None
        person_ids = [person.person_id for person in tracking.people]
        self.person_slots = assign_person_slots(person_ids, self.person_slots)
        self._invalidate_images()
        for runner in self:
            analysis = runner.update(tracking)
            if not is_pre_roll:
                self._report_analysis(runner, analysis)
        return tracking

    def finish(self) -> bool:
        """End the actions in progress. Return False if no frame came since the last call."""
        if not self._needs_finish:
            return False
        self._needs_finish = False
        self._invalidate_images()
        for runner in self:
            self._report_analysis(runner, runner.finish())
        return True

    def restart(self, start_seconds: float, *, keep_prediction: bool = False) -> None:
        """Prepare for frames that start again at `start_seconds`."""
        self._reset_tracker()
        for runner in self:
            runner.restart(start_seconds, keep_prediction=keep_prediction)

    def clear(self) -> None:
        """Discard all results, before another source is opened."""
        self._reset_tracker()
        for runner in self:
            runner.clear()

    def set_ground_truth(self, spans: list[Span], clip_path: Path | None) -> None:
        for runner in self:
            runner.set_ground_truth(spans, clip_path)

    def get_model_states(self) -> tuple[ModelState, ...]:
        return tuple(self.runners[slot].get_state(slot) for slot in sorted(self.runners))

    def get_display_images(self) -> DisplayImages:
        """Return the masks for the newest frame and the primary model's maps. Both are cached."""
        runner = self.runners.get(PRIMARY_SLOT)
        if not (runner and runner.has_started and self._tracked and self._newest_frame):
            return DisplayImages()
        if runner.error_message:
            return DisplayImages()
        tracked_frame, tracking = self._tracked
        if self._tracked_images is None:
            self._tracked_images = self._render_images(runner, tracking)
        if self._newest_frame is tracked_frame:
            return self._tracked_images
        if self._newest_images is None:
            masks = {
                person_id: propagate_mask(mask, tracked_frame.depth_mm, self._newest_frame.depth_mm)
                for person_id, mask in self._tracked_images.masks.items()
            }
            self._newest_images = replace(self._tracked_images, masks=masks)
        return self._newest_images

    def _render_images(self, runner: ModelRunner, tracking: "TrackingResult") -> DisplayImages:
        part = runner.engine.config.part
        masks = {
            person_id: tracking.render_mask(part, person_id)
            for person_id in tracking.observations.get(part, ())
        }
        person_id = self._clicked_person_id or tracking.primary_id
        return DisplayImages(masks, person_id, runner.engine.render_maps(person_id))

    def _track_frame(self, frame: Frame) -> "TrackingResult | None":
        if not (self._pipeline and self.runners) or self._tracker_failed:
            return None
        try:
            return self._pipeline.sampler.sample_frame(frame)
        except Exception as error:  # frames, and any recording of them, must continue
            self._tracker_failed = True
            for runner in self:
                runner.set_error(error)
            return None

    def _reset_tracker(self) -> None:
        if self._pipeline:
            self._pipeline.sampler.reset()
        self._tracked, self._tracker_failed, self.person_slots = None, False, {}
        self._invalidate_images()

    def _invalidate_images(self) -> None:
        self._tracked_images = self._newest_images = None

    def _report_analysis(self, runner: ModelRunner, analysis: Analysis | None) -> None:
        if analysis is not None and runner is self.runners.get(PRIMARY_SLOT):
            runner.confidence_log.add_analysis(analysis)
            self._on_analysis(runner.labels, analysis)

"""Writing takes to a library. Finishing a take happens on a worker thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from ....core.errors import DepthactError
from ....core.frame import Frame
from ....devices.recording.recorder import Recorder
from ....devices.source import Source
from ...session import Notice
from ..bulk_edits import trash_clips
from ..cache import get_thumbnail
from ..io.recordings import add_recordings, allocate_recording_path, build_recording_entry
from ..library import Library
from ..schema import ClipRef, format_count
from .planning import CapturePlan
from .takes import Take


class TakeWriter:
    """Records one take at a time. `saved_files` lists those that are in the library."""

    def __init__(
        self,
        library: Library,
        source: Source,
        plan: CapturePlan,
        *,
        colour: bool,
        notify: Callable[[Notice], None],
    ) -> None:
        self.saved_files: list[str] = []
        self._library, self._source, self._plan = library, source, plan
        self._colour, self._notify = colour, notify
        self._executor = ThreadPoolExecutor(1, "take-writer")
        self._recorder: Recorder | None = None
        self._first_frame_ms = 0

    def start_take(self, frame: Frame) -> None:
        path = allocate_recording_path(self._library)
        colour = self._colour and self._source.may_have_colour
        self._recorder = Recorder(path, frame.camera, fps=self._source.fps, colour=colour)
        self._recorder.write(frame, block=True)
        self._first_frame_ms = frame.time_ms

    def write_frame(self, frame: Frame) -> None:
        assert self._recorder is not None
        self._recorder.write(frame, block=not self._source.live)
        if self._recorder.error_message:
            raise DepthactError(self._recorder.error_message)

    def finish_take(self, take: Take | None, *, is_interrupted: bool = False) -> None:
        """Save the recording with the spans of `take`, as suggestions if it `is_interrupted`.

        If `take` is None, the recording goes to the trash, from where it can still be restored.
        """
        recorder, self._recorder = self._recorder, None
        assert recorder is not None
        self._executor.submit(self._save_take, recorder, self._first_frame_ms, take, is_interrupted)

    def wait_until_saved(self) -> None:
        """Block until every finished take is in the library. No take can be started afterwards."""
        self._executor.shutdown()

    def _save_take(
        self, recorder: Recorder, first_frame_ms: int, take: Take | None, is_interrupted: bool
    ) -> None:
        try:
            recorder.close()
            if not recorder.frame_count:
                return
            annotations = take.build_annotations() if take else []
            if is_interrupted:
                annotations = [replace(annotation, suggested=True) for annotation in annotations]
            directory, subject = self._library.recordings_directory, self._plan.subject
            entry = build_recording_entry(
                directory, recorder.path, subject, annotations, first_frame_ms
            )
            entry = replace(entry, part=self._plan.part, trashed=not annotations)
            add_recordings(self._library, "Record Take", [entry])
            self.saved_files.append(entry.file)
            self._report_dropped_frames(recorder)
            if take is None or is_interrupted:
                return
            if take.request.replaces and entry.accepted_annotations:
                trash_clips(self._library, [take.request.replaces])
            if any(annotation.suggested for annotation in annotations):
                self._report_unreliable_split(take, len(annotations))
            elif len(entry.annotations) == 1:
                # This caches the tracked person, so that training need not decode the take.
                with suppress(DepthactError):
                    get_thumbnail(self._library, ClipRef(entry.file, entry.annotations[0], subject))
        except Exception as error:  # Nothing reads the future, so the error is reported here.
            self._notify(Notice.from_error(error))

    def _report_dropped_frames(self, recorder: Recorder) -> None:
        if recorder.dropped_frame_count:
            dropped = format_count(recorder.dropped_frame_count, "frame")
            text = f"A take dropped {dropped}, because the disk or the processor was too slow."
            is_severe = recorder.dropped_frame_count > recorder.frame_count // 4
            self._notify(Notice(text, "problem" if is_severe else "news"))

    def _report_unreliable_split(self, take: Take, span_count: int) -> None:
        request = take.request
        self._notify(
            Notice(
                f"The set of “{request.label}” did not split into {request.repetition_count} "
                f"similar repetitions, so it is saved with {format_count(span_count, 'suggestion')}"
                ". Suggestions are not trained on. Double-click one to check and accept it, or "
                "record the set again."
            )
        )

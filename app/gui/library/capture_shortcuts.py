"""The Live workspace's shortcuts that save the last few seconds to the library."""

import threading
from dataclasses import replace

from PyQt6.QtWidgets import QWidget

from ....models.data.labels import NO_ACTION
from ...library import bulk_edits, capture
from ...library.schema import ClipRef, format_label
from ..widgets.controls import create_action, create_menu
from .context import LibraryContext
from .dialogs import show_name_dialog
from .widgets.clip_grid import TILE_SIZE, ClipGrid
from .widgets.thumbnails import ThumbnailCache


class CaptureShortcuts:
    def __init__(
        self, context: LibraryContext, thumbnails: ThumbnailCache, parent: QWidget
    ) -> None:
        self._context, self._thumbnails, self._parent = context, thumbnails, parent
        self._save_lock = threading.Lock()
        self.save_example_action = create_action(
            parent, "Save as an &Example…", lambda: self._save_clip(is_false_event=False), "E"
        )
        self.save_example_action.setToolTip("Save the last few seconds as an example (E)")
        self.save_example_action.setIconText("Save example (E)")
        self.save_negative_action = create_action(
            parent, "Save as a &False Event", lambda: self._save_clip(is_false_event=True), "X"
        )
        self.save_negative_action.setToolTip("Save the last event as a negative example (X)")
        self.save_negative_action.setIconText("False event (X)")
        self.menu = create_menu(
            parent, "&Teach", self.save_example_action, self.save_negative_action
        )

    def _save_clip(self, *, is_false_event: bool) -> None:
        if not self._save_lock.acquire(blocking=False):
            return  # A repeated key press would save the same frames twice.
        context = self._context
        library, subject_name = context.library, context.subject
        frames = context.bridge.session.frame_buffer.get_frames()
        if not context.preferences.record_colour:
            frames = [replace(frame, colour=None) for frame in frames]
        state = context.bridge.snapshot.primary_model_state
        analysis = state.last_event_analysis if state else None
        event = analysis.primary_events[-1] if analysis and analysis.primary_events else None

        def save_frames() -> ClipRef:
            try:
                subject = library.contents.resolve_subject_name(subject_name)
                return capture.recent_clip.save_recent_clip(
                    library, frames, event, subject, is_false_event=is_false_event
                )
            finally:
                self._save_lock.release()

        def on_saved(clip: ClipRef) -> None:
            if is_false_event:
                self._report_saved(NO_ACTION)
            else:
                self._prompt_for_label(clip)

        context.show_info("Saving the last few seconds…")
        context.bridge.run_in_background(save_frames, on_saved)

    def _prompt_for_label(self, clip: ClipRef) -> None:
        context = self._context

        def apply_label(name: str) -> None:
            if context.apply_edit(lambda library: bulk_edits.relabel_clips(library, [clip], name)):
                self._report_saved(context.contents.resolve_action_name(name))

        preview = ClipGrid(context, self._thumbnails, single_row=True)
        preview.show_clips([clip])
        preview.setFixedWidth(TILE_SIZE.width())
        preview.setEnabled(False)
        context.show_info("Saved in the library as a suggestion, until you label it.")
        show_name_dialog(
            self._parent,
            "Which action was that?",
            "Choose one, or type a new name.",
            context.contents.actions,
            apply_label,
            current=clip.label,
            reject_text="Later",
            previews=[preview],
        )

    def _report_saved(self, label: str) -> None:
        text = f"Saved as an example of “{format_label(label)}”. Train again to use it."
        self._context.show_info(text, ("Train now", self._context.train_requested.emit))

"""The timeline, shortcuts and toolbar that edit the spans of the recording in a player."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import QBoxLayout, QLineEdit, QScrollBar, QWidget

from ....library.annotation_editor import AnnotationEditor, find_nearest_frame
from ....library.schema import MAX_NOTE_LENGTH, Annotation, format_count, format_label
from ....session import Snapshot
from ...session_bridge import SessionBridge
from ...widgets.controls import (
    ElidedLabel,
    ModelessDialog,
    create_action,
    create_column,
    create_label,
    create_row,
    create_tool_button,
    format_duration,
)
from ..context import LibraryContext
from .timeline import Timeline

_INITIAL_VIEW_MS = 60_000
_ZOOM_FACTOR = 2.0


class SpanEditor(QWidget):
    """`span_drawn` requests a label for a dragged interval. `menu_actions` lists the commands."""

    span_drawn = pyqtSignal(float, float)

    def __init__(self, context: LibraryContext, player: SessionBridge) -> None:
        super().__init__()
        self._context, self._playback = context, player.session.playback
        self.annotation_editor: AnnotationEditor | None = None
        self._stops_at_span_end = False
        self.timeline = timeline = Timeline(context.get_label_colour)
        self.hint_label = ElidedLabel("muted")
        self._scroll_bar = QScrollBar(Qt.Orientation.Horizontal)
        toolbar = self._create_actions()
        self.setLayout(
            create_column(toolbar, timeline, self._scroll_bar, self.hint_label, spacing=4)
        )
        timeline.seek_requested.connect(self._seek_to_time)
        timeline.span_clicked.connect(self.select_span)
        timeline.span_drawn.connect(self.span_drawn)
        timeline.span_resized.connect(self._resize_span)
        timeline.view_changed.connect(self._update_scroll_bar)
        self._scroll_bar.valueChanged.connect(
            lambda value: timeline.set_view(value * self._scroll_unit_ms, timeline.view_duration_ms)
        )
        player.snapshot_changed.connect(self._on_snapshot_changed)

    @property
    def selected(self) -> Annotation | None:
        return self.timeline.selected

    def set_editor(self, editor: AnnotationEditor | None) -> None:
        timeline, self.annotation_editor = self.timeline, editor
        timeline.duration_ms = int(editor.times_ms[-1]) if editor else 0
        timeline.energy, timeline.playhead_ms = None, 0
        timeline.set_view(0, _INITIAL_VIEW_MS)
        self.select_span(None)

    def select_span(self, span: Annotation | None) -> None:
        self.timeline.selected, self.timeline.pending_span = span, None
        self._stops_at_span_end = False
        self.refresh_view()

    def play_span(self, span: Annotation) -> None:
        """Select `span` and play it."""
        self.select_span(span)
        self._seek_to_time(span.start_ms)
        self._stops_at_span_end = True
        self._playback.play()

    def add_span(self, start_ms: float, end_ms: float, label: str) -> None:
        self._apply_edit(lambda editor: editor.add_annotation(start_ms, end_ms, label))

    def apply_label_key(self, label: str) -> None:
        """Relabel the selected span. With no selection, start or end a span at the playhead."""
        timeline = self.timeline
        if self.annotation_editor is None:
            return
        if span := self.selected:
            self._relabel_span(span, label)
            return
        if pending := timeline.pending_span:
            self.add_span(pending.start_ms, timeline.playhead_ms, pending.label)
            self.select_span(None)
        if pending is None or pending.label != label:
            timeline.pending_span = Annotation(timeline.playhead_ms, timeline.playhead_ms, label)
        self.refresh_view()

    def refresh_view(self) -> None:
        timeline, editor = self.timeline, self.annotation_editor
        spans = timeline.annotations = editor.annotations if editor else []
        selected = timeline.selected = next((s for s in spans if s == timeline.selected), None)
        for action in self._selection_actions:
            action.setEnabled(selected is not None)
        self._split_action.setEnabled(bool(spans))
        self.setEnabled(editor is not None)
        self.accept_action.setEnabled(bool(selected and selected.suggested))
        self._accept_all_action.setEnabled(any(span.suggested and span.label for span in spans))
        self.hint_label.setText(self._format_hint() if editor else "")
        timeline.update()

    def _create_actions(self) -> QBoxLayout:
        """Create the commands, and return a toolbar of the common ones."""
        timeline, create = self.timeline, partial(create_action, self)
        self.accept_action = create("&Accept", self._accept_selected, "Return", "Enter")
        self._accept_all_action = create("Accept All", self._accept_all, "Ctrl+Return")
        self._split_action = create("&Split", self._split_span, "S")
        self._loop_action = create("L&oop Span", self._set_looping, "Shift+L", checked=False)
        delete = create("&Delete", self._delete_selected, "Del", "Backspace")
        self.note_action = create("No&te…", self._edit_note, "F2")
        deselect = create("Deselect", lambda: self.select_span(None), "Esc")
        steps = (
            create("&Previous", lambda: self._play_adjacent_span(forward=False), "P"),
            create("&Next", lambda: self._play_adjacent_span(forward=True), "N"),
        )
        edges = (
            create("Start Span Here", lambda: self._move_edge(is_start=True), ","),
            create("End Span Here", lambda: self._move_edge(is_start=False), "."),
        )
        zooms = (
            create("Zoom In", lambda: timeline.zoom_view(_ZOOM_FACTOR), "Ctrl++", "Ctrl+="),
            create("Zoom Out", lambda: timeline.zoom_view(1 / _ZOOM_FACTOR), "Ctrl+-"),
            create("Fit", lambda: timeline.set_view(0, timeline.duration_ms), "Ctrl+0"),
        )
        for action in (*steps, *zooms):
            action.setAutoRepeat(True)
        navigation = (*steps, self._loop_action)
        edits = (
            self.accept_action,
            self._accept_all_action,
            self._split_action,
            self.note_action,
            delete,
        )
        self._selection_actions = (delete, self.note_action, self._loop_action, *edges)
        self.menu_actions = (*navigation, deselect, None, *edits, *edges, None, *zooms)
        toolbar_actions = (*navigation, None, *edits, None, *zooms)
        buttons = (create_tool_button(action) if action else None for action in toolbar_actions)
        return create_row(*buttons, spacing=4)

    def _format_hint(self) -> str:
        timeline, span = self.timeline, self.selected
        if pending := timeline.pending_span:
            return f"Marking “{format_label(pending.label)}”. Press its key again where it ends."
        if span is None:
            hint = "Drag to make a span, or press an action's key at its start and end."
            if count := sum(annotation.suggested for annotation in timeline.annotations):
                return f"{format_count(count, 'suggestion')} to review: press N. {hint}"
            return hint
        label = format_label(span.label)
        times = f"{format_duration(span.start_ms / 1000)} to {format_duration(span.end_ms / 1000)}"
        if span.note:
            return f"“{label}”, {times}. Note: {span.note}"
        if not span.suggested:
            return f"“{label}”, {times}. Drag an edge, or press a key to relabel it."
        if not span.label:
            return f"An unknown movement, {times}. Press its action's key, or Delete."
        confidence = f" ({span.confidence:.0%})" if span.confidence else ""
        return (
            f"Suggested: “{label}”{confidence}, {times}. Enter accepts it, an action's key "
            "corrects it, and Delete removes it."
        )

    def _apply_edit(self, edit: Callable[[AnnotationEditor], Annotation | None]) -> bool:
        """Apply `edit` and select the span that it returns. Return whether it succeeded."""
        editor = self.annotation_editor
        outcome = self._context.try_edit(lambda: [edit(editor)]) if editor else None
        if outcome:
            self.select_span(outcome[0])
        return bool(outcome)

    def _resize_span(self, span: Annotation, start_ms: float, end_ms: float) -> None:
        self._apply_edit(lambda editor: editor.resize_annotation(span, start_ms, end_ms))

    def _relabel_span(self, span: Annotation, label: str) -> None:
        if self._apply_edit(lambda editor: editor.relabel_annotation(span, label)):
            self._play_next_suggestion(span)

    def _accept_selected(self) -> None:
        if span := self.selected:
            self._relabel_span(span, span.label)

    def _edit_note(self) -> None:
        if (span := self.selected) is None:
            return
        dialog = ModelessDialog(self.window(), "Note", accept_text="OK", reject_text="Cancel")
        field = QLineEdit(span.note)
        field.setMaxLength(MAX_NOTE_LENGTH)
        field.setAccessibleName("Note")
        hint = "The note stays with this span in the library. It does not affect training."
        dialog.set_content(create_label(hint, "muted", wrap=True), field)
        dialog.accepted.connect(
            lambda: self._apply_edit(lambda editor: editor.set_note(span, field.text()))
        )
        field.setFocus()
        dialog.open()

    def _accept_all(self) -> None:
        self._apply_edit(AnnotationEditor.accept_all_suggestions)

    def _delete_selected(self) -> None:
        span = self.selected
        if span is not None and self._apply_edit(lambda editor: editor.delete_annotation(span)):
            self._play_next_suggestion(span)

    def _split_span(self) -> None:
        time_ms = self.timeline.playhead_ms
        hits = (span for span in self.timeline.annotations if span.start_ms < time_ms < span.end_ms)
        if target := self.selected or next(hits, None):
            self._apply_edit(lambda editor: editor.split_annotation(target, time_ms))

    def _move_edge(self, *, is_start: bool) -> None:
        if span := self.selected:
            opposite_edge_ms = span.end_ms if is_start else span.start_ms
            self._resize_span(span, self.timeline.playhead_ms, opposite_edge_ms)

    def _play_next_suggestion(self, edited: Annotation) -> None:
        """If the `edited` span was a suggestion, play the next suggestion."""
        if edited.suggested:
            for span in self.timeline.annotations:
                if span.suggested and span.start_ms >= edited.start_ms:
                    self.play_span(span)
                    return

    def _play_adjacent_span(self, *, forward: bool) -> None:
        """After the last span, going forward wraps around to the first remaining suggestion."""
        spans = self.timeline.annotations
        current = self.selected or Annotation(self.timeline.playhead_ms, 0, "")
        candidates = [span for span in spans if (span > current if forward else span < current)]
        if forward and not candidates:
            candidates = [span for span in spans if span.suggested and span != self.selected]
        if candidates:
            self.play_span(candidates[0] if forward else candidates[-1])

    def _set_looping(self, is_looping: bool) -> None:
        if is_looping and self.selected:
            self.play_span(self.selected)

    def _seek_to_time(self, time_ms: float) -> None:
        if self.annotation_editor:
            self._stops_at_span_end = False
            self._playback.seek(find_nearest_frame(self.annotation_editor.times_ms, time_ms))

    def _on_snapshot_changed(self, snapshot: Snapshot) -> None:
        editor, span = self.annotation_editor, self.selected
        if not editor or snapshot.times_ms is not editor.times_ms or not snapshot.frame:
            return
        previous_ms, time_ms = self.timeline.playhead_ms, snapshot.frame.time_ms
        self.timeline.move_playhead(time_ms)
        if span and snapshot.arrival_time is not None and previous_ms < span.end_ms <= time_ms:
            if self._loop_action.isChecked():
                self.play_span(span)
            elif self._stops_at_span_end:
                self._playback.play(False)
                self._seek_to_time(span.end_ms)

    @property
    def _scroll_unit_ms(self) -> int:
        """The scroll bar's values are 32-bit, which a recording with a clock jump can exceed."""
        return int(self.timeline.duration_ms) // 2**30 + 1

    def _update_scroll_bar(self) -> None:
        timeline, unit_ms = self.timeline, self._scroll_unit_ms
        max_start_ms = timeline.duration_ms - timeline.view_duration_ms
        with QSignalBlocker(self._scroll_bar):
            self._scroll_bar.setRange(0, round(max_start_ms / unit_ms))
            self._scroll_bar.setPageStep(round(timeline.view_duration_ms / unit_ms))
            self._scroll_bar.setValue(round(timeline.view_start_ms / unit_ms))

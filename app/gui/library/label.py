"""The Label workspace. It plays recordings in its own session, so the camera keeps running."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QHideEvent

from ....core.frame import Frame
from ....models.data.labels import NO_ACTION
from ... import library as library_package
from ...library import bulk_edits
from ...library.annotation_editor import AnnotationEditor
from ...library.schema import Annotation, ClipRef, Recording, format_count, format_label
from ...outputs.colours import colourise_depth
from ...session import Notice, Session, Snapshot, SourceRequest
from ..session_bridge import SessionBridge
from ..widgets.controls import (
    Button,
    ElidedLabel,
    create_action,
    create_column,
    create_label,
    create_menu,
    create_panel,
    create_row,
)
from ..widgets.image_view import ImageView, rgb_to_pixels
from ..widgets.transport import TransportControls
from .context import LibraryContext, LibraryWorkspace
from .dialogs import show_name_dialog, show_subject_dialog
from .widgets.lists import ItemList, ListItem
from .widgets.progress import JobBar
from .widgets.span_editor import SpanEditor

if TYPE_CHECKING:
    from ...library.proposals import ProposalResult

_ACTION_KEYS = "123456789QWERTYUIOADFGHJZXCVBM"  # Keyboard order, without the commands' keys.
_NO_ACTION_KEY = "0"
_OTHER_PEOPLE_WARNING = (
    "Someone else is in view in this recording. Spans and training use only the primary person, "
    "who is the nearest and most central one."
)


class LabelWorkspace(LibraryWorkspace):
    def __init__(self, context: LibraryContext, import_action: QAction) -> None:
        super().__init__(context)
        self._session = session = Session()
        session.playback.loop = session.playback.autoplay = session.frame_buffer.enabled = False
        self.player = SessionBridge(session)
        self._request: SourceRequest | None = None
        self._file: str | None = None
        self._span_to_play: Annotation | None = None
        self._displayed_frame: Frame | None = None
        self.recording_list, self.action_list = ItemList("Recordings"), ItemList("Actions")
        self.depth_view, self.colour_view = ImageView("Depth"), ImageView("Colour")
        self.transport = TransportControls(self.player)
        self.span_editor = SpanEditor(context, self.player)
        self.job_bar = JobBar(context.bridge)
        self._suggest_button = Button(
            "Suggest spans", lambda: self._analyse_recording(suggest=True)
        )
        self._suggest_button.setToolTip("Find the movements, with the current model's predictions")
        self._subject_button = Button("Subject…", self._edit_subject)
        self._title_label = ElidedLabel("muted")
        self._other_people_label = create_label(_OTHER_PEOPLE_WARNING, "warning", wrap=True)
        self._build_layout(import_action)
        step_actions = (
            create_action(self, "Previous Recording", lambda: self._step_recording(-1), "Up"),
            create_action(self, "Next Recording", lambda: self._step_recording(1), "Down"),
        )
        for action in step_actions:
            action.setAutoRepeat(True)
        span_menu = create_menu(self, "&Spans", *self.span_editor.menu_actions, None, *step_actions)
        self.menus = (self.transport.menu, span_menu)
        for key in _ACTION_KEYS + _NO_ACTION_KEY:
            self.addAction(create_action(self, key, partial(self._on_key_pressed, key), key))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.recording_list.item_selected.connect(lambda _: self.refresh_view())
        self.action_list.item_selected.connect(self._on_action_selected)
        self.span_editor.span_drawn.connect(self._add_span)
        self.player.snapshot_changed.connect(self._show_snapshot)
        self.player.notice_posted.connect(self._on_player_notice)
        context.opened.connect(lambda: self._open_recording(None))

    def show_clip(self, clip: ClipRef) -> None:
        self.recording_list.selected_value, self._span_to_play = clip.file, clip.annotation
        self.refresh_view()
        self._show_snapshot(self.player.snapshot)

    def close_player(self) -> None:
        self.job_bar.cancel()
        self.player.close()
        self._session.close()

    def refresh_view(self) -> None:
        contents, get_colour = self.context.contents, self.context.get_label_colour
        newest_first = reversed(list(contents.recordings.values()))
        self.recording_list.show_items(
            [_create_item(recording) for recording in newest_first if not recording.trashed]
        )
        keys = dict(zip(contents.actions, _ACTION_KEYS, strict=False)) | {NO_ACTION: _NO_ACTION_KEY}
        self.action_list.show_items(
            [
                ListItem(
                    label,
                    format_label(label),
                    str(contents.clip_counts[label]),
                    get_colour(label),
                    keys.get(label, " "),
                )
                for label in (*contents.actions, NO_ACTION)
            ]
        )
        file = self.recording_list.selected_value
        if file != self._file or file is None:
            self._open_recording(file if isinstance(file, str) else None)
        if self._file:
            subject = contents.recordings[self._file].subject
            self._title_label.setText(" · ".join(filter(None, (self._file, subject))))
        self.span_editor.refresh_view()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._session.playback.play(False)
        super().hideEvent(event)

    def _build_layout(self, import_action: QAction) -> None:
        import_button = Button("Import…", import_action.trigger)
        new_button = Button("New…", lambda: self._prompt_for_action(lambda _: None))
        left = create_panel("Recordings", (self.recording_list, 1), tools=(import_button,))
        right = create_panel("Actions and keys", (self.action_list, 1), tools=(new_button,))
        for sidebar in (left, right):
            sidebar.setFixedWidth(250)
        views = create_row((self.depth_view, 1), (self.colour_view, 1), spacing=2)
        header = create_row(
            (self._title_label, 1), (self.job_bar, 2), self._subject_button, self._suggest_button
        )
        player = create_panel(None, header, self._other_people_label, (views, 1), self.transport)
        top = create_row(left, (player, 1), right)
        self.setLayout(create_column((top, 1), create_panel(None, self.span_editor)))

    def _open_recording(self, file: str | None) -> None:
        self.job_bar.cancel()
        self._file, self._request = file, None
        self.span_editor.set_editor(None)
        self._title_label.setText("")
        self._other_people_label.hide()
        self.colour_view.hide()
        self.depth_view.show_pixels(None, "" if file else "Record takes, or drop a recording here.")
        for widget in (self._subject_button, self._suggest_button, self.transport):
            widget.setVisible(file is not None)
        self._session.playback.play(False)
        if file:
            self._request = SourceRequest(str(self.context.library.get_recording_path(file)))
            self._session.sources.open(self._request)

    def _on_player_notice(self, notice: Notice) -> None:
        """If a recording fails to open, the session keeps the previous one, so hide the player."""
        if notice.failed_request == self._request and self.span_editor.annotation_editor is None:
            self.depth_view.show_pixels(None, "This recording cannot be opened.")
            self._suggest_button.hide()
            self.transport.hide()
        self.context.show_notice(notice)

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        frame, times_ms = snapshot.frame, snapshot.times_ms
        if not self._file or snapshot.request != self._request or not frame or times_ms is None:
            return
        editor = self.span_editor.annotation_editor
        if editor is None or editor.times_ms is not times_ms:
            editor = AnnotationEditor(self.context.library, self._file, times_ms)
            self.span_editor.set_editor(editor)
            self._displayed_frame = None
            if len(editor.annotations) == 1:
                self._span_to_play = editor.annotations[0]
            self._analyse_recording(suggest=False)
        if frame is not self._displayed_frame:
            self._displayed_frame = frame
            self.depth_view.show_pixels(colourise_depth(frame.depth_mm, None))
            self.colour_view.setVisible(frame.colour is not None)
            if frame.colour is not None:
                self.colour_view.show_pixels(rgb_to_pixels(frame.colour))
        if span := self._span_to_play:
            self._span_to_play = None
            self.span_editor.play_span(span)

    def _analyse_recording(self, *, suggest: bool) -> None:
        """Show the motion energy. A new recording with no spans always gets suggestions."""
        editor, cache = self.span_editor.annotation_editor, library_package.cache
        if editor is None:
            return
        library, file = editor.library, editor.file
        if not suggest and (energy := cache.load_cached_energy(library, file)) is not None:
            self.span_editor.timeline.energy = energy
            people_count = cache.load_cached_people_count(library, file)
            if people_count is not None:
                self._other_people_label.setVisible(people_count > 1)
                return
        else:
            suggest = suggest or not editor.annotations
        state = self.context.bridge.snapshot.primary_model_state
        model = state.model if state and suggest else None

        def show_result(result: "ProposalResult") -> None:
            if editor is self.span_editor.annotation_editor:
                self.span_editor.timeline.energy = result.energy
                self._other_people_label.setVisible(result.max_people_count > 1)
                self.span_editor.refresh_view()
            if not suggest:
                return
            if self.context.try_edit(lambda: editor.replace_suggestions(result.suggestions)) == 0:
                self.context.show_info("No unlabelled movement was found in this recording.")

        self.job_bar.start(partial(cache.analyse_recording, library, file, model), show_result)

    def _step_recording(self, offset: int) -> None:
        files = [item.value for item in self.recording_list.items]
        if self._file in files:
            index = min(max(files.index(self._file) + offset, 0), len(files) - 1)
            self.recording_list.selected_value = files[index]
            self.refresh_view()

    def _on_key_pressed(self, key: str) -> None:
        if item := next((item for item in self.action_list.items if item.key == key), None):
            self.action_list.selected_value = item.value
            self.span_editor.apply_label_key(str(item.value))
            self.refresh_view()
        elif key.isdigit():
            self._prompt_for_action(self.span_editor.apply_label_key)

    def _on_action_selected(self, label: str) -> None:
        if self.span_editor.selected:
            self.span_editor.apply_label_key(label)

    def _add_span(self, start_ms: float, end_ms: float) -> None:
        if self.context.contents.actions:
            self.span_editor.add_span(start_ms, end_ms, str(self.action_list.selected_value))
        else:
            self._prompt_for_action(partial(self.span_editor.add_span, start_ms, end_ms))

    def _edit_subject(self) -> None:
        if clips := [clip for clip in self.context.contents.clips if clip.file == self._file]:
            show_subject_dialog(self, self.context, clips)

    def _prompt_for_action(self, on_added: Callable[[str], None]) -> None:
        library = self.context.library

        def add_action(name: str) -> None:
            if labels := self.context.try_edit(partial(bulk_edits.add_actions, library, [name])):
                self.action_list.selected_value = labels[0]
                on_added(labels[0])
                self.refresh_view()

        show_name_dialog(self, "New action", "It gets the next free key.", (), add_action)


def _create_item(recording: Recording) -> ListItem:
    spans = recording.active_annotations
    if len(spans) == 1 and not spans[0].suggested:
        return ListItem(recording.file, format_label(spans[0].label), recording.subject)
    suggestion_count = sum(span.suggested for span in spans)
    note = f"{suggestion_count} to review" if suggestion_count else format_count(len(spans), "span")
    return ListItem(recording.file, recording.name, note)

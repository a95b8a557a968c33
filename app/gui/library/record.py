"""The Record workspace: a form that plans takes, the prompter, and the recorded takes."""

from typing import TYPE_CHECKING

from PyQt6.QtGui import QAction, QHideEvent, QTextCursor
from PyQt6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QSpinBox

from ....core.tracking.result import Part
from ....models.data.labels import NO_ACTION, is_same_name, match_known_name
from ...library import bulk_edits, capture
from ...library.capture import planning
from ...library.schema import MAX_NAME_LENGTH, format_count
from ...session import Snapshot
from ..live.depth import DepthView
from ..widgets.controls import (
    Button,
    create_action,
    create_column,
    create_label,
    create_menu,
    create_panel,
    create_row,
    set_text_or_hide,
)
from .context import LibraryContext, LibraryWorkspace
from .widgets.action_picker import create_pose_picker
from .widgets.clip_grid import ClipGrid
from .widgets.prompter import Prompter, select_sound
from .widgets.sounds import SoundPlayer
from .widgets.thumbnails import ThumbnailCache

if TYPE_CHECKING:
    from ...library.capture.capture_run import CaptureRun

_INSTRUCTIONS = {
    "body": "Press Start, step back until your whole body is in view, and follow the prompts.",
    "hand": "Press Start, hold your hand out towards the camera, and follow the prompts.",
}
_SIMULATOR_INSTRUCTION = "Press Start, and the simulated figure follows the prompts."
_OTHER_PEOPLE_WARNING = (
    "Someone else is in view. They are recorded too, but takes use only the primary person, who "
    "is the nearest and most central one."
)


class RecordWorkspace(LibraryWorkspace):
    """`colour_action` is the window's switch for recording colour."""

    def __init__(
        self, context: LibraryContext, thumbnails: ThumbnailCache, colour_action: QAction
    ) -> None:
        super().__init__(context)
        self.capture_run: CaptureRun | None = None
        self.recorded_part: Part = "body"
        self._recorded_files: set[str] = set()
        self._sound_player: SoundPlayer | None = None
        self._create_form_widgets(colour_action)
        self._stop_button = Button("Stop (Esc)", self.stop)
        self._other_people_label = create_label(_OTHER_PEOPLE_WARNING, "warning", wrap=True)
        self.depth_view, self.prompter = DepthView(), Prompter()
        self.depth_view.mirrored = True  # People position themselves more easily in a mirror.
        self.take_grid = ClipGrid(context, thumbnails, single_row=True)
        self._selection_buttons = (
            Button("Redo take", self._redo_takes),
            Button("Discard", self._discard_takes),
        )
        self._train_button = Button("Keep these and train", context.train_requested.emit)
        start_action = create_action(
            self, "&Start Recording Takes", self.start, "Ctrl+Return", "Ctrl+Enter"
        )
        stop_action = create_action(self, "S&top", self.stop, "Esc")
        self.menus = (create_menu(self, "&Takes", start_action, stop_action),)
        self._build_layout()
        self.setFocusProxy(self.actions_edit)
        for signal in (
            self.actions_edit.textChanged,
            self.example_count_box.valueChanged,
            self.set_checkbox.toggled,
            self.hand_checkbox.toggled,
            self.negative_checkbox.toggled,
        ):
            signal.connect(self._update_plan)
        self.subject_edit.textChanged.connect(self._update_subject)
        self.take_grid.selection_changed.connect(self._update_buttons)
        context.bridge.snapshot_changed.connect(self._show_snapshot)
        context.opened.connect(self._load_library_defaults)
        self._plan_summary = ""
        self._update_visibility()

    def set_actions(self, actions: list[str]) -> None:
        """Fill in the form for recording `actions`."""
        text = "".join(f"{label}\n" for label in actions if label != NO_ACTION)
        self.actions_edit.setPlainText(text)
        self.actions_edit.moveCursor(QTextCursor.MoveOperation.End)  # Typing then adds an action.
        has_negatives = bool(self.context.contents.clip_counts[NO_ACTION])
        self.negative_checkbox.setChecked(NO_ACTION in actions or not has_negatives)

    def start(self) -> None:
        context, options = self.context, self._get_options()
        if self.capture_run or planning.find_blocking_reason(context.bridge.snapshot, options.part):
            return
        names, subject = self._get_action_names(), self.subject_edit.text()
        if plan := context.try_edit(
            lambda: planning.prepare_capture(context.library, names, subject, options)
        ):
            self._start_capture(plan)
        else:
            self.actions_edit.setFocus()

    def stop(self) -> None:
        """Stop recording. The takes so far are kept."""
        if (run := self.capture_run) is None:
            return
        self.capture_run = None
        run.stop()
        self._update_visibility()
        self.context.bridge.run_in_background(run.wait_until_saved, lambda _: self._show_takes(run))

    def refresh_view(self) -> None:
        clips = [
            clip
            for clip in self.context.contents.clips
            if clip.file in self._recorded_files and not clip.trashed
        ]
        self.take_grid.show_clips(clips, "Your takes will appear here, trimmed.")
        self._train_button.setEnabled(bool(clips))
        self._train_button.setDefault(bool(clips))
        self._update_plan()
        self._update_subject()
        self._show_snapshot(self.context.bridge.snapshot)

    def hideEvent(self, event: QHideEvent | None) -> None:
        if event and not event.spontaneous():  # Minimising the window is spontaneous.
            self.stop()
        super().hideEvent(event)

    def _create_form_widgets(self, colour_action: QAction) -> None:
        preferences = self.context.preferences
        self.actions_edit = QPlainTextEdit()
        self.actions_edit.setPlaceholderText("wave\nclap\nside kick\nsquat")
        self.actions_edit.setAccessibleName("Actions")
        self.actions_edit.setTabChangesFocus(True)
        self.actions_edit.setAcceptDrops(False)
        self.actions_edit.setStyleSheet("font-size: 15px")
        self.pose_picker = create_pose_picker(self.context)
        self.subject_edit = QLineEdit()
        self.subject_edit.setPlaceholderText("A name or a code (optional)")
        self.subject_edit.setAccessibleName("Subject")
        self.subject_edit.setMaxLength(MAX_NAME_LENGTH)
        self._known_subject_label = create_label("", "muted", wrap=True)
        self.example_count_box = QSpinBox()
        self.example_count_box.setRange(1, 50)
        self.example_count_box.setValue(3)
        self.set_checkbox = QCheckBox("Record them as one set, without stopping")
        self.set_checkbox.setToolTip("The set is split into repetitions afterwards")
        self.hand_checkbox = QCheckBox("Hand gestures: track only the hand")
        self.negative_checkbox = QCheckBox("Then a take of “none of these”")
        self.negative_checkbox.setToolTip("15 seconds of other movements, as negative examples")
        self.negative_checkbox.setChecked(True)
        self._depth_only_checkbox = QCheckBox("Depth only: save no colour")
        self._depth_only_checkbox.setChecked(not colour_action.isChecked())
        self._depth_only_checkbox.clicked.connect(colour_action.trigger)
        colour_action.toggled.connect(lambda is_on: self._depth_only_checkbox.setChecked(not is_on))
        self.sound_checkbox = QCheckBox("Sound cues")
        self.sound_checkbox.setChecked(preferences.sound_cues)
        self.sound_checkbox.toggled.connect(lambda is_on: setattr(preferences, "sound_cues", is_on))
        self._status_label = create_label("", "muted", wrap=True)
        self.start_button = Button("Start recording", self.start)
        self.start_button.setDefault(True)
        self.start_button.setToolTip("Ctrl+Enter")

    def _build_layout(self) -> None:
        count_label = create_label("Repetitions of each action", "muted")
        self._form_panel = create_panel(
            "Actions to teach, one on each line",
            (self.actions_edit, 1),
            self.pose_picker,
            create_label("Who is performing?", "muted"),
            self.subject_edit,
            self._known_subject_label,
            create_row(count_label, None, self.example_count_box),
            create_column(
                self.set_checkbox,
                self.negative_checkbox,
                self.hand_checkbox,
                self._depth_only_checkbox,
                self.sound_checkbox,
            ),
            self._status_label,
            self.start_button,
        )
        self._form_panel.setFixedWidth(300)
        tools = (*self._selection_buttons, self._train_button)
        self._takes_panel = create_panel("Takes", self.take_grid, tools=tools)
        self._other_people_label.hide()
        camera_panel = create_panel(
            None, (self.depth_view, 1), self._other_people_label, self._stop_button
        )
        top = create_row((self.prompter, 5), (camera_panel, 3))
        main_column = create_column((top, 1), self._takes_panel)
        self.setLayout(create_row(self._form_panel, (main_column, 1)))

    def _load_library_defaults(self) -> None:
        """Fill in the library's actions, and the subject and part of its latest recording."""
        contents = self.context.contents
        self._recorded_files.clear()
        self.set_actions(contents.actions)
        recordings = [entry for entry in contents.recordings.values() if not entry.trashed]
        self.subject_edit.setText(recordings[-1].subject if recordings else "")
        self.hand_checkbox.setChecked(bool(recordings) and recordings[-1].part == "hand")

    def _get_action_names(self) -> list[str]:
        """Return the typed names, in the library's spelling where it already has the action."""
        names: list[str] = []
        for name in planning.parse_action_names(self.actions_edit.toPlainText()):
            names.append(match_known_name(name, [*self.context.contents.actions, *names]))
        return list(dict.fromkeys(names))

    def _get_options(self) -> planning.CaptureOptions:
        return planning.CaptureOptions(
            example_count=self.example_count_box.value(),
            as_sets=self.set_checkbox.isChecked(),
            include_negative=self.negative_checkbox.isChecked(),
            part="hand" if self.hand_checkbox.isChecked() else "body",
        )

    def _update_plan(self) -> None:
        names, poses = self._get_action_names(), self.context.contents.poses
        self.pose_picker.show_actions({name: name in poses for name in names})
        requests = planning.plan_takes(names, self._get_options(), poses)
        minutes = max(round(planning.estimate_duration_seconds(requests) / 60), 1)
        summary = f"{format_count(len(requests), 'take')}, about {format_count(minutes, 'minute')}."
        self._plan_summary = summary if names else ""
        self._update_status()

    def _update_status(self) -> None:
        snapshot, part = self.context.bridge.snapshot, self._get_options().part
        is_simulated = snapshot.source is not None and snapshot.source.simulated
        instruction = _SIMULATOR_INSTRUCTION if is_simulated else _INSTRUCTIONS[part]
        status = "Type the actions' names above."
        if self._plan_summary:
            status = f"{self._plan_summary} {instruction}"
        blocking_reason = planning.find_blocking_reason(snapshot, part)
        self._status_label.setText(blocking_reason or status)
        self.start_button.setEnabled(blocking_reason is None)

    def _update_subject(self) -> None:
        """Point out a known subject, so that a new one is not recorded under the previous name."""
        name = self.context.subject = self.subject_edit.text().strip()
        contents = self.context.contents
        matches = {subject for subject in contents.subjects if is_same_name(subject, name)}
        clip_count = sum(clip.subject in matches for clip in contents.accepted_clips)
        clips = format_count(clip_count, "clip")
        text = f"This subject already has {clips}. Change the name for a new person."
        set_text_or_hide(self._known_subject_label, text if clip_count else None)

    def _update_visibility(self) -> None:
        for widget in (self.prompter, self._stop_button):
            widget.setVisible(self.capture_run is not None)
        for panel in (self._form_panel, self._takes_panel):
            panel.setVisible(self.capture_run is None)

    def _update_buttons(self) -> None:
        for button in self._selection_buttons:
            button.setEnabled(bool(self.take_grid.selected_clips))

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        if self.isVisible():
            # The live model's advice is about the body, and would contradict a hand take's prompts.
            show_advice = not self.hand_checkbox.isChecked()
            zone = self.context.preferences.zone
            self.depth_view.show_snapshot(snapshot, zone, show_advice=show_advice)
            people = snapshot.analysis.people if snapshot.analysis else ()
            self._other_people_label.setVisible(len(people) > 1)
            self._update_status()
        if (run := self.capture_run) is None:
            return
        previous, prompt = self.prompter.prompt, run.prompt
        self.prompter.show_prompt(prompt)
        sound = select_sound(previous, prompt) if previous else None
        if sound and self._sound_player and self.sound_checkbox.isChecked():
            self._sound_player.play_tone(sound)
        if run.should_stop(snapshot):
            self.stop()

    def _start_capture(self, plan: planning.CapturePlan) -> None:
        context, session = self.context, self.context.bridge.session
        source = context.bridge.snapshot.source
        assert source is not None
        if self.sound_checkbox.isChecked() and self._sound_player is None:
            self._sound_player = SoundPlayer(self)
            if not self._sound_player.has_output:
                context.show_info("No audio output was found, so the cues use the system beep.")
        self.capture_run = capture.capture_run.CaptureRun(
            context.library,
            source,
            session.signals.frame_received,
            plan,
            colour=not self._depth_only_checkbox.isChecked(),
            notify=session.signals.notice_posted.emit,
        )
        self.recorded_part, self.prompter.prompt = plan.part, None
        self.prompter.show_prompt(self.capture_run.prompt)
        session.playback.play()
        self._update_visibility()

    def _show_takes(self, run: "CaptureRun") -> None:
        self._recorded_files.update(run.saved_files)
        self.refresh_view()
        if take_count := run.prompt.completed_count:
            if not run.has_errors:  # This message would replace the error in the banner.
                self.context.show_info(
                    f"{format_count(take_count, 'take')} saved in {self.context.library.directory}"
                    ". Double-click a clip to play it, or select it to redo it."
                )
            self._train_button.setFocus()
            self.take_grid.scrollToBottom()

    def _redo_takes(self) -> None:
        context = self.context
        if not (clips := [clip for clip in self.take_grid.selected_clips if clip.label]):
            return
        plan = context.try_edit(lambda: planning.plan_retakes(context.contents, clips))
        if plan is None:
            return
        if blocking_reason := planning.find_blocking_reason(context.bridge.snapshot, plan.part):
            context.show_info(blocking_reason)
        else:
            self._start_capture(plan)

    def _discard_takes(self) -> None:
        clips = self.take_grid.selected_clips
        self.context.apply_edit(lambda library: bulk_edits.trash_clips(library, clips))

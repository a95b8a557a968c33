"""The main window: the header, menus and notices that all workspaces share."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import QByteArray, QMimeData, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PyQt6.QtWidgets import QDialog, QMainWindow, QMenu, QMenuBar, QStackedWidget, QTabBar, QWidget

from ...devices.options import SourceOptionError
from ...models.store import is_model_file
from ..installation.config_file import CONFIG_SUFFIX
from ..session import PRIMARY_SLOT, SECONDARY_SLOT, Notice, Session, Snapshot, SourceRequest
from . import theme
from .dialogs.camera_diagnostics import CameraDiagnosticsDialog, CameraMonitor
from .dialogs.help import MenusByTitle, create_help_menu
from .dialogs.osc import OscDialog
from .live.workspace import LiveWorkspace
from .osc_output import OscOutput
from .preferences import Preferences
from .presentation.view import PresentationView
from .session_bridge import SessionBridge
from .toolbar.export_menu import ExportMenu
from .toolbar.model_picker import ModelPicker
from .toolbar.record_button import RecordButton
from .toolbar.source_picker import SourcePicker
from .widgets.banner import Banner, BannerAction
from .widgets.controls import (
    Button,
    create_action,
    create_column,
    create_label,
    create_menu,
    create_row,
    create_tool_button,
)
from .widgets.status_bar import StatusBar

DEFAULT_SIZE = QSize(1280, 720)
DEFAULT_SCREEN_FRACTION = 0.7  # applies where this is larger than DEFAULT_SIZE
MIN_LABELLED_WIDTH_PX = 1200  # a narrower header has no room for the pickers' labels
MAX_TITLE_BAR_SIZE = QSize(0, 40)  # the actual size is unknown until the window is shown


class MainWindow(QMainWindow):
    """Shows the source and model pickers, the menus, notices and one workspace at a time.

    It emits `closing` once, before the bridge closes. The caller closes the session. Files that are
    dropped on a workspace in `drop_handlers` go to its handler, and other files are opened.
    """

    closing = pyqtSignal()
    config_dropped = pyqtSignal(Path)

    def __init__(self, session: Session, preferences: Preferences) -> None:
        super().__init__()
        self.bridge = bridge = SessionBridge(session)
        self.preferences = preferences
        self.source_picker = SourcePicker(session.sources, preferences)
        self.model_picker = ModelPicker(session.models, preferences, PRIMARY_SLOT)
        self.second_model_picker = ModelPicker(session.models, preferences, SECONDARY_SLOT)
        self.record_button = RecordButton(session.recording, preferences)
        self.banner = Banner(self)
        self.status_bar = StatusBar()
        self.camera_monitor = CameraMonitor(bridge, self)
        self.presentation_view = PresentationView(bridge, self.source_picker.reopen)
        self.osc_output = OscOutput(bridge, preferences, self)
        self.export_menu = ExportMenu(bridge, preferences, self)
        self.tabs = QTabBar()
        self.drop_handlers: dict[QWidget | None, Callable[[list[Path]], object]] = {}
        self.progress_layout = create_column()
        self._workspaces = QStackedWidget()
        self._workspace_menus: list[Sequence[QMenu]] = []
        self._request: SourceRequest | None = None
        self._source_error: str | None = None
        self._menu_bar = QMenuBar()
        self._build_layout()
        self._build_menus()

        self.live_workspace = LiveWorkspace(bridge, preferences)
        self.live_workspace.depth_view.frame_painted.connect(self.status_bar.add_latency_sample)
        self.add_workspace("Live", self.live_workspace, self.live_workspace.menus)
        bridge.snapshot_changed.connect(self._show_snapshot)
        bridge.notice_posted.connect(self.show_notice)
        self.record_button.notice_posted.connect(bridge.notice_posted)
        self.camera_monitor.camera_attached.connect(self._handle_attached_camera)
        self.osc_output.address_changed.connect(
            lambda: self.status_bar.show_osc_address(self.osc_output.requested_address)
        )
        self.osc_output.notice_posted.connect(self._forward_osc_error)
        self.presentation_view.closed.connect(self.show)
        self.source_picker.file_chosen.connect(lambda: self.show_workspace(self.live_workspace))
        self.setAcceptDrops(True)
        self.setWindowTitle("depthact")
        self.resize(DEFAULT_SIZE)
        self.live_workspace.setFocus()

    def restore_window_geometry(self) -> None:
        """Restore the saved position and size, or else choose a size that suits the screen."""
        geometry = QByteArray.fromHex(self.preferences.geometry.encode(errors="ignore"))
        if not self.restoreGeometry(geometry) and (screen := self.screen()):
            max_size = screen.availableSize() - MAX_TITLE_BAR_SIZE
            size = (max_size * DEFAULT_SCREEN_FRACTION).expandedTo(DEFAULT_SIZE)
            self.resize(size.boundedTo(max_size))

    def add_workspace(self, title: str, workspace: QWidget, menus: Sequence[QMenu] = ()) -> None:
        """Add a tab. Its `menus` and their shortcuts are active only while it is selected."""
        self._workspace_menus.append(())
        index = self._workspaces.addWidget(workspace)
        self.tabs.addTab(title)
        shortcut = f"Ctrl+{index + 1}"
        self.addAction(create_action(self, title, lambda: self.show_workspace(workspace), shortcut))
        for menu in menus:
            self.add_menu(workspace, menu)

    def add_menu(self, workspace: QWidget, menu: QMenu) -> None:
        index = self._workspaces.indexOf(workspace)
        self._workspace_menus[index] = (*self._workspace_menus[index], menu)
        self._menu_bar.insertMenu(self.output_menu.menuAction(), menu)
        self._activate_workspace(self.tabs.currentIndex())

    def show_workspace(self, workspace: QWidget) -> None:
        self.tabs.setCurrentIndex(self._workspaces.indexOf(workspace))

    def start_presentation(self) -> None:
        """Replace this window with the full-screen presentation view until that is closed."""
        self.presentation_view.show_on_screen(self.screen())
        for dialog in self.findChildren(QDialog):
            dialog.close()
        self.hide()

    def show_notice(self, notice: Notice, action: BannerAction | None = None) -> None:
        """Show `notice` in the banner. A source error gets a button for its most likely remedy."""
        if action is None and (request := notice.failed_request):
            if request.is_camera:
                action = ("Check the camera…", lambda: self._show_diagnostics(request.spec))
            elif notice.error_type and issubclass(notice.error_type, SourceOptionError):
                action = (
                    "Source options…",
                    lambda: self.source_picker.show_options_dialog(request),
                )
        self.banner.show_notice(notice, action)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        for label in self._picker_labels:
            label.setVisible(self.width() >= MIN_LABELLED_WIDTH_PX)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _get_local_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if not (paths := event and _get_local_paths(event.mimeData())):
            return
        if is_model_file(paths[0]):
            self.model_picker.select_model(paths[0])
        elif paths[0].suffix.lower() == CONFIG_SUFFIX:
            self.config_dropped.emit(paths[0])
        elif handle_drop := self.drop_handlers.get(self._workspaces.currentWidget()):
            handle_drop(paths)
        else:
            self.source_picker.open_path(paths[0])

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.preferences.geometry = self.saveGeometry().toHex().data().decode()
        self.closing.emit()
        self.bridge.close()
        self.osc_output.stop()
        self.presentation_view.blockSignals(True)
        self.presentation_view.close()
        super().closeEvent(event)

    def _build_layout(self) -> None:
        self.tabs.setDrawBase(False)
        self.tabs.setUsesScrollButtons(False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.currentChanged.connect(self._activate_workspace)
        self.present_button = Button("Present", self.start_presentation)
        self.present_button.setIcon(theme.load_icon("present"))
        self.present_button.setToolTip("Show a full-screen view for an audience (F11)")
        about_button = create_tool_button(self.model_picker.about_action)
        self._picker_labels = [
            create_label(text, "muted") for text in ("Source", "Model", "Compare")
        ]
        source_label, model_label, compare_label = self._picker_labels
        header = create_row(
            self.tabs,
            None,
            create_row(source_label, self.source_picker, spacing=6),
            create_row(model_label, self.model_picker, about_button, spacing=6),
            create_row(compare_label, self.second_model_picker, spacing=6),
            spacing=10,
        )
        self._buttons = QWidget()
        self._buttons.setLayout(buttons := create_row(self.record_button, self.present_button))
        if self._menu_bar.isNativeMenuBar():
            header.addWidget(self._buttons)
        else:  # leaves the header's width to the pickers
            buttons.setContentsMargins(0, 2, 10, 0)
            self._menu_bar.setCornerWidget(self._buttons)
        layout = create_column(header, self.progress_layout, (self._workspaces, 1))
        layout.setContentsMargins(10, 2, 10, 2)
        central_widget = QWidget()
        central_widget.setLayout(layout)
        self.setCentralWidget(central_widget)
        self.setMenuBar(self._menu_bar)
        self.setStatusBar(self.status_bar)

    def _build_menus(self) -> None:
        self.file_menu = create_menu(
            self,
            "&File",
            self.source_picker.open_file_action,
            self.source_picker.open_directory_action,
            self.source_picker.recent_menu,
            self.source_picker.options_action,
            create_action(self, "Check the &Camera…", self._show_diagnostics),
            None,
            self.model_picker.open_file_action,
            None,
            *self.record_button.menu_actions,
            None,
            create_action(self, "&Quit", self.close, "Ctrl+Q"),
        )
        self.output_menu = create_menu(
            self,
            "&Output",
            create_action(self, "&Present", self.start_presentation, "F11", "F5"),
            create_action(self, "&OSC…", self._show_osc_dialog),
            self.export_menu,
        )
        self._menu_bar.addMenu(self.file_menu)
        self._menu_bar.addMenu(self.output_menu)
        self.help_menu = create_help_menu(self, self._get_menus_by_title)
        self._menu_bar.addMenu(self.help_menu)

    def _get_menus_by_title(self) -> MenusByTitle:
        common_menus = (self.file_menu, self.output_menu, self.help_menu)
        return {"Every tab": common_menus} | {
            f"{self.tabs.tabText(index)} (Ctrl+{index + 1})": menus
            for index, menus in enumerate(self._workspace_menus)
        }

    def _activate_workspace(self, active_index: int) -> None:
        self._workspaces.setCurrentIndex(active_index)
        for index, menus in enumerate(self._workspace_menus):
            for menu in menus:
                if menu_action := menu.menuAction():
                    menu_action.setVisible(index == active_index)

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        self.source_picker.show_requests(snapshot.request, snapshot.pending_request)
        for picker in (self.model_picker, self.second_model_picker):
            state = snapshot.get_model_state(picker.slot)
            picker.show_model(state, snapshot.pending_models.get(picker.slot))
        can_record = (
            snapshot.source is not None and snapshot.times_ms is None and not snapshot.ended
        )
        self.record_button.show_status(snapshot.recording, can_record=can_record)
        self.status_bar.show_snapshot(snapshot)
        self._show_source_notices(snapshot)

    def _show_source_notices(self, snapshot: Snapshot) -> None:
        request, notice = snapshot.request, self.banner.notice
        has_recovered = self._source_error and not snapshot.source_error
        has_switched = request is not None and request is not self._request
        if notice and notice.failed_request and (has_recovered or has_switched):
            self.banner.dismiss()
        if has_switched and request and snapshot.source:
            self.setWindowTitle(f"{request.name} \N{EN DASH} depthact")
            if snapshot.source.warning:
                self.show_notice(Notice(snapshot.source.warning, failed_request=request))
        if snapshot.source_error and snapshot.source_error != self._source_error:
            self.show_notice(Notice(snapshot.source_error, failed_request=request))
        self._request, self._source_error = request, snapshot.source_error

    def _handle_attached_camera(self, request: SourceRequest) -> None:
        current = self.bridge.snapshot.pending_request or self._request
        if current and current.is_fallback and self.presentation_view.isVisible():
            self.source_picker.open(request)  # presentation mode has no banner to click
        elif current is None or current.spec != request.spec:
            action = ("Use it", lambda: self.source_picker.open(request))
            self.show_notice(Notice(f"{request.name} was plugged in.", "news"), action)

    def _show_osc_dialog(self) -> None:
        OscDialog(self, self.osc_output, self.preferences.osc_address).open()

    def _forward_osc_error(self, notice: Notice) -> None:
        if notice.kind == "problem" and not self.findChild(OscDialog):
            self.bridge.notice_posted.emit(notice)

    def _show_diagnostics(self, *camera_specs: str) -> None:
        CameraDiagnosticsDialog(self, self.bridge, camera_specs).show()


def _get_local_paths(data: QMimeData | None) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []

"""Starting the window, and shutting it down."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from PyQt6.QtCore import QTimer, QtMsgType, qInstallMessageHandler
from PyQt6.QtWidgets import QApplication

from ...core.errors import DepthactError
from ..installation.config import Config
from ..session import Notice, Session
from ..session.allocator import limit_malloc_arenas
from ..termination import get_termination_signals
from .installation_controller import InstallationController
from .library.controller import LibraryController
from .main_window import MainWindow
from .preferences import PreferencesFile, get_preferences_path
from .theme import apply_theme

# PyQt releases the GIL in every call, and by default waits 5 ms to get it back from numba.
GIL_SWITCH_INTERVAL_SECONDS = 0.0002
AUTOSAVE_INTERVAL_MS = 1000  # an installation is more often powered off than closed
_EXIT_NO_DISPLAY = 2  # the status of every error that the user can correct

ErrorCallback = Callable[[object], object]


def run_window(
    config: Config, config_path: Path | None = None, *, on_error: ErrorCallback = print
) -> int:
    """Show the window until it is closed, and return the exit status.

    `config_path` is the file that `config` came from, if any. `on_error` receives the errors that
    the window cannot show.
    """
    application = prepare_application(on_error)
    preferences_file = PreferencesFile(get_preferences_path())
    session = Session()
    try:
        window = MainWindow(session, preferences_file.preferences)
        window.restore_window_geometry()
        _start_autosave(preferences_file, window)
        LibraryController(window)
        window.closing.connect(application.exit)
        _install_handlers(window)
        InstallationController(window, on_error).apply_config(config, config_path)
        window.camera_monitor.poll()
        (window.start_presentation if config.present else window.show)()
        exit_status = application.exec()
        try:
            preferences_file.save_changes()
        except DepthactError as error:
            on_error(error)
    finally:
        session.close()
    window.bridge.wait_for_workers()
    return exit_status


def prepare_application(on_error: ErrorCallback = print) -> QApplication:
    _check_display()
    sys.setswitchinterval(GIL_SWITCH_INTERVAL_SECONDS)
    limit_malloc_arenas()
    application = QApplication.instance() or _create_application(on_error)
    assert isinstance(application, QApplication)
    apply_theme(application)
    return application


def _start_autosave(preferences_file: PreferencesFile, window: MainWindow) -> None:
    """A write error is reported once. Saving is then tried again only on closing."""

    def save_preferences() -> None:
        try:
            preferences_file.save_changes()
        except DepthactError as error:
            timer.stop()
            window.show_notice(Notice(f"The settings cannot be saved. {error}"))

    if preferences_file.error_message:
        window.show_notice(Notice(preferences_file.error_message))
    timer = QTimer(window)
    timer.timeout.connect(save_preferences)
    timer.start(AUTOSAVE_INTERVAL_MS)


def _check_display() -> None:
    """Raise `DepthactError` if no display is configured, since Qt would abort the process."""
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform not in ("win32", "darwin") and not any(map(os.environ.get, variables)):
        raise DepthactError(
            "There is no display for the window. Run this on a desktop, or use "
            "`depthact recognize`, which does not need a display."
        )


def _create_application(on_error: ErrorCallback) -> QApplication:
    """Qt also aborts if the display is unreachable or a platform library is missing."""

    def handle_qt_message(message_type: QtMsgType, _: object, __: str | None) -> None:
        if message_type == QtMsgType.QtFatalMsg:
            on_error("The window cannot use the display. Run `depthact doctor` for the cause.")
            # Qt calls abort() when this handler returns, and an exception cannot pass through it.
            os._exit(_EXIT_NO_DISPLAY)

    qInstallMessageHandler(handle_qt_message)
    application = QApplication(["depthact"])
    qInstallMessageHandler(None)
    return application


def _install_handlers(window: MainWindow) -> None:
    """Close the window on a termination signal, and show the exceptions that would abort PyQt."""

    def show_error(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
        window.bridge.notice_posted.emit(Notice.from_error(error))

    sys.excepthook = show_error
    for signal_number in get_termination_signals():
        signal.signal(signal_number, lambda *_: window.bridge.call_on_gui_thread(window.close))

"""The theme: colours, fonts, icons and the style sheet."""

from collections.abc import Sequence

from PyQt6.QtGui import QColor, QFont, QIcon, QPainter, QPalette
from PyQt6.QtWidgets import QApplication

from ...assets import ASSETS
from ..outputs import colours
from ..outputs.colours import ACCENT, AMBER, BACKGROUND, FAINT, LINE, MUTED, PANEL, TEXT

BLACK = colours.BLACK
RAISED = "#212833"
RED = "#f0645a"

TEXT_PX = 12
ICON_PX = 144  # A multiple of both displayed sizes, 16 and 18 px.

_ICON_DIRECTORY = (ASSETS / "icons").as_posix()
_STYLE_SHEET = f"""
QToolTip {{ background: {RAISED}; color: {TEXT}; border: 1px solid {LINE}; padding: 4px; }}
QFrame[role=panel] {{ background: {PANEL}; border-radius: 8px; }}
QFrame[role=problem] {{ background: #3a2c17; border-radius: 8px; }}
QFrame[role=news] {{ background: #15353a; border-radius: 8px; }}
QLabel[role=heading] {{ color: {MUTED}; font-size: 11px; font-weight: 600; }}
QLabel[role=title] {{ font-size: 17px; font-weight: 600; }}
QLabel[role=muted] {{ color: {MUTED}; }}
QLabel[role=faint] {{ color: {FAINT}; font-size: 11px; }}
QLabel[role=warning] {{ color: {AMBER}; }}
QLabel[role=good] {{ color: {ACCENT}; }}
QLabel[role=badge], QLabel[role=alarm], QLabel[role=advice] {{
    background: rgba(8, 10, 14, 205); border-radius: 5px; padding: 4px 8px; }}
QLabel[role=badge] {{ color: {AMBER}; font-size: 11px; font-weight: 600; }}
QLabel[role=alarm] {{ color: {RED}; font-size: 11px; font-weight: 600; }}
QLabel[role=advice] {{ font-size: 17px; padding: 8px 14px; }}
QMenuBar {{ background: {BACKGROUND}; color: {MUTED}; padding: 2px 4px 0; }}
QMenuBar::item {{ padding: 3px 8px; border-radius: 4px; }}
QMenuBar::item:selected {{ background: {RAISED}; color: {TEXT}; }}
QMenu {{ background: {RAISED}; border: 1px solid {LINE}; padding: 4px; }}
QMenu::item {{ padding: 5px 22px 5px 8px; border-radius: 4px; }}
QMenu::item:selected {{ background: {LINE}; }}
QMenu::item:disabled {{ color: {FAINT}; }}
QMenu::separator {{ height: 1px; background: {LINE}; margin: 4px 6px; }}
QMenu::indicator {{ width: 14px; height: 14px; left: 4px; }}
QMenu::indicator:checked, QCheckBox::indicator:checked {{
    image: url("{_ICON_DIRECTORY}/tick.svg"); }}
QCheckBox::indicator {{ width: 14px; height: 14px; border: 1px solid {FAINT}; border-radius: 3px; }}
QCheckBox::indicator:focus {{ border-color: {ACCENT}; }}
QPushButton, QComboBox, QLineEdit, QAbstractSpinBox {{
    background: {RAISED}; border: 1px solid {RAISED}; border-radius: 6px; padding: 5px 10px; }}
QPushButton:hover, QComboBox:hover, QToolButton:hover {{ background: {LINE}; }}
QPushButton:default:enabled {{ background: #1d5553; }}
QPushButton:disabled, QComboBox:disabled, QAbstractSpinBox:disabled {{ color: {FAINT}; }}
QPushButton[role=picker] {{ text-align: left; }}
QPushButton::menu-indicator, QComboBox::down-arrow, QAbstractSpinBox::down-arrow {{
    image: url("{_ICON_DIRECTORY}/down.svg"); width: 14px; height: 14px; }}
QAbstractSpinBox::up-arrow {{
    image: url("{_ICON_DIRECTORY}/up.svg"); width: 14px; height: 14px; }}
QPushButton::menu-indicator {{ subcontrol-origin: content; subcontrol-position: center right; }}
QComboBox::drop-down, QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{
    border: none; width: 20px; }}
QToolButton {{ background: transparent; border: 1px solid transparent; border-radius: 6px;
    padding: 3px; }}
QToolButton::menu-indicator {{ image: none; }}
QToolButton:checked {{ background: #1d4547; }}
QToolButton:disabled {{ color: {FAINT}; background: transparent; }}
QPushButton:focus, QToolButton:focus, QComboBox:focus, QLineEdit:focus, QAbstractSpinBox:focus {{
    border-color: {ACCENT}; }}
QTabBar::tab {{ color: {MUTED}; font-size: 13px; font-weight: 600; padding: 6px 10px;
    border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {ACCENT}; }}
QSlider {{ min-height: 18px; }}
QSlider::groove:horizontal {{ height: 4px; background: {LINE}; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {ACCENT}; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {TEXT}; width: 12px; margin: -4px 0;
    border-radius: 6px; }}
QSlider::handle:horizontal:focus {{ background: {ACCENT}; }}
QSlider::sub-page:horizontal:disabled, QSlider::handle:horizontal:disabled {{ background: {LINE}; }}
QScrollArea, QScrollArea > QWidget > QWidget, QTreeView {{ background: transparent; border: none; }}
QTreeView::item {{ padding: 2px 0; }}
QHeaderView::section {{ background: {PANEL}; color: {MUTED}; border: none; padding: 4px; }}
QScrollBar:vertical {{ background: transparent; width: 8px; }}
QScrollBar:horizontal {{ background: transparent; height: 8px; }}
QScrollBar::handle {{ background: {LINE}; border-radius: 4px; min-height: 24px; min-width: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
QProgressBar {{ background: {LINE}; border: none; border-radius: 3px; text-align: center; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 3px; }}
QTreeView::item:selected {{ background: #1d5553; }}
QFileDialog QToolButton#toParentButton {{ qproperty-icon: url("{_ICON_DIRECTORY}/arrow-up.svg"); }}
QFileDialog QToolButton#backButton {{ qproperty-icon: url("{_ICON_DIRECTORY}/arrow-left.svg"); }}
QFileDialog QToolButton#forwardButton {{
    qproperty-icon: url("{_ICON_DIRECTORY}/arrow-right.svg"); }}
QStatusBar::item {{ border: none; }}
"""


def apply_theme(application: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(RAISED), QColor(BACKGROUND))
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), TEXT),
        ((role.Base, role.AlternateBase), PANEL),
        ((role.Highlight,), "#1d5553"),
        ((role.PlaceholderText,), FAINT),
    ):
        for colour_role in roles:
            palette.setColor(colour_role, QColor(colour))
    for colour_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, colour_role, QColor(FAINT))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setFont(create_font(TEXT_PX))
    application.setStyleSheet(_STYLE_SHEET)
    application.setWindowIcon(load_icon("depthact"))


def create_font(size_px: float, *, bold: bool = False) -> QFont:
    font = QFont(QApplication.font())
    font.setPixelSize(max(1, round(size_px)))
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def load_icon(name: str) -> QIcon:
    """Load assets/icons/`name`.svg, with a faded variant for disabled controls."""
    pixmap = QIcon(f"{_ICON_DIRECTORY}/{name}.svg").pixmap(ICON_PX, ICON_PX)
    icon, faded = QIcon(pixmap), pixmap.copy()
    with QPainter(faded) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
        painter.fillRect(faded.rect(), QColor(0, 0, 0, 70))
    icon.addPixmap(faded, QIcon.Mode.Disabled)
    return icon


def get_action_colour(name: str, labels: Sequence[str]) -> QColor:
    return QColor(colours.get_action_colour(name, labels))

"""The dialog that edits a source's options."""

from collections.abc import Callable
from dataclasses import replace

from PyQt6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from ....core.errors import DepthactError
from ....devices.files.formats import BAG_SUFFIXES
from ....devices.options import DEPTH_MODES, ROTATIONS_DEGREES, SourceOptions
from ...session import SourceRequest
from ..widgets.controls import ModelessDialog, create_label

_FILE_OPTIONS_HELP = (
    "Arrays and image sequences store no camera parameters, so enter them here. "
    "Recordings store their own."
)


class SourceOptionsDialog(ModelessDialog):
    """Shows the options that apply to `request`, and passes the edited request to `reopen`."""

    def __init__(
        self,
        parent: QWidget | None,
        request: SourceRequest,
        reopen: Callable[[SourceRequest], None],
    ) -> None:
        super().__init__(
            parent, f"Options for {request.name}", accept_text="Open", reject_text="Cancel"
        )
        options = request.options
        self.device = QSpinBox()
        self.device.setValue(options.device)
        self.depth_mode = QComboBox()
        self.depth_mode.addItems(DEPTH_MODES)
        self.depth_mode.setCurrentText(options.depth_mode)
        self.fps = _create_spin_box(options.fps, 1000, 2, " fps")
        self.focal_length = _create_spin_box(options.focal_px, 20_000, 1, " px")
        self.depth_unit = _create_spin_box(options.depth_unit_mm, 10_000, 3, " mm")
        self.mirrored = QCheckBox("The frames are mirrored")
        self.mirrored.setChecked(options.mirrored)
        self.rotation = QComboBox()
        for degrees in ROTATIONS_DEGREES:
            self.rotation.addItem(f"{degrees}° clockwise" if degrees else "None", degrees)
        self.rotation.setCurrentIndex(ROTATIONS_DEGREES.index(options.rotation_degrees))
        self.colour = QCheckBox("Use colour if available")
        self.colour.setChecked(options.colour)
        self._request, self._reopen = request, reopen

        form = QFormLayout()
        if request.is_camera:
            form.addRow("Device index", self.device)
        elif request.spec.endswith(BAG_SUFFIXES) or options.device:
            form.addRow("Depth topic index", self.device)
        if request.spec == "azure":
            form.addRow("Depth mode", self.depth_mode)
        if request.is_path:
            form.addRow(create_label(_FILE_OPTIONS_HELP, "muted", wrap=True))
            form.addRow("Frame rate", self.fps)
            form.addRow("Focal length", self.focal_length)
            form.addRow("Depth unit", self.depth_unit)
            form.addRow("", self.mirrored)
        if request.is_camera or request.is_path:
            form.addRow("Rotation", self.rotation)
        form.addRow("", self.colour)
        self._error_label = create_label("", "warning", wrap=True)
        self.set_content(form, self._error_label)

    def accept(self) -> None:
        try:
            options = SourceOptions(
                fps=self.fps.value() or None,
                focal_px=self.focal_length.value() or None,
                depth_unit_mm=self.depth_unit.value() or None,
                mirrored=self.mirrored.isChecked(),
                device=self.device.value(),
                depth_mode=self.depth_mode.currentText(),
                colour=self.colour.isChecked(),
                rotation_degrees=self.rotation.currentData(),
            )
        except DepthactError as error:
            self._error_label.setText(str(error))
            return
        self._reopen(replace(self._request, options=options))
        super().accept()


def _create_spin_box(
    value: float | None, max_value: float, decimals: int, unit: str
) -> QDoubleSpinBox:
    spin_box = QDoubleSpinBox()
    spin_box.setDecimals(decimals)
    spin_box.setRange(0, max_value)
    spin_box.setSuffix(unit)
    spin_box.setSpecialValueText("Default")
    spin_box.setValue(value or 0)
    return spin_box

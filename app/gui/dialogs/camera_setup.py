"""The dialog for mounting the camera and setting the active zone."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PyQt6.QtCore import QSignalBlocker, pyqtSlot
from PyQt6.QtWidgets import QCheckBox, QDoubleSpinBox, QWidget

from ....core.frame import Camera
from ....core.tracking.floor_coordinates import FloorPlane
from ....core.tracking.zone import MAX_EXTENT_MM, Zone
from ...installation import camera_placement as placement
from ...session import Snapshot
from ..session_bridge import SessionBridge
from ..widgets.controls import (
    Alignment,
    Button,
    ModelessDialog,
    create_column,
    create_label,
    create_row,
    set_role,
)
from ..widgets.depth_rendering import render_depth
from ..widgets.image_view import ImageView
from ..widgets.person_captions import get_display_colour
from .floor_plan import MIN_ZONE_SIZE_MM, SNAP_MM, ZONE_EDGE_PAIRS, FloorPlan

DEFAULT_ZONE = Zone(near_mm=2400, far_mm=4000, left_mm=-1200, right_mm=1200)
LEGEND = (
    "Green: a whole body is in view. Grey: only part of it is. Amber: the active zone, in which "
    "people are recognised. Drag to draw, move or resize the zone."
)
NO_ADJUSTMENT = "The camera is well placed."
_EDGE_NAMES = {"near_mm": "Near", "far_mm": "Far", "left_mm": "Left", "right_mm": "Right"}
_TRUNK_HEIGHT_M = 1.0


class CameraSetupDialog(ModelessDialog):
    """Follows the session's snapshots, and calls `on_zone_change` after each edit of the zone."""

    def __init__(
        self,
        parent: QWidget | None,
        bridge: SessionBridge,
        zone: Zone | None,
        on_zone_change: Callable[[Zone | None], None],
    ) -> None:
        super().__init__(parent, "Camera setup")
        self._bridge, self._on_zone_change = bridge, on_zone_change
        self._last_zone = zone or DEFAULT_ZONE
        self._assessed: tuple[Camera, FloorPlane | None, Zone | None] | None = None
        self.depth_view, self.floor_plan = ImageView("Depth"), FloorPlan()
        self.pose_label = create_label(wrap=True)
        self.advice_label = create_label(wrap=True)
        self.advice_label.setMinimumHeight(56)
        self.advice_label.setAlignment(Alignment.AlignTop)
        self.zone_checkbox = QCheckBox("Use an active zone")
        self.zone_checkbox.clicked.connect(
            lambda is_checked: self._edit_zone(self._last_zone if is_checked else None)
        )
        self.spin_boxes = {edge: self._create_spin_box(edge) for edge in _EDGE_NAMES}
        self._build_layout()
        self.floor_plan.zone_dragged.connect(self._edit_zone)
        bridge.snapshot_changed.connect(self._show_snapshot)
        self._show_zone(zone)

    def _build_layout(self) -> None:
        measure_button = Button("Measure again", self._bridge.session.tracking.reset_background)
        measure_button.setToolTip("Reset the background model, and find the floor again")
        camera_column = create_column(
            (self.depth_view, 1),
            create_row((self.pose_label, 1), measure_button),
            self.advice_label,
        )
        plan_column = create_column((self.floor_plan, 1), create_label(LEGEND, "muted", wrap=True))
        fields = [
            create_row(create_label(name, "muted"), self.spin_boxes[edge], spacing=6)
            for edge, name in _EDGE_NAMES.items()
        ]
        self.set_content(
            (create_row((camera_column, 1), (plan_column, 1), spacing=16), 1),
            create_row(self.zone_checkbox, None, *fields, spacing=14),
            width=820,
        )
        self.resize(960, 580)

    def _create_spin_box(self, edge: str) -> QDoubleSpinBox:
        spin_box = QDoubleSpinBox()
        spin_box.setAccessibleName(f"{_EDGE_NAMES[edge]} edge")
        spin_box.setSuffix(" m")
        spin_box.setSingleStep(SNAP_MM / 1000)
        spin_box.setKeyboardTracking(False)
        spin_box.setFixedWidth(96)
        spin_box.valueChanged.connect(partial(self._set_edge, edge))
        return spin_box

    def _set_edge(self, edge: str, metres: float) -> None:
        self._edit_zone(replace(self._last_zone, **{edge: round(1000 * metres)}))

    def _edit_zone(self, zone: Zone | None) -> None:
        """An edit drops any limits in image fractions, which the plan does not show."""
        zone = zone and replace(zone, left=Zone.left, right=Zone.right)
        self._show_zone(zone)
        self._on_zone_change(zone)

    def _show_zone(self, zone: Zone | None) -> None:
        self.floor_plan.zone, self._last_zone = zone, zone or self._last_zone
        self.zone_checkbox.setChecked(zone is not None)
        for (low_edge, high_edge), min_mm in zip(ZONE_EDGE_PAIRS, (-MAX_EXTENT_MM, 0), strict=True):
            low_mm, high_mm = (
                getattr(self._last_zone, low_edge),
                getattr(self._last_zone, high_edge),
            )
            size_mm = min(MIN_ZONE_SIZE_MM, high_mm - low_mm)
            for edge, value_mm, (lower_mm, upper_mm) in (
                (low_edge, low_mm, (min_mm, high_mm - size_mm)),
                (high_edge, high_mm, (low_mm + size_mm, MAX_EXTENT_MM)),
            ):
                with QSignalBlocker(spin_box := self.spin_boxes[edge]):
                    spin_box.setRange(lower_mm / 1000, upper_mm / 1000)
                    spin_box.setValue(value_mm / 1000)
                spin_box.setEnabled(zone is not None)
        self._show_snapshot(self._bridge.snapshot)

    @pyqtSlot(Snapshot)  # a declared slot is disconnected when the dialog is deleted
    def _show_snapshot(self, snapshot: Snapshot) -> None:
        plan, people = self.floor_plan, snapshot.analysis.people if snapshot.analysis else ()
        self.depth_view.show_pixels(render_depth(snapshot, plan.zone), "No source is open")
        plan.people = [
            (person, get_display_colour(snapshot, person.person_id)) for person in people
        ]
        if snapshot.frame is None or snapshot.status_message:
            self._assessed = None
            self.pose_label.setText(snapshot.status_message or "")
            self.advice_label.clear()
        elif (inputs := (snapshot.frame.camera, snapshot.floor_mm, plan.zone)) != self._assessed:
            self._assessed = inputs
            self._show_placement(*inputs)
        plan.update()

    def _show_placement(
        self, camera: Camera, floor_mm: FloorPlane | None, zone: Zone | None
    ) -> None:
        plan, pose = self.floor_plan, floor_mm and placement.CameraPose.from_floor(floor_mm)
        advice = placement.recommend_adjustments(camera, pose, zone)
        self.advice_label.setText("\n".join(advice) or NO_ADJUSTMENT)
        set_role(self.advice_label, "warning" if advice else "good")
        if pose is None:
            plan.view_area = plan.whole_body_area = np.empty((0, 2))
            self.pose_label.setText("The camera's height and tilt are unknown.")
            return
        plan.view_area = placement.compute_visible_area(camera, pose, (_TRUNK_HEIGHT_M,))
        plan.whole_body_area = placement.compute_visible_area(camera, pose)
        min_distance_m = placement.compute_min_distance(camera, pose)
        coverage = "A whole body is nowhere in view."
        if math.isfinite(min_distance_m):
            max_distance_m = plan.whole_body_area[:, 1].max()
            coverage = (
                f"A whole body is in view from {min_distance_m:.1f} to {max_distance_m:.1f} m."
            )
        direction = "down" if pose.tilt_degrees >= 0 else "up"
        tilt = f"{abs(pose.tilt_degrees):.0f}° {direction}"
        self.pose_label.setText(f"Height {pose.height_m:.2f} m, tilt {tilt}\n{coverage}")

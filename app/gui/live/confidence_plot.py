"""The scrolling plot of confidences."""

import math

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt

from ....core.analysis import Analysis
from ....core.clock import RATE_HZ
from ....core.events import Event
from ...session import Snapshot
from ...session.model_runner import HISTORY_SECONDS
from .. import theme
from ..widgets.person_captions import format_label_with_count

MIN_VISIBLE_CONFIDENCE = 0.03  # a curve that stays below this is invisible, but costs time to draw
MIN_SPAN_SECONDS = 4.0
Y_MAX = 1.3  # leaves space above the curves for the events' labels


class ConfidencePlot(pg.PlotWidget):
    """Plots the primary person's confidences and motion energy, and labels their events."""

    def __init__(self) -> None:
        super().__init__(background=theme.PANEL, enableMenu=False)
        self.setAccessibleName("Confidence history")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(70)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setYRange(-0.02, Y_MAX, padding=0)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.MUTED)
            axis.setStyle(tickFont=theme.create_font(10), tickLength=3, hideOverlappingLabels=False)
            axis.setCacheMode(axis.CacheMode.DeviceCoordinateCache)
        self.getAxis("left").setTicks([[(0, "0"), (0.5, "50"), (1, "100")]])
        self.getAxis("left").setWidth(32)
        self.getPlotItem().layout.setContentsMargins(0, 0, 12, 0)
        self._energy_curve = pg.PlotCurveItem(pen=None, brush=pg.mkBrush(theme.LINE), fillLevel=0)
        self.addItem(self._energy_curve)
        self.curves: list[pg.PlotCurveItem] = []
        self.event_items: list[pg.TextItem] = []
        self._labels: tuple[str, ...] = ()
        self._span_seconds = 0.0
        self._plotted_analysis: Analysis | None = None
        self._set_span(HISTORY_SECONDS)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        state, times_ms = snapshot.primary_model_state, snapshot.times_ms
        if snapshot.analysis is self._plotted_analysis:
            return
        self._plotted_analysis = snapshot.analysis
        span_seconds = HISTORY_SECONDS if times_ms is None else np.ceil(times_ms[-1] / 1000)
        if snapshot.in_playlist and state:  # the history restarts with each clip
            history_seconds = len(state.history) / RATE_HZ
            span_seconds = np.ceil(history_seconds / MIN_SPAN_SECONDS) * MIN_SPAN_SECONDS
        self._set_span(min(max(span_seconds, MIN_SPAN_SECONDS), HISTORY_SECONDS))
        if state is None or state.analysis is None:
            for item in (self._energy_curve, *self.curves, *self.event_items):
                item.hide()
            return
        self._set_labels(state.labels)
        now_seconds, history = state.analysis.time_ms / 1000, state.get_primary_history()
        seconds = np.array([analysis.time_ms for analysis in state.history]) / 1000 - now_seconds
        confidences = np.array([analysis.confidences for analysis in history]).T
        energies = np.minimum([analysis.energy for analysis in history], 1.0)
        self._energy_curve.setData(seconds, energies)
        self._energy_curve.show()
        for curve, values in zip(self.curves, confidences, strict=True):
            curve.setVisible(bool(values.max() >= MIN_VISIBLE_CONFIDENCE))
            if curve.isVisible():
                is_nonzero = values >= MIN_VISIBLE_CONFIDENCE / 3
                curve.setData(seconds, values, connect=is_nonzero | np.roll(is_nonzero, -1))
        events = [event for analysis in history for event in analysis.events]
        self._label_events(events, now_seconds)

    def _set_span(self, span_seconds: float) -> None:
        if span_seconds != self._span_seconds:
            self._span_seconds = span_seconds
            self.setXRange(-span_seconds, 0, padding=0)
            ages = range(0, int(span_seconds), 5 if span_seconds > 8 else 1)
            ticks = [(-age, f"\N{MINUS SIGN}{age} s" if age else "now") for age in ages]
            self.getAxis("bottom").setTicks([ticks])

    def _set_labels(self, labels: tuple[str, ...]) -> None:
        if labels == self._labels:
            return
        for curve in self.curves:
            self.removeItem(curve)
        # pyqtgraph takes several times as long to draw with pens wider than one pixel.
        pens = [pg.mkPen(theme.get_action_colour(label, labels), width=1) for label in labels]
        self._labels = labels
        self.curves = [pg.PlotCurveItem(pen=pen, antialias=True) for pen in pens]
        for curve in self.curves:
            self.addItem(curve)

    def _label_events(self, events: list[Event], now_seconds: float) -> None:
        """Label the events, newest first, omitting labels that would overlap a newer one."""
        while len(self.event_items) < len(events):
            self.event_items.append(pg.TextItem(anchor=(1, 0)))
            self.event_items[-1].setFont(theme.create_font(10))
            self.addItem(self.event_items[-1], ignoreBounds=True)
        seconds_per_px = self._span_seconds / max(1.0, self.getPlotItem().vb.width())
        max_x = math.inf
        for item, event in zip(self.event_items, reversed(events), strict=False):
            x = event.emitted - now_seconds
            item.setVisible(bool(x <= max_x))
            if x <= max_x:
                text = format_label_with_count(event.label, event.repetition_count)
                item.setText(text, theme.get_action_colour(event.label, self._labels))
                item.setPos(x, Y_MAX)
                max_x = x - (item.textItem.boundingRect().width() - 4) * seconds_per_px
        for item in self.event_items[len(events) :]:
            item.hide()

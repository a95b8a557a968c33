from types import SimpleNamespace

import pytest

from depthact.devices import pacing
from tests.devices.builders import make_frames


def test_realtime_reading_caps_the_wait_at_a_clock_jump(monkeypatch):
    sleeps = []
    clock = SimpleNamespace(monotonic=lambda: 100 + sum(sleeps), sleep=sleeps.append)
    monkeypatch.setattr(pacing, "time", clock)
    frames = make_frames(4, times_ms=[0, 500, 10**11, 10**11 + 500])
    source = SimpleNamespace(live=False, frames=lambda: frames)
    assert list(pacing.read_frames(source, realtime=True)) == frames
    assert sleeps == pytest.approx([0, 0.5, 10, 0.5])


def test_pacer_applies_speed_limits_lag_and_resets(monkeypatch):
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: 100.0))
    pacer = pacing.FramePacer(max_gap_seconds=1, max_lag_seconds=0.1)
    pacer.advance(0, 100.0)
    assert pacer.compute_due_time(500, speed=2) == 100.25
    assert pacer.compute_due_time(9000) == 101
    pacer.advance(0, 50.0)
    assert pacer.compute_due_time(500) == 99.9
    pacer.reset()
    assert pacer.compute_due_time(500) == 100

import shutil
import threading

import numpy as np
import pytest

from depthact.app.session import SECONDARY_SLOT, Session, SourceRequest
from depthact.core.engine import PRE_ROLL_SECONDS
from depthact.core.pipeline import detect_events
from depthact.devices.factory import open_source
from depthact.models.store import load_model
from tests.app.fakes import LEFT, RIGHT, save_clip, wait_until


def play_to_end(session, path):
    session.sources.open(SourceRequest(str(path)))
    wait_until(lambda: session.snapshot.ended and session.snapshot.request.spec == str(path))
    return session.snapshot


def wait_for_frame(session, frame_index):
    def get_snapshot_if_ready():
        snapshot = session.snapshot
        return snapshot.frame_index == frame_index and snapshot.display_maps and snapshot

    return wait_until(get_snapshot_if_ready)


def test_every_frame_is_emitted_and_every_tick_is_analysed(session, backend, tmp_path):
    times_ms = []
    session.signals.frame_received.connect(lambda frame: times_ms.append(frame.time_ms))
    snapshot = play_to_end(session, save_clip(tmp_path / "a.npy"))
    assert times_ms == list(snapshot.times_ms)
    assert backend.models["arms"].last_engine.analysed_ms == times_ms[::2]
    events = snapshot.primary_model_state.events
    assert [(event.label, event.start, event.end) for event in events] == [
        (LEFT, 0.2, 0.6),
        (RIGHT, 1.0, 1.533),
    ]
    assert not snapshot.playing


def test_action_truncated_by_end_of_clip_fires(session, tmp_path):
    snapshot = play_to_end(session, save_clip(tmp_path / "a.npy", frames=12))
    assert [event.label for event in snapshot.primary_model_state.events] == [LEFT]


def test_seek_analyses_pre_roll_without_emitting_it(session, backend, tmp_path):
    times_ms = play_to_end(session, save_clip(tmp_path / "a.npy", frames=400)).times_ms
    emitted_ms = []
    session.signals.analysis_ready.connect(
        lambda request, labels, analysis: emitted_ms.append(analysis.time_ms)
    )
    session.playback.seek(350)
    assert wait_for_frame(session, 350).frame.time_ms == times_ms[350]
    expected = [ms for ms in times_ms[:351:2] if ms >= times_ms[350] - 1000 * PRE_ROLL_SECONDS]
    assert backend.models["arms"].last_engine.analysed_ms == expected
    assert emitted_ms == [times_ms[350]]


def test_queued_steps_accumulate_and_are_clamped(session, tmp_path):
    play_to_end(session, save_clip(tmp_path / "a.npy"))
    session.playback.seek(10)
    for frame_count in (1, 1, -1, 1, 1):
        session.playback.step(frame_count)
    wait_for_frame(session, 13)
    session.playback.step(1)
    assert wait_for_frame(session, 14).primary_model_state.prediction.stage == "ongoing"
    session.playback.step(-99)
    assert not wait_for_frame(session, 0).playing


def test_looping_lists_every_event_once(session, tmp_path, monkeypatch):
    monkeypatch.setattr("depthact.app.session.players.LOOP_DELAY_SECONDS", 0.0)
    emitted_events = []
    session.signals.analysis_ready.connect(
        lambda request, labels, analysis: emitted_events.extend(analysis.events)
    )
    session.playback.loop = True
    session.sources.open(SourceRequest(str(save_clip(tmp_path / "a.npy"))))
    wait_until(lambda: len(emitted_events) >= 6)
    assert [event.label for event in session.snapshot.primary_model_state.events] == [LEFT, RIGHT]


def test_playlist_clips_are_analysed_separately(session, tmp_path):
    save_clip(tmp_path / "list/new.npy", frames=12)
    save_clip(tmp_path / "list/seen.npy", frames=12)
    state = play_to_end(session, tmp_path / "list").primary_model_state
    assert [event.label for event in state.events] == [LEFT, LEFT]
    assert state.trained_on_clip
    session.playback.seek(3)
    snapshot = wait_for_frame(session, 3)
    assert snapshot.clip_path.name == "new.npy"
    assert not snapshot.primary_model_state.trained_on_clip


def test_playlist_reports_ground_truth_of_current_clip(session, data, tmp_path):
    for name in ("a10_s02_e01_sdepth.mat", "a13_s02_e01_sdepth.mat"):
        shutil.copy(data / "MSRAction3D" / name, tmp_path)
    snapshot = play_to_end(session, tmp_path)
    span = snapshot.primary_model_state.ground_truth[-1]
    assert span.label == "bend"
    assert span.start == pytest.approx(snapshot.source.truth(999)[-1].start)


def test_invalid_file_or_model_keeps_previous_one(session, notices, tmp_path):
    previous = play_to_end(session, save_clip(tmp_path / "a.npy"))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:5000])
    session.sources.open(SourceRequest(str(tmp_path / "cut.npy")))
    wait_until(lambda: notices)
    session.models.load("broken.npz")
    wait_until(lambda: len(notices) == 2 and not session.snapshot.pending_models)
    assert "cut.npy" in notices[0].text
    assert "broken.npz" in notices[1].text
    assert session.snapshot.source is previous.source
    assert session.snapshot.primary_model_state.name == "arms"


def test_file_stays_on_first_frame_until_model_loads(backend, tmp_path):
    compiled = threading.Event()
    session = backend.create_session(
        load_model=lambda name: compiled.wait(20) and backend.load_model(name)
    )
    session.playback.speed, session.playback.loop = 1000.0, False
    session.models.load("arms")
    session.sources.open(SourceRequest(str(save_clip(tmp_path / "a.npy"))))
    first_snapshot = wait_until(lambda: session.snapshot.frame and session.snapshot)
    wait_until(lambda: session.snapshot is not first_snapshot)
    assert session.snapshot.frame_index == 0
    assert "Preparing" in session.snapshot.status_message
    compiled.set()
    wait_until(lambda: session.snapshot.ended)
    assert len(session.snapshot.primary_model_state.events) == 2
    assert session.close(20)


def test_missing_colour_stops_only_the_colour_model(session, tmp_path):
    session.models.load("colour", slot=SECONDARY_SLOT)
    wait_until(lambda: len(session.snapshot.model_states) == 2)
    depth_state, colour_state = play_to_end(session, save_clip(tmp_path / "a.npy")).model_states
    assert len(depth_state.events) == 2
    assert "needs colour" in colour_state.error_message


def test_session_events_equal_pipeline_events_on_real_clip(data):
    path = data / "UTD-MHAD/Depth/a13_s2_t1_depth.mat"
    with open_source(path) as source:
        expected = list(detect_events(load_model("everyday").create_engine(), source.frames()))
    session = Session()
    session.playback.speed, session.playback.loop = 1000.0, False
    session.models.load("everyday")
    wait_until(lambda: session.snapshot.model_states or session.snapshot.model_error, 300)
    assert session.snapshot.model_error is None
    state = play_to_end(session, path).primary_model_state
    assert session.close(20)
    assert list(state.events) == expected
    assert state.prediction.label == state.ground_truth[-1].label == "boxing"


def test_file_without_a_person_posts_a_notice(session, notices, tmp_path):
    np.save(path := tmp_path / "blank.npy", np.zeros((4, 48, 64), np.uint16))
    play_to_end(session, path)
    (notice,) = notices
    assert notice.text == "Nobody was seen in blank.npy. Its frames contain no valid depth."
    assert notice.failed_request.spec == str(path)

import threading

from depthact.app.session import SECONDARY_SLOT, Prediction
from depthact.core.progress import check_cancelled
from depthact.core.tracking.person_slots import assign_person_slots
from tests.app.fakes import LEFT, RIGHT, wait_until


def load_and_wait(session, name, **options):
    session.models.load(name, **options)
    states = wait_until(
        lambda: [state for state in session.snapshot.model_states if state.name == name]
    )
    return states[0]


def test_models_share_one_tracker_that_survives_model_change(session, backend, analyse):
    load_and_wait(session, "second", slot=SECONDARY_SLOT)
    analyse()
    reset_count = backend.tracker.reset_count
    load_and_wait(session, "third")
    analyse()
    assert backend.tracker.tracked_ms == [0, 67]
    assert backend.tracker.reset_count == reset_count
    assert backend.models["second"].last_engine.analysed_ms == [0, 67]
    assert backend.models["third"].last_engine.analysed_ms == [67]


def test_settings_apply_to_next_model(session, backend):
    assert backend.models["arms"].last_engine.max_people == 6
    session.models.set_sensitivity(0.2, {LEFT: 0.9})
    session.models.set_max_people(2)
    load_and_wait(session, "other")
    engine = backend.models["other"].last_engine
    assert (engine.sensitivity.level, engine.sensitivity.overrides) == (0.2, {LEFT: 0.9})
    assert engine.max_people == 2


def test_model_error_does_not_stop_frames(session, camera, backend):
    backend.models["arms"].before_update = lambda: 1 / 0
    camera.send_frames(count=3)
    wait_until(lambda: session.snapshot.frame_index == 2)
    assert "ZeroDivisionError" in session.snapshot.primary_model_state.error_message


def test_tracker_error_does_not_stop_frames(session, camera, backend):
    backend.tracker.track_people = lambda frame: 1 / 0
    camera.send_frames(count=3)
    wait_until(lambda: session.snapshot.frame_index == 2)
    assert "ZeroDivisionError" in session.snapshot.primary_model_state.error_message


def test_second_model_never_replaces_missing_primary_model(backend):
    session = backend.create_session()
    session.models.load("broken.npz")
    load_and_wait(session, "second", slot=SECONDARY_SLOT)
    assert wait_until(lambda: session.snapshot.model_error) == "broken.npz is not a model."
    assert session.snapshot.primary_model_state is None
    assert session.close(20)


def test_close_cancels_loading_and_joins_its_threads(backend):
    threads_before, entered = set(threading.enumerate()), threading.Event()

    def load_until_cancelled(name):
        entered.set()
        wait_until(check_cancelled)

    session = backend.create_session(load_model=load_until_cancelled)
    session.models.load("arms")
    entered.wait()
    assert session.close(10)
    wait_until(lambda: set(threading.enumerate()) <= threads_before)


def test_actions_restrict_this_and_later_models(session, notices):
    assert load_and_wait(session, "large", actions=["action-3", RIGHT]).labels == (
        "action-3",
        RIGHT,
    )
    assert load_and_wait(session, "second", slot=SECONDARY_SLOT).labels == (RIGHT,)
    session.models.load("other", actions=["typo"])
    assert "no action 'typo'" in wait_until(lambda: notices)[0].text


def test_every_person_has_own_mask_prediction_and_events(analyse):
    analyse(RIGHT, LEFT)
    snapshot = analyse(RIGHT, "idle")
    state = snapshot.primary_model_state
    assert [mask.sum() for mask in snapshot.masks.values()] == [48 * 12 + 6 * 18, 34 * 10]
    assert (state.prediction.label, state.prediction.stage) == (RIGHT, "ongoing")
    assert state.get_prediction(2) == Prediction(LEFT, 0.9, "fresh", repetition_count=1)
    assert [(event.label, event.person_id) for event in state.events] == [(LEFT, 2)]


def test_people_keep_their_slots_and_newcomers_take_free_ones():
    assert assign_person_slots([7, 9, 1, 8], {1: 1, 4: 2, 7: 3}) == {1: 1, 7: 3, 9: 2, 8: 4}


def test_event_of_second_person_is_not_primary_prediction(analyse):
    analyse(None, LEFT)
    assert analyse(None, "idle").primary_model_state.prediction is None


def test_prediction_becomes_past_but_set_stays_current(analyse):
    for arm in (LEFT, None, LEFT, None):
        analyse(arm)
    predictions = [analyse().primary_model_state.prediction for _ in range(160)]
    assert predictions[36] == Prediction(LEFT, 0.9, "fresh", repetition_count=2)  # after 2.48 s
    assert predictions[37] == Prediction(LEFT, 0.9, "past", repetition_count=2)
    assert predictions[37].is_current
    assert predictions[-1] == Prediction(LEFT, 0.9, "past")
    assert not predictions[-1].is_current


def test_only_the_newest_events_are_kept(session, backend, analyse, monkeypatch):
    monkeypatch.setattr("depthact.app.session.model_runner.MAX_EVENT_COUNT", 2)
    for arm in (LEFT, RIGHT, LEFT, None):
        analyse(arm)
    assert [event.label for event in session.snapshot.primary_model_state.events] == [RIGHT, LEFT]


def test_no_thread_outlives_its_task(session):
    load_and_wait(session, "second")
    wait_until(lambda: not any("session-task" in thread.name for thread in threading.enumerate()))

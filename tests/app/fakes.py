"""A fake scene, camera, tracker and model whose results can be computed by hand."""

import queue
import time
from types import SimpleNamespace

import numpy as np

from depthact.app.session import Session
from depthact.app.session.warmup import open_requested_source
from depthact.core.analysis import Analysis, DisplayMaps, PersonAnalysis, TrackedPerson
from depthact.core.detection.repetitions import RepetitionCounter
from depthact.core.errors import DepthactError
from depthact.core.events import Event
from depthact.core.frame import Camera, Frame
from depthact.core.pipeline import Pipeline
from depthact.core.tracking.observation import Observation
from depthact.core.tracking.result import TrackingResult
from depthact.devices.source import Source

CAMERA = Camera.pinhole(80, 60)
LEFT, RIGHT = "left", "<b>right</b> & up"
BODY = np.s_[10:58, 34:46]
ARMS = {LEFT: np.s_[14:20, 16:34], RIGHT: np.s_[14:20, 46:64]}
SECOND_BODY = np.s_[24:58, 66:76]
SECOND_LEFT_ARM = np.s_[28:32, 56:66]
DEPTH_RANGES_MM = {1: (2000, 2600), 2: (2600, 3000)}  # by person ID


def make_depth_image(arm=None, second_person=None):
    """Return a block in front of a wall, with `arm` extended.

    A `second_person` of "idle" adds another block, and `LEFT` also extends that block's arm.
    """
    depth_mm = np.full((60, 80), 4000, np.uint16) + np.arange(80, dtype=np.uint16)
    depth_mm[BODY] = 2500
    if arm:
        depth_mm[ARMS[arm]] = 2400
    if second_person:
        depth_mm[SECOND_BODY] = 2800
    if second_person == LEFT:
        depth_mm[SECOND_LEFT_ARM] = 2800
    return depth_mm


def save_clip(path, frames=60):
    """At 30 fps, the left arm is extended from 0.2 s to 0.6 s and the right from 1.0 s to 1.5 s."""
    arms = [LEFT if 6 <= i < 18 else RIGHT if 30 <= i < 45 else None for i in range(frames)]
    path.parent.mkdir(exist_ok=True)
    np.save(path, np.stack([make_depth_image(arm) for arm in arms]))
    return path


class FakeCamera(Source):
    """Delivers frames when the test sends them, one per tick so that each is analysed."""

    name, camera, fps, live, has_colour = "Fake camera", CAMERA, 30.0, True, True

    def __init__(self):
        self.sent_count, self.closed, self.frame_interval_ms = 0, False, 67
        self._queue = queue.Queue()

    def send_frames(self, arm=None, count=1, second_person=None):
        for _ in range(count):
            colour = np.full((60, 80, 3), (200, 40, 10), np.uint8)
            time_ms = self.frame_interval_ms * self.sent_count
            self._queue.put(Frame(make_depth_image(arm, second_person), time_ms, CAMERA, colour))
            self.sent_count += 1

    def fail(self, message):
        self._queue.put(DepthactError(message))

    def frames(self, start=0):
        for item in iter(self._queue.get, None):
            if isinstance(item, Exception):
                raise item
            yield item

    def close(self):
        self.closed = True
        self._queue.put(None)


class FakeTracker:
    """Identifies people in the fake scene by depth. Every observation covers the whole image."""

    def __init__(self):
        self.zone = self.advice = None
        self.clicked_pixels, self.tracked_ms = [], []
        self.background_reset_count = self.reset_count = 0
        self._primary_id, self._observations = 1, {}

    def reset(self):
        self.reset_count += 1

    def reset_background(self):
        self.background_reset_count += 1

    def select_person_at(self, column, row):
        self.clicked_pixels.append((column, row))
        for person_id, observation in self._observations.items():
            if observation.depth_mm[row, column]:
                self._primary_id = person_id

    def track_people(self, frame):
        self.tracked_ms.append(frame.time_ms)
        self._observations = observations = {}
        for person_id in sorted(DEPTH_RANGES_MM, key=lambda key: key != self._primary_id):
            near_mm, far_mm = DEPTH_RANGES_MM[person_id]
            depth_mm = frame.depth_mm * ((frame.depth_mm >= near_mm) & (frame.depth_mm < far_mm))
            if depth_mm.shape == (60, 80) and depth_mm.any():
                observations[person_id] = Observation(depth_mm, 0, 0, CAMERA, person_id=person_id)
        return TrackingResult(
            frame.time_ms,
            frame.camera,
            advice=self.advice,
            people=tuple(TrackedPerson(person_id, 0.0, 2.5, 1.7) for person_id in observations),
            primary_id=next(iter(observations), None),
            observations={"body": observations},
        )


class FakeEngine:
    """An extended arm is an ongoing action, which fires when the arm is lowered.

    The labels in `model.poses` fire as soon as the arm is extended.
    """

    def __init__(self, model, actions, max_people):
        if unknown := set(actions or ()) - set(model.labels):
            raise DepthactError(f"The model has no action {unknown.pop()!r}.")
        self.model, self.labels = model, tuple(actions or model.labels)
        self.config = SimpleNamespace(part="body", needs_colour=model.needs_colour)
        self.sensitivity, self.max_people = None, max_people
        self.reset()

    def reset(self):
        self.analysed_ms, self._arms, self._counters, self._tracking = [], {}, {}, None

    def update(self, tracking):
        observations = tracking.get_observations("body", needs_colour=self.config.needs_colour)
        self.model.before_update()
        self.analysed_ms.append(tracking.time_ms)
        self._tracking = tracking
        person_ids = list(observations)[: self.max_people]
        return self._analyse({key: _find_extended_arm(observations[key]) for key in person_ids})

    def finish(self):
        return self._analyse(dict.fromkeys(self._arms))

    def render_maps(self, person_id=None):
        """The DMMs hold the number of analysed frames, and the DMHI's diagonal the person ID."""
        dmm = np.full((3, 3, 8, 8), min(len(self.analysed_ms), 255), np.uint8)
        return DisplayMaps(dmm, np.eye(8, dtype=np.uint8) * (person_id or 1), None)

    def _analyse(self, arms):
        tracking = self._tracking
        people = [self._analyse_person(person_id, arm) for person_id, arm in arms.items()]
        people.sort(key=lambda person: not person.is_primary)
        return Analysis(
            tracking.time_ms,
            bool(people),
            0.5,
            people[0].confidences if people else np.zeros(len(self.labels), np.float32),
            people[0].ongoing if people else None,
            tuple(event for person in people for event in person.events),
            tracking.advice,
            tracking.people,
            tuple(people),
        )

    def _analyse_person(self, person_id, arm):
        now, events = self._tracking.time_ms / 1000, []
        arm = arm if arm in self.labels else None
        previous_arm, start = self._arms.get(person_id, (None, now))
        if arm != previous_arm:
            if previous_arm and previous_arm not in self.model.poses:
                events.append(Event(previous_arm, 0.9, start, now, now, person_id))
            if arm in self.model.poses:
                events.append(Event(arm, 0.9, now, now, now, person_id, "pose"))
            start = now
        self._arms[person_id] = arm, start
        counter = self._counters.setdefault(person_id, RepetitionCounter())
        confidences = np.array([0.8 * (arm == label) for label in self.labels], np.float32)
        for event in events:
            confidences[self.labels.index(event.label)] = event.confidence
        return PersonAnalysis(
            person_id,
            True,
            0.5,
            confidences,
            arm,
            tuple(map(counter.count_event, events)),
            person_id == self._tracking.primary_id,
            counter.get_latest_repetition(now),
        )


def _find_extended_arm(observation):
    regions = (*ARMS.items(), (LEFT, SECOND_LEFT_ARM))
    return next((arm for arm, region in regions if observation.depth_mm[region].all()), None)


class FakeModel:
    """The name "colour" gives a model that needs colour, and "large" one with 24 labels."""

    def __init__(self, name):
        self.labels, self.needs_colour = [LEFT, RIGHT], name == "colour"
        if name == "large":
            self.labels += [f"action-{index}" for index in range(22)]
        self.card = SimpleNamespace(
            describe_fields=lambda: [("Trained on", f"<i>{name}</i> blocks")],
            recipe=SimpleNamespace(classifier_name="KELM"),
        )
        self.previews = {
            arm: np.uint8([make_depth_image() < 3000, make_depth_image(arm) < 3000]) * 255
            for arm in ARMS
        }
        self.poses, self.before_update = set(), lambda: None

    def create_engine(self, max_people=1, actions=None):
        self.last_engine = FakeEngine(self, actions, max_people)
        return self.last_engine

    def classify_clips(self, clips):
        return [(RIGHT if clip.subject == "bob" else LEFT, 0.9) for clip in clips]

    def is_trained_on(self, path):
        return path.stem == "seen"

    def get_dataset_label(self, path):
        return None


class FakeBackend:
    """Supplies a session's sources, models and tracker. Files are opened for real."""

    def __init__(self):
        self.cameras, self.models, self.unplugged = [], {}, False
        self.tracker = FakeTracker()

    @property
    def camera(self):
        """The camera that was opened last."""
        return self.cameras[-1]

    def create_session(self, **overrides):
        factories = {
            "open_source": self.open_source,
            "load_model": self.load_model,
            "create_pipeline": self.create_pipeline,
        }
        return Session(**factories | overrides)

    def open_source(self, request):
        if request.is_path:
            return open_requested_source(request)
        is_busy = not all(camera.closed for camera in self.cameras)
        if request.is_camera and (self.unplugged or is_busy):
            raise DepthactError("The camera is unplugged or busy.")
        camera = FakeCamera()
        if request.is_camera:
            self.cameras.append(camera)
        else:
            self.simulator, camera.simulated = camera, True
        return camera

    def load_model(self, name):
        if "broken" in name:
            raise DepthactError(f"{name} is not a model.")
        self.models[name] = FakeModel(name)
        return self.models[name]

    def create_pipeline(self):
        pipeline = Pipeline()
        pipeline.sampler.tracker = self.tracker
        return pipeline


def wait_until(condition, timeout_seconds=20):
    """Poll `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"condition was false for {timeout_seconds} s"
        time.sleep(0.002)
    return value

"""Hand-built analyses of several people."""

import numpy as np

from depthact.core.analysis import Analysis, PersonAnalysis, TrackedPerson
from depthact.core.events import Event

LABELS = ("wave", "clap", "t-pose")


def make_event(label, person_id=1):
    return Event(label, 0.75, 1.0, 2.0, 2.5, person_id, "pose" if label == "t-pose" else "action")


def make_analysis(time_ms, ongoing_by_id, events=(), outside_ids=()):
    """The first person is the primary one. Each stands at x = `person_id` / 10 and z = 3."""
    confidences = np.zeros(len(LABELS), np.float32)
    person_analyses = []
    for index, (person_id, ongoing) in enumerate(ongoing_by_id.items()):
        own_events = tuple(event for event in events if event.person_id == person_id)
        person_analyses.append(
            PersonAnalysis(person_id, True, 0.0, confidences, ongoing, own_events, index == 0)
        )
    people = tuple(
        TrackedPerson(person_id, person_id / 10, 3.0, 1.75, person_id not in outside_ids)
        for person_id in (*ongoing_by_id, *outside_ids)
    )
    ongoing = next(iter(ongoing_by_id.values()), None)
    state = bool(ongoing_by_id), 0.0, confidences, ongoing
    return Analysis(time_ms, *state, tuple(events), None, people, tuple(person_analyses))

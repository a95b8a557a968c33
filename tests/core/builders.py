"""Builds tracking results from observations, to test an engine without a tracker."""

from dataclasses import replace
from itertools import zip_longest

from depthact.core.analysis import TrackedPerson
from depthact.core.clock import RATE_HZ
from depthact.core.tracking.result import TrackingResult
from depthact.devices.sim import CAMERA


def build_tracking_results(clips_by_id, get_primary_id=lambda tick: 1):
    """Play one clip per person ID, one element per tick. A None element hides that person."""
    results = []
    for tick, elements in enumerate(zip_longest(*clips_by_id.values())):
        observations = {
            person_id: replace(timed.observation, person_id=person_id)
            for person_id, timed in zip(clips_by_id, elements, strict=True)
            if timed is not None
        }
        results.append(
            TrackingResult(
                round(tick * 1000 / RATE_HZ),
                CAMERA,
                people=tuple(TrackedPerson(person_id, 0, 3, 1.7) for person_id in observations),
                primary_id=get_primary_id(tick),
                observations={"body": observations},
            )
        )
    return results


def run_engine(engine, tracking_results):
    return [*map(engine.update, tracking_results), engine.finish()]


def list_events(analyses):
    return [event for analysis in analyses for event in analysis.events]

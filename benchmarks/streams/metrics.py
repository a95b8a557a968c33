"""The figures of each kind of row, from one engine's results."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median

from depthact.core.events import Event, Span, intervals_match
from depthact.devices.sim import WHOLE_BODY_ACTIONS
from depthact.models.evaluation.event_metrics import EventMetrics

from .runner import PerformerResult

Metrics = dict[str, float | None]
Results = Sequence[PerformerResult]

_MAX_POSE_DELAY_SECONDS = 1.0
_POSE_CROSSING_ACTIONS = ("wave", "two-hand-wave", "jumping-jack")
_NEW_ACTION_ROWS = ("whole-body", "kindergator", "rests")
_UNDEGRADED_ROWS = ("msrc12", "kindergator", "rests")
_NO_FALL_ROWS = (
    "daily",
    "picking-up",
    "sets",
    "unknown-real",
    "unknown-rendered",
    *_UNDEGRADED_ROWS,
)


def match_events(result: PerformerResult) -> tuple[list[Span], list[Event]]:
    """Return the missed spans and the false events. Each span matches at most one event."""
    missed, false_events = list(result.ground_truth), []
    for event in result.events:
        matches = (s for s in missed if s.label == event.label and intervals_match(s, event))
        if (span := next(matches, None)) is None:
            false_events.append(event)
        else:
            missed.remove(span)
    return missed, false_events


def measure_events(results: Results) -> Metrics:
    """Every event that matches no action is false, including a pose."""
    totals = EventMetrics()
    for result in results:
        totals.add_stream(result.ground_truth, result.events, result.seconds)
    metrics = totals.get_metrics()
    keys = "f1", "precision", "recall", "delay"
    return {"actions": totals.action_count} | {key: metrics[key] for key in keys}


def measure_false_events(results: Results) -> Metrics:
    minutes = sum(result.seconds for result in results) / 60
    count = sum(len(result.events) for result in results)
    return {"minutes": minutes, "events": count, "events per minute": count / minutes}


def measure_idling(results: Results) -> Metrics:
    metrics = measure_false_events(results)
    return metrics | {"events in 30 minutes": 30 * (metrics["events per minute"] or 0)}


def measure_other_gestures(results: Results) -> Metrics:
    """Some of these gestures hold the arms out or up, so a pose event may be correct."""
    minutes = sum(result.seconds for result in results) / 60
    counts = Counter(event.event_type for result in results for event in result.events)
    return {"minutes": minutes} | {
        f"{event_type} events per minute": counts[event_type] / minutes
        for event_type in ("action", "pose")
    }


def measure_picking_up(results: Results) -> Metrics:
    counts = Counter(event.label for result in results for event in result.events)
    accepted_count = counts["bend"] + counts["squat"]
    return {
        "takes": len(results),
        "bend or squat": accepted_count,
        "fall": counts["fall"],
        "other events": counts.total() - accepted_count - counts["fall"],
    }


def measure_unknown_kinds(results: Results) -> Metrics:
    has_event = [
        any(intervals_match(span, event) for event in result.events)
        for result in results
        for span in result.ground_truth
    ]
    return {"actions": len(has_event), "fraction with an event": fmean(has_event)}


def measure_poses(results: Results) -> Metrics:
    """A take's span starts when its pose is taken. Any second event makes the take incorrect."""
    correct_count, pose_only_count, delays = 0, 0, []
    for result in results:
        [span] = result.ground_truth
        poses = [event for event in result.events if event.event_type == "pose"]
        if [event.label for event in poses] == [span.label]:
            delays.append(poses[0].emitted - span.start)
            is_on_time = delays[-1] <= _MAX_POSE_DELAY_SECONDS + 1e-3
            pose_only_count += is_on_time
            correct_count += is_on_time and len(result.events) == 1
    return {
        "takes": len(results),
        "one correct event, on time": correct_count / len(results),
        "the same, ignoring actions": pose_only_count / len(results),
        "delay": median(delays) if delays else None,
    }


def measure_sets(results: Results) -> Metrics:
    """A set is exact if the repetition counts of its events are 1, 2... up to its size."""
    is_exact, errors = [], []
    for result in results:
        counts, size = [e.repetition_count for e in result.taught_events], len(result.ground_truth)
        is_exact.append(counts == list(range(1, size + 1)))
        errors.append(abs(len(counts) - size))
    return {"sets": len(results), "counted exactly": fmean(is_exact), "mean error": fmean(errors)}


def measure_recognised(results: Results) -> Metrics:
    action_count = sum(len(result.ground_truth) for result in results)
    matches = list(map(match_events, results))
    return {
        "actions": action_count,
        "recognised": action_count - sum(len(missed) for missed, _ in matches),
        "false events": sum(len(false_events) for _, false_events in matches),
    }


def measure_quiet(results: Results) -> Metrics:
    names = "empty", "idle", "fidgeting", "walking"
    return {
        f"events, {name} ({result.seconds:g} s)": len(result.events)
        for name, result in zip(names, results, strict=False)
    }


def measure_across_rows(results_by_row: Mapping[str, Results]) -> Metrics:
    """Return the figures that pool several rows. Each pools only those of its rows that ran."""

    def pool_rows(names: Iterable[str]) -> list[PerformerResult]:
        return [result for name in names for result in results_by_row.get(name, ())]

    metrics: Metrics = {"median delay": measure_events(pool_rows(_UNDEGRADED_ROWS))["delay"]}
    results = pool_rows(_NEW_ACTION_ROWS)
    totals = Counter(span.label for result in results for span in result.ground_truth)
    missed = Counter(span.label for result in results for span in match_events(result)[0])
    for label in filter(totals.get, WHOLE_BODY_ACTIONS):
        metrics[f"recall, {label} (of {totals[label]})"] = 1 - missed[label] / totals[label]
    if results := pool_rows(_NO_FALL_ROWS):
        metrics["false falls"] = sum(e.label == "fall" for result in results for e in result.events)
    has_pose = [
        any(e.event_type == "pose" and intervals_match(span, e) for e in result.events)
        for result in pool_rows(_UNDEGRADED_ROWS)
        for span in result.ground_truth
        if span.label in _POSE_CROSSING_ACTIONS
    ]
    if has_pose:
        metrics[f"waves and jacks with a pose (of {len(has_pose)})"] = sum(has_pose)
    if results := pool_rows(("unknown-real", "unknown-rendered")):
        metrics["unknown kinds with an event"] = measure_unknown_kinds(results)[
            "fraction with an event"
        ]
    return metrics


def format_errors(results: Results) -> list[str]:
    """Return a line for each true label: its recall, and the false events during its spans."""
    totals: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    confusions: dict[str, Counter[str]] = {}
    for result in results:
        missed_spans, false_events = match_events(result)
        totals.update(span.label for span in result.ground_truth)
        missed.update(span.label for span in missed_spans)
        for event in false_events:
            labels = (span.label for span in result.ground_truth if intervals_match(span, event))
            confusions.setdefault(next(labels, result.context), Counter())[event.label] += 1
    lines = []
    for label in sorted({*totals, *confusions}):
        recall = (
            f"{totals[label] - missed[label]} of {totals[label]} found" if totals[label] else ""
        )
        events = ", ".join(f"{x} {n}" for x, n in confusions.get(label, Counter()).most_common())
        lines.append(f"{label:28} {recall:16} {events and 'false: ' + events}".rstrip())
    return lines


def format_set_errors(results: Results) -> list[str]:
    return [
        f"{result.ground_truth[0].label:28} counted {len(result.taught_events)}"
        for result in results
        if len(result.taught_events) != len(result.ground_truth)
    ]
